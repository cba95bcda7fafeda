//! `locate`: every occurrence of each pattern.
//!
//! ```text
//! patterns ─► syntax ─► probes ─► filter (CPU or GPU) ─► confirm ─► reducer ─► rows or counts
//! ```

mod automaton;
mod check;
mod circular;
mod confirm;
mod counts;
mod filter;
mod gpu;
mod letters;
mod pass;
mod patterns;
mod probes;
mod reducer;
mod reference;
mod rows;
mod shard;
mod syntax;

pub use check::check;
pub use filter::Method;
pub use letters::Alphabet;
pub use patterns::Patterns;
pub use probes::{MOST_MISMATCHES, PamSide, Rules, Strands};
pub use rows::Format;
pub use shard::merge;
pub use syntax::Syntax;

use crate::error::{Error, Result};
use crate::input::Files;
use crate::pipeline::{Results, Run, Task, counted};
use circular::Seams;
use counts::Counts;
use pass::Pass;
use probes::Probes;
use reducer::{Report, State};
use rows::Printer;
use std::io::Write;

/// Assumed of a pipe, when deciding how much work the filters' tables are worth.
const UNKNOWN_LENGTH: u64 = 1 << 30;

/// A validated job.
pub struct Locate {
    pub patterns: Patterns,
    pub rules: Rules,
    pub circular: bool,
    pub flank: usize,
    pub count: bool,
    pub format: Format,
    pub method: Method,
}

impl Locate {
    pub fn run(&self, database: &Files, run: &Run) -> Result<()> {
        let Self { patterns, rules, format, flank, .. } = self;
        let mut results = run.results(self.task(database))?;
        let pass = &self.prepare(database, run)?;
        let printer = Printer {
            format: *format,
            flank: *flank,
            patterns,
            probes: &pass.probes,
            rules,
            is_part: results.is_part(),
        };
        let counted_patterns = if self.count { patterns.len() } else { 0 };
        let state = match results.resumed::<State>()? {
            Some(state) => {
                let head_len = if self.circular && state.position.done > 0 { pass.probes.longest } else { 0 };
                let is_code = |&code: &u8| usize::from(code) < crate::bio::alphabet::CODES;
                let fits = state.counts.of_patterns.len() == counted_patterns && state.head.len() == head_len;
                if !fits || !state.head.iter().all(is_code) {
                    return Err(results.damaged());
                }
                state
            }
            None => {
                let head = if printer.is_part { shard::plan(self) } else { printer.header(self.count).into() };
                results.write_all(&head).map_err(Error::writing)?;
                results.settle();
                State { counts: Counts::new(counted_patterns), ..State::default() }
            }
        };

        let seams = self.circular.then(Seams::default);
        let mut report = Report { run, pass, printer, results, state, seams, matches: 0 };
        let scanned = run.scan(database, report.state.position, pass, &mut report);
        if scanned.is_err() && run.stop.check().is_err() {
            report.save()?;
        }
        scanned?;
        if self.count {
            report.write_counts()?;
        }
        publish(report.results, report.state.matches, patterns, run)
    }

    fn task(&self, database: &Files) -> Task {
        let Rules { alphabet, syntax, mismatches, strands, pam, pam_side, fixed_3prime } = &self.rules;
        let task = (Task::new("locate").shared_out("the database", database))
            .setting("the patterns", self.patterns.checksum())
            .setting("--db-type", alphabet.sequence_type)
            .setting("--equate", alphabet.equated())
            .setting("--syntax", syntax)
            .setting("--mismatches", mismatches)
            .setting("--strand", strands)
            .setting("--pam", pam)
            .setting("--pam-side", pam_side)
            .setting("--fixed-3prime", fixed_3prime)
            .setting("--circular", self.circular)
            .setting("--flank", self.flank)
            .setting("--count", self.count)
            .setting("--outfmt", self.format);
        let task = self.patterns.files.iter().fold(task, |task, path| task.also_reads("the patterns", path));
        if self.count { task } else { task.writes_as_it_goes() }
    }

    fn prepare(&self, database: &Files, run: &Run) -> Result<Pass> {
        let build = || {
            let probes = Probes::compile(&self.patterns, &self.rules)?;
            Ok(Pass::new(probes, &self.rules, self.flank, self.method, database.bytes().unwrap_or(UNKNOWN_LENGTH)))
        };
        run.stats.time("build_tables", || run.pool.install(build))
    }
}

fn publish(results: Results, matches: u64, patterns: &Patterns, run: &Run) -> Result<()> {
    let patterns = patterns.len() as u64;
    run.stats.count("matches", matches);
    run.stats.count("patterns", patterns);
    results.publish(format_args!("{} of {}", counted(matches, "match"), counted(patterns, "pattern")))
}
