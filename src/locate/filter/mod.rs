//! Filters: they name every place where a probe matches, and few where it does not.
//!
//! ```text
//!        ┌► pack ─► Wu-Manber or sampled ─► buckets ─┐
//! text ──┤                                           ├─► candidates
//!        └► planes ──────────────────────────────────┘
//! ```

mod buckets;
mod cost;
mod crowds;
mod filters;
mod hash;
mod method;
mod plan;
mod planes;
mod sampled;
mod seeds;
mod shortlist;
mod sieve;
mod symbols;
mod wu_manber;

pub use filters::Filters;
pub use hash::Hash;
pub use method::Method;
pub use symbols::{Packed, Symbols};
