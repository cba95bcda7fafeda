//! NCBI's taxonomy, and the choice of records by it.

mod lines;
mod map;
mod selection;
mod taxonomy;

pub use map::TaxonMap;
pub use selection::{Selection, Subtrees};
pub use taxonomy::Taxonomy;
