//! Where a job's rows go, with all that makes a long run safe.

mod merge;
mod resumable;
mod second_pass;
mod shard;
mod sink;
mod summary;
mod task;
mod writer;

pub use merge::Parts;
pub use second_pass::{Draft, SecondPass};
pub use sink::{Sink, TextSink};
pub use task::Task;
pub use writer::Results;
