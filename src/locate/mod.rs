//! `locate`: every occurrence of each pattern.
//!
//! ```text
//! patterns ─► syntax ─► probes ─► filter (CPU or GPU) ─► confirm ─► reducer ─► sink
//! ```

mod automaton;
mod check;
mod circular;
mod confirm;
mod counts;
mod filter;
mod formats;
mod gpu;
mod job;
mod letters;
mod merge;
mod options;
mod pass;
mod patterns;
mod plan;
mod probes;
mod reducer;
mod reference;
mod request;
mod rows;
mod run;
mod sink;
mod stored;
mod syntax;

pub use check::check;
pub use merge::merge;
pub use options::LocateOptions;
pub use probes::PamSide;
pub use request::Request;
pub use sink::{MatchSink, Occurrence, Pattern};
pub use syntax::Syntax;
