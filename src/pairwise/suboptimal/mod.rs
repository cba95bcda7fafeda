//! A pair's local alignments from the best down, of which each shares no pair of letters with a better one
//! (Waterman and Eggert, J Mol Biol 197:723, 1987).
//!
//! One backward pass over the matrix tells in which tiles an alignment can start. Only those tiles, and the ones that
//! a good enough path leads on to, are filled forwards. Taking an alignment fills again just the tiles that it changes.

mod check;
mod region;
mod rounds;
mod starts;

pub use check::check;
pub use rounds::{LONG_PAIR, Suboptimal};
