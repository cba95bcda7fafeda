//! `search`: the best local alignments of each query in a database.
//!
//! ```text
//! request ─► plan ─► run ─► block ─► job (cpu, gpu, fast) ─► reducer ─► examine ─► store ─► report ─► sink
//! ```

mod block;
mod check;
mod corrector;
mod cpu;
mod examine;
mod fast;
mod gpu;
mod hit;
mod hit_subjects;
mod job;
mod listing;
mod merge;
mod options;
mod pass;
mod paths;
mod plan;
mod program;
mod queries;
mod reducer;
mod references;
mod render;
mod report;
mod request;
mod run;
mod scores;
mod seeded;
mod shard;
mod shared_sweep;
mod spill;
mod store;
mod stored;
mod subject_masks;
mod swapped;
mod tally;
mod thresholds;
mod translator;
mod xdrop;

pub use check::check;
pub use fast::{Preset, check as check_fast};
pub use merge::merge;
pub use options::{Mode, SearchOptions};
pub use program::Mask;
pub use request::Request;
pub use scores::local_scores;
pub use seeded::check as check_seeded;
pub use shared_sweep::{SweepGroup, SweepInvitation};
