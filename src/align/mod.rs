//! `align`: given pairs, or every pair of a set.
//!
//! A streams through the pipeline. Each batch meets its subjects in rounds: B, or A itself, held in memory; or for
//! `zip`, the next records of B. Workers align a round and render it, and the reducer only writes.

mod distance;
mod format;
mod job;
mod merge;
mod options;
mod partners;
mod pass;
mod phylip;
mod plan;
mod plot;
mod reducer;
mod request;
mod resume;
mod round;
mod run;
mod shard;
mod solver;
mod stored;
mod strands;

pub use distance::Denominator;
pub use merge::merge;
pub use options::{AlignOptions, PairChoice};
pub use request::Request;
