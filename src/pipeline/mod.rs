//! The pipeline that every job runs on.
//!
//! ```text
//! producers ◄─► packer ─► workers (GPU slots or CPU) ─► reducer ─► sink
//!                 ▲──────────── buffers return ────────────┘
//! ```
//!
//! Workers finish in any order, but the reducer sees batches in database order, so results never depend on timing.
//!
//! | folder | holds |
//! | --- | --- |
//! | `engine` | the devices, which outlive jobs |
//! | `run` | what one job has while it runs: threads, progress, statistics and a way to stop |
//! | `batch` | batches, and the packer that fills them |
//! | `database` | what a scan reads: files, or batches that stay in memory |
//! | `scan` | one pass over a database |
//! | `results` | where rows go, with checkpoints and the closing summary |
//! | `stored` | the layout of checkpoints and parts |

mod batch;
mod database;
mod destination;
mod engine;
mod overwriting;
mod results;
mod run;
mod scan;
mod stored;

pub use batch::{Batch, Layout, Piece, Position, Totals};
pub use database::{Database, Residency, ResidentDatabase, usable_memory};
pub use destination::Destination;
pub use engine::{Backend, BackendChoice, Engine, EngineOptions};
pub use overwriting::{Protected, refuse_overwriting};
pub use results::{Draft, Parts, Results, SecondPass, Sink, Task, TextSink};
pub use run::{Priority, Progress, Run, RunOptions, Supervision, Watch, counted, say, signals};
pub use scan::{FanOutReceiver, FanOutSender, Job, Reducer, Scan, Worker, WorkerContext, fan_out_channel};
pub use stored::{Appended, LaterOptions, Part, decode, frame, paths as stored_paths, read_frame};
