//! Batches, and the packer that fills them.

mod buffer;
mod layout;
mod packer;
mod piece;
mod records;
mod writer;

pub use layout::Layout;
pub use packer::pack;
pub use piece::{Piece, Position, Totals};
pub use records::Batch;
