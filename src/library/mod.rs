//! The public surface. A job runs on its own thread, and its sink sends owned rows to the caller's iterator.

pub mod bindings;
mod engine;
mod error;
mod input;
mod job;
mod rows;
mod running;
mod sinks;

pub use engine::Engine;
pub use error::{Error, ErrorKind};
pub use input::{Database, Input};
pub use job::{Job, OptionsFor};
pub use rows::{Count, Hit, Match, Product, ProductCount, Strand};
pub use running::{Control, Rows};
