//! The public surface. A job runs on its own thread and prints into a pipe, so its rows are the command line's.

mod error;
mod job;
mod rows;
mod running;

pub use error::{Error, ErrorKind};
pub use job::{Input, Job};
pub use rows::{Count, Hit, Match, Strand};
pub use running::{Control, Rows};
