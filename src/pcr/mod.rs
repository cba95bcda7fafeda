//! `pcr`: every product of each pair of primers.
//!
//! ```text
//! primers ─► locate's workers ─► sites ─► products ─► sink
//! ```
//!
//! Pieces overlap by the longest product, so the piece that owns a product's start has both of its sites.

mod formats;
mod merge;
mod options;
mod primers;
mod products;
mod reducer;
mod request;
mod rows;
mod run;
mod sink;
mod stored;

pub use formats::Format;
pub use merge::merge;
pub use options::PcrOptions;
pub use primers::Pair;
pub use request::Request;
pub use sink::{Amplicon, ProductSink};
