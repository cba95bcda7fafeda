//! The pipeline that every job runs on.
//!
//! ```text
//! producers ◄─► packer ─► workers (GPU slots or CPU) ─► reducer
//!                 ▲──────────── buffers return ────────────┘
//! ```
//!
//! Workers finish in any order, but the reducer sees batches in database order, so results never depend on timing.
//!
//! A job writes to [`Results`], which gives it checkpoints, signals, the closing summary and `--stats`.

mod appended;
mod backend;
mod batch;
mod caller;
mod checkpoint;
mod destination;
mod filler;
mod hiring;
mod host;
mod job;
mod leftovers;
mod packed;
mod packer;
mod part;
mod parts;
mod progress;
mod relay;
mod results;
mod resumable;
mod room;
mod run;
mod scan;
pub mod signals;
mod stats;
mod stored;
mod task;

pub use appended::Appended;
pub use backend::{Backend, BackendChoice};
pub use batch::{Batch, Piece, Position, Totals};
pub use caller::Caller;
pub use destination::Destination;
pub use host::{Host, Precedence};
pub use job::{Job, Layout, Reducer, Sink, Worker};
pub use packed::Packed;
pub use part::Part;
pub use parts::Parts;
pub use progress::{Progress, Watch, say};
pub use relay::{Feed, Outlet, line};
pub use results::Results;
pub use run::{Run, Settings};
pub use stats::counted;
pub use stored::{decode, frame, paths as stored_paths, read_frame};
pub use task::Task;
