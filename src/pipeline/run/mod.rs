//! What one job has while it runs.

mod context;
mod options;
mod priority;
mod progress;
pub mod signals;
mod stats;

pub use context::{Run, Supervision};
pub use options::RunOptions;
pub use priority::Priority;
pub use progress::{Progress, Watch, counted, say};
pub use stats::Stats;
