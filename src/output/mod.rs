//! Alignments as typed rows, and the sinks that print them.

mod column;
mod fasta;
mod format;
mod hit;
pub mod number;
mod paf;
mod pairwise;
mod sam;
mod sink;
mod table;
#[cfg(test)]
mod tests;
pub mod text;

pub use format::Format;
pub use hit::{Context, Hit, Record, letter};
pub use sink::{HitSink, Needs};
