//! `search`: the best local alignments of each query in a database.

mod block;
mod check;
mod cpu;
mod gpu;
mod hit;
mod pass;
mod queries;
mod reducer;
mod report;
mod scores;
mod shard;
mod spill;
mod store;
mod thresholds;

pub use check::check;
pub use pass::Sweep;
pub use scores::local_scores;
pub use shard::merge;

use crate::bio::alphabet::SequenceType;
use crate::bio::scoring::Scheme;
use crate::error::{Error, Result};
use crate::input::{Files, Sequence};
use crate::output::{Format, Printer, text};
use crate::pipeline::{Results, Run, Task, counted};
use block::{Block, State};
use queries::Queries;
use report::Tally;
use std::io::Write;
use std::path::PathBuf;
use thresholds::Significance;

/// For a merge, which has no flag for it.
const USUAL_HIT_MEMORY: usize = 256 << 20;
const LONGEST_QUERY: usize = 10_000_000;
/// Leaves 32-bit cells room for gap costs.
const HIGHEST_SCORE: i64 = 1 << 29;

pub struct Inputs {
    pub queries: Files,
    pub database: Files,
}

/// A validated search.
pub struct Search {
    pub scheme: Scheme,
    /// `usize::MAX` for all hits.
    pub top: usize,
    pub evalue: f64,
    pub min_score: i32,
    pub dbsize: Option<u64>,
    pub format: Format,
    pub sweep: Sweep,
    /// Bytes of hits to hold before they spill to disk.
    pub hit_memory: usize,
}

impl Search {
    pub fn run(&self, inputs: &Inputs, run: &Run) -> Result<()> {
        let mut results = run.results(self.task(inputs))?;
        let sequences = inputs.queries.sequences(&run.stop)?.map(|query| self.admit(query?));
        let mut queries = run.stats.time("read_queries", || Queries::read(sequences))?;
        if queries.total == 0 {
            return Err(inputs.queries.without_residues());
        }
        self.warn_without_statistics(run);
        if !queries.are_one_block() {
            run.stats.time("spool", || inputs.database.spool(run.settings.threads, &run.stop))?;
        }
        let resumed = results.resumed()?;
        if results.is_part() && resumed.is_none() {
            results.write_all(&shard::plan(self, inputs, queries.total)).map_err(Error::writing)?;
        }
        let State { mut tally, block: mut saved } = resumed.unwrap_or_default();
        for _ in 0..tally.queries {
            queries.next()?.ok_or_else(|| results.damaged())?;
        }
        while tally.queries < queries.total {
            let block = queries.next_block(saved.as_ref().map(|block| block.queries))?;
            if !queries.are_one_block() {
                let (first, last) = (tally.queries + 1, tally.queries + block.len() as u64);
                run.progress.set_label(format!("queries {first} to {last} of {}: ", queries.total));
            }
            tally =
                Block { search: self, inputs, run, queries: &block, before: &tally }.run(saved.take(), &mut results)?;
            // The summary needs a scan, so a resumed run must be left one.
            if tally.queries < queries.total {
                results.reached_without_spill(&State { tally: tally.clone(), block: None })?;
            }
        }
        self.finish(&tally, results, run)
    }

    fn task(&self, inputs: &Inputs) -> Task {
        Task::new("search")
            .setting("the scoring", (&self.scheme.scoring, &self.scheme.name))
            .setting("--top", self.top as u64)
            .setting("--evalue", self.evalue)
            .setting("--min-score", self.min_score)
            .setting("--dbsize", self.dbsize)
            .setting("--outfmt", self.format.to_string())
            .input("the queries", &inputs.queries)
            .shared_out("the database", &inputs.database)
    }

    /// One hit more than is printed tells whether the list was cut short.
    fn keep(&self) -> usize {
        self.top.saturating_add(1)
    }

    fn printer<'a>(&'a self, database: &'a [PathBuf]) -> Printer<'a> {
        Printer { format: &self.format, scheme: &self.scheme, sequence_type: SequenceType::Protein, database }
    }

    fn finish(&self, tally: &Tally, mut results: Results, run: &Run) -> Result<()> {
        let queries = counted(tally.queries, "query");
        run.stats.count("queries", tally.queries);
        if results.is_part() {
            return results.publish(format_args!("{} for {queries}", counted(tally.hits, "candidate")));
        }
        let mut tail = Vec::new();
        self.printer(&[]).tail(&mut tail, tally.queries);
        results.write_all(&tail).map_err(Error::writing)?;
        self.warn_of_short_queries(tally, run);
        run.stats.count("hits", tally.hits);
        run.stats.count("queries_cut_short", tally.cut_short);
        let hits = counted(tally.hits, "hit");
        results.publish(format_args!("{hits} for {queries}; {} had more than --top", tally.cut_short))
    }

    fn admit(&self, query: Sequence) -> Result<Sequence> {
        if query.residues.len() > LONGEST_QUERY {
            return Err(Error::Input(format!(
                "query {} is longer than the limit of {LONGEST_QUERY} residues",
                name_of(&query)
            )));
        }
        if self.scheme.scoring.perfect_score(&query.residues) > HIGHEST_SCORE {
            return Err(Error::Input(format!(
                "query {} could score above {HIGHEST_SCORE}; use smaller scores",
                name_of(&query)
            )));
        }
        Ok(query)
    }

    fn significance(&self) -> Option<Significance> {
        let statistics = self.scheme.statistics.filter(|_| self.evalue.is_finite())?;
        let best_column = self.scheme.scoring.matrix.highest();
        Some(Significance { statistics, cutoff: self.evalue, best_column, fixed_letters: self.dbsize })
    }

    fn warn_without_statistics(&self, run: &Run) {
        let Scheme { name, scoring, statistics: None } = &self.scheme else { return };
        let (open, extend) = (scoring.gap_open, scoring.gap_extend);
        run.progress.warn(format_args!(
            "no statistics are known for {name} with gaps {open}/{extend}: E-values and bit scores are NA, and -e is ignored"
        ));
    }

    fn warn_of_short_queries(&self, tally: &Tally, run: &Run) {
        let Some(first) = &tally.first_too_short else { return };
        let which = match tally.too_short.saturating_sub(1) {
            0 => format!("query {first} is"),
            more => format!("query {first} and {more} more are"),
        };
        let cutoff = self.evalue;
        run.progress.warn(format_args!(
            "{which} too short to pass -e {cutoff:e} even with a perfect match; raise -e, or use `seqsweep locate`"
        ));
    }
}

fn name_of(query: &Sequence) -> String {
    String::from_utf8_lossy(&text::id(&query.title, query.index)).into_owned()
}
