//! Alignments as typed rows, and the sinks that print them.

mod column;
mod dot_plot;
mod fasta;
mod features;
mod format;
mod hit;
mod late_columns;
mod lca;
mod letters;
pub mod number;
mod paf;
mod pairwise;
mod sam;
mod sequences;
mod sink;
pub mod svg;
mod table;
#[cfg(test)]
mod tests;
pub mod text;
mod xml;

pub use column::is_column;
pub use dot_plot::with_dot_plot;
pub use format::Format;
pub use hit::{Context, Hit, Record, letter};
pub use sink::{HitSink, Needs, Sources};
