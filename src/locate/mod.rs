//! `locate`: every occurrence of each pattern.
//!
//! ```text
//! patterns ─► syntax ─► probes ─► filter (CPU or GPU) ─► confirm ─► reducer ─► sink
//! ```

mod automaton;
mod candidate;
mod check;
mod circular;
mod confirm;
mod counts;
mod filter;
mod formats;
mod gaps;
mod gpu;
mod gpu_tables;
mod job;
mod letters;
mod merge;
mod options;
mod pages;
mod pass;
mod pattern_file;
mod patterns;
mod plan;
mod position;
mod probes;
mod reducer;
mod reference;
mod request;
mod rows;
mod rules;
mod run;
mod sink;
mod stored;
mod syntax;
mod table;
mod tasks;

pub use check::check;
pub use merge::merge;
pub use options::LocateOptions;
pub use request::Request;
pub use rules::PamSide;
pub use sink::{MatchSink, Occurrence, Pattern};
pub use syntax::Syntax;
