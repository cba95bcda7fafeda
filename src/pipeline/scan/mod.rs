//! One pass of a job over a database.

mod fan_out;
mod job;
mod stages;
mod workers;

pub use fan_out::{FanOutReceiver, FanOutSender, fan_out_channel};
pub use job::{Job, Reducer, Worker, WorkerContext};
pub use stages::Scan;
