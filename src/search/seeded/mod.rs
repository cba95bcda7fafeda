//! Seed and extend, for fast mode when either side is DNA.
//!
//! ```text
//! workers:  bases (words ─► cpu or gpu ─► trial ─► select)  or  codons ─► seeds
//! reducer:  the seeds of a whole record ─► extend ─► hits
//! ```
//!
//! A seed depends only on the letters near it, and a pair's seeds are extended in one order once the record is
//! complete. So no result depends on batches, threads, shards or the back end.

mod bases;
mod check;
mod codons;
mod cpu;
mod extend;
mod gpu;
mod job;
mod planes;
mod reducer;
mod rule;
mod seed;
mod select;
mod trial;
mod words;

pub use check::check;
pub use job::{Found, SeededJob, Seeder};
pub use reducer::Extensions;
pub use rule::SeedRule;
