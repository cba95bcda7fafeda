//! `search`: the best local alignments of each query in a database.

mod check;
mod cpu;
mod gpu;
mod pass;
mod reducer;
mod report;
mod thresholds;

pub use check::check;
pub use pass::Sweep;

use crate::bio::alphabet::SequenceType;
use crate::bio::scoring::Scheme;
use crate::error::{Error, Result};
use crate::input::{Files, Sequence};
use crate::output::{Format, Printer, text};
use crate::pipeline::{Position, Run};
use pass::Pass;
use reducer::TopHits;
use report::Report;
use std::io::Write;
use thresholds::{Significance, Thresholds};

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
}

impl Search {
    pub fn run(&self, inputs: &Inputs, run: &Run) -> Result<()> {
        let mut out = run.destination()?;
        let queries: Vec<_> =
            inputs.queries.sequences(&run.stop)?.map(|query| self.admit(query?)).collect::<Result<_>>()?;
        if self.scheme.statistics.is_none() {
            let (name, open, extend) =
                (&self.scheme.name, self.scheme.scoring.gap_open, self.scheme.scoring.gap_extend);
            run.progress.warn(format_args!(
                "no statistics are known for {name} with gaps {open}/{extend}: E-values and bit scores are NA, and -e is ignored"
            ));
        }

        let residues: Vec<_> = queries.iter().map(|query| &query.residues[..]).collect();
        let thresholds = Thresholds::new(&residues, self.min_score, self.significance());
        // One hit more than is printed tells whether the list was cut short.
        let pass = Pass::new(residues, &self.scheme.scoring, self.top.saturating_add(1), thresholds, self.sweep);
        let mut top_hits = TopHits::new(&pass, self.format.needs_alignment());
        let started = std::time::Instant::now();
        let totals = run.scan(&inputs.database, Position::default(), &pass, &mut top_hits)?;
        let scanned = started.elapsed();
        self.warn_of_short_queries(&queries, totals.residues, run);

        let database = inputs.database.paths();
        let printer =
            Printer { format: &self.format, scheme: &self.scheme, sequence_type: SequenceType::Protein, database };
        let report = Report { search: self, inputs, run, printer, letters: self.dbsize.unwrap_or(totals.residues) };
        let (mut head, mut tail) = (Vec::new(), Vec::new());
        printer.head(&mut head);
        printer.tail(&mut tail, queries.len() as u64);
        out.write_all(&head).map_err(Error::writing)?;
        let tally = report.write(&queries, &top_hits.ranked(), &mut out)?;
        out.write_all(&tail).map_err(Error::writing)?;
        out.publish()?;

        let cells = [&pass.cells.bounded, &pass.cells.exact, &pass.cells.rescored].map(|cells| cells.get() / 1e9);
        run.progress.note(format_args!(
            "{} hits for {} queries; {} had more than --top; scan {scanned:.2?}, in all {:.2?}; G cells bounded, exact, rescored: {cells:.0?}",
            tally.hits, queries.len(), tally.cut_short, started.elapsed()
        ));
        Ok(())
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

    /// The match is a copy of the query inside a typical protein.
    fn warn_of_short_queries(&self, queries: &[Sequence], letters: u64, run: &Run) {
        const TYPICAL_SUBJECT: u64 = 350;
        let Some(statistics) = self.scheme.statistics else { return };
        let mut hopeless = queries.iter().filter(|query| {
            let (score, len) = (self.scheme.scoring.perfect_score(&query.residues) as i32, query.residues.len() as u64);
            statistics.evalue(score, len, TYPICAL_SUBJECT.max(len), self.dbsize.unwrap_or(letters)) > self.evalue
        });
        if let Some(first) = hopeless.next() {
            let which = match hopeless.count() {
                0 => format!("query {} is", name_of(first)),
                more => format!("query {} and {more} more are", name_of(first)),
            };
            let cutoff = self.evalue;
            run.progress.warn(format_args!(
                "{which} too short to pass -e {cutoff:e} even with a perfect match; raise -e, or use `seqsweep locate`"
            ));
        }
    }
}

fn name_of(query: &Sequence) -> String {
    String::from_utf8_lossy(&text::id(&query.title, query.index)).into_owned()
}
