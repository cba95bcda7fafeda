//! The layout of checkpoints and parts. Each job adds its own structs, in its `stored.rs`.

mod appended;
mod checkpoint;
mod fingerprint;
mod frames;
mod later_options;
mod lock;
mod part;

pub use appended::{Appended, Extent};
pub use checkpoint::{Checkpoint, Head as CheckpointHead};
pub use fingerprint::Fingerprint;
pub use frames::{decode, encode, frame, paths, read_frame};
pub use later_options::LaterOptions;
pub use lock::CheckpointLock;
pub use part::{Head as PartHead, Notes as PartNotes, Part, Tail as PartTail};
