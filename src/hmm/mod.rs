//! Profile HMM search by HMMER 3's method: `hmmsearch`, `hmmscan`, `phmmer` and `jackhmmer`.
//!
//! ```text
//! model ─► score (filters on the CPU or GPU, Forward) ─► domain ─► passes ─► ranking ─► report
//!   ▲────────────────────── jackhmmer's next round ─────────────────────────────┘
//! ```

mod amino;
mod check;
mod domain;
mod filters;
mod gpu;
mod hit;
mod job;
mod merge;
mod model;
mod options;
mod passes;
mod plan;
mod program;
mod ranking;
mod reference;
mod report;
mod request;
mod run;
mod score;

pub use check::check;
pub use merge::merge;
pub use options::ProfileOptions;
pub use program::{Program, respell};
pub use report::DomainHit;
pub use request::Request;
