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
mod edits;
mod filter;
mod finder;
mod formats;
mod gaps;
mod gpu;
mod gpu_tables;
mod held;
mod in_order;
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
mod row;
mod rows;
mod rules;
mod run;
mod shards;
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
pub use sink::{MatchSink, Occurrence, Pattern, Tally};
pub use syntax::Syntax;

/// What `pcr` builds on: it has its primers' sites found, and joins them.
pub mod sites {
    pub use super::circular::Heads;
    pub use super::confirm::{Match, Owners, Reach, Stretch};
    pub use super::counts::Counts;
    pub use super::filter::Method;
    pub use super::in_order::in_order;
    pub use super::letters::push_letters;
    pub use super::pages::ALL_LENGTHS;
    pub use super::pass::{Pass, expected_len};
    pub use super::pattern_file::PatternFile;
    pub use super::patterns::Patterns;
    pub use super::plan::{guess_type, rules};
    pub use super::row::Row;
    pub use super::rows::stored_id;
    pub use super::rules::{MOST_MISMATCHES, Rules};
    pub use super::shards::{merge_frames, sum_counts};
    pub use super::syntax::{Motif, Parser};
    pub use super::table::{Role, Table, bare_pattern};
}
