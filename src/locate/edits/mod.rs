//! `--edits`: matches with substitutions, insertions and deletions.
//!
//! ```text
//!        ┌► seeds ─► Myers round each hit ─┐
//! text ──┤                                 ├─► candidates ─► distance, and whether it is a local minimum
//!        └► Myers over all of the text ────┘
//! ```
//!
//! A match's *anchor* is its end on its own strand, so on the minus strand it is its start in the forward text.

mod distance;
mod filters;
mod myers;
mod needle;
mod reference;
mod seeds;
mod sweep;

pub use distance::{Column, Distances, LONGEST_PLATEAU, Ring};
pub use filters::EditFilters;
pub use reference::locate as reference;
