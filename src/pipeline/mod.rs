//! The pipeline that every job runs on.
//!
//! ```text
//! producers ─► packer ─► workers (GPU slots or CPU) ─► reducer
//!                ▲───────────── buffers return ───────────┘
//! ```
//!
//! Workers finish in any order, but the reducer sees batches in database order, so results never depend on timing.

mod backend;
mod batch;
mod destination;
mod job;
mod packer;
mod progress;
mod run;
mod scan;

pub use backend::{Backend, BackendChoice};
pub use batch::{Batch, Piece, Position, Totals};
pub use job::{Job, Layout, Reducer, Sink, Worker};
pub use run::{Run, Settings};
