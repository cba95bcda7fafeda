//! Sequence files in, encoded records out, in order.
//!
//! ```text
//! source ─┬► mapping ───────────────────────────┬► slices ─► tidy ─► parse ─┬► taxa ─► stream
//!         ├► decompress ─► fastq or flat_file ──┘       (in parallel)       │        (in order)
//!         └► blast ─────────────────────────────────────────────────────────┘
//! ```

mod blast;
mod decompress;
mod fastq;
mod file;
mod files;
mod flat_file;
mod format;
mod guess;
mod gzip;
mod identity;
mod mapping;
mod mark;
mod parse;
mod parsed;
mod producer;
mod sample;
mod sequences;
mod shard;
mod slices;
mod source;
mod sources;
mod stamp;
mod stream;
mod taxa;
#[cfg(test)]
mod tests;
mod text;
mod tidy;
#[cfg(target_arch = "x86_64")]
mod tidy_vector;
pub mod title;

pub use file::InputFile;
pub use files::Files;
pub use format::foreign_kind;
pub use identity::{KnownIdentity, Recognition};
pub use mark::{EmptyRecord, Flaws, Mark};
pub use parsed::{LOWER_CASE, Parsed, ParsedRecord};
pub use sequences::Sequence;
pub use shard::{Shard, Stretches};
pub use stamp::Stamp;
pub use stream::Stream;
pub use taxa::{Selection, Subtrees, TaxonMap, Taxonomy};
pub use text::read_text;
