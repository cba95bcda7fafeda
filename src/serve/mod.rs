//! `serve`: a daemon that keeps databases resident and jobs durable.
//!
//! ```text
//! connections ─► guard ─► routes ─► server ─► queue ─► runner ─► work, here or in a process of its own
//!                                      └────── store ─────┘
//! ```

mod client;
mod connections;
mod daemon;
mod databases;
mod guard;
mod isolated;
mod lock;
mod log;
mod metrics;
mod open_files;
mod openapi;
mod options;
mod page;
mod pasted;
mod peer;
mod queue;
mod refusal;
mod request;
mod residue_lines;
mod routes;
mod runner;
mod server;
mod status;
mod store;
mod upload;
mod work;

pub use client::Client;
pub use daemon::serve;
pub use isolated::{ISOLATED_FLAG, run_isolated_job};
pub use options::{NamedDatabase, ServeOptions};
pub use request::request_keys;
