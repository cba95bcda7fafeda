//! `search`: the best local alignments of each query in a database.

mod block;
mod check;
mod corrector;
mod cpu;
mod examine;
mod fast;
mod gpu;
mod hit;
mod ladder;
mod listing;
mod pass;
mod program;
mod queries;
mod reducer;
mod references;
mod render;
mod report;
mod scores;
mod shard;
mod spill;
mod store;
mod thresholds;
mod together;
mod translator;

pub use check::check;
pub use examine::Filters;
pub use fast::{Preset, Rule as Seeding, check as check_fast};
pub use pass::Sweep;
pub use program::{Mask, Program, Strand};
pub use scores::local_scores;
pub use shard::merge;
pub use together::{Company, Seat};

use crate::bio::profile::Profile;
use crate::bio::scoring::Scheme;
use crate::error::{Error, Result};
use crate::input::{Files, Sequence};
use crate::output::{Format, Printer, text};
use crate::pipeline::{Results, Run, Task, counted};
use block::{Block, State};
use program::Reader;
use queries::Queries;
use report::Tally;
use std::io::Write;
use std::path::PathBuf;
use store::Keep;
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

/// A validated search. Parts store it.
#[derive(Clone, serde::Serialize, serde::Deserialize)]
pub struct Search {
    pub program: Program,
    pub scheme: Scheme,
    /// The one query's scores, which the scheme's matrix must be made from.
    pub profile: Option<Profile>,
    /// Whether scores are corrected for composition. Only for proteins with statistics.
    pub corrects: bool,
    /// `usize::MAX` for all hits, here and in `max_hsps`.
    pub top: usize,
    pub keep_ties: bool,
    pub max_hsps: usize,
    pub evalue: f64,
    pub min_score: i32,
    pub filters: Filters,
    pub cull: Option<usize>,
    pub dbsize: Option<u64>,
    #[serde(with = "shard::stored_format")]
    pub format: Format,
    #[serde(skip)]
    pub sweep: Sweep,
    /// For fast mode. A merge does not seed.
    #[serde(skip)]
    pub seeding: Option<Seeding>,
    /// Bytes of hits to hold before they spill to disk.
    #[serde(skip)]
    pub hit_memory: usize,
}

impl Search {
    /// With a seat, the first block of queries shares its sweep.
    pub fn run(&self, inputs: &Inputs, mut seat: Option<Seat>, run: &Run) -> Result<()> {
        let reader = &self.reader()?;
        let mut results = run.results(self.task(inputs))?;
        let sequences = inputs.queries.sequences(&run.stop)?.map(|query| self.admit(query?, reader));
        let mut queries = run.stats.time("read_queries", || Queries::read(sequences))?;
        if queries.total == 0 {
            return Err(inputs.queries.without_residues());
        }
        self.warn_without_statistics(run);
        let lists_references = self.format == Format::Sam && !results.is_part();
        // The others must not wait while this one reads the database for its header.
        seat.take_if(|_| lists_references);
        if !queries.are_one_block() || lists_references {
            run.stats.time("spool", || inputs.database.spool(run.settings.threads, &run.stop))?;
        }
        let resumed = results.resumed()?;
        if results.is_part() && resumed.is_none() {
            results.write_all(&shard::plan(self, inputs, queries.total)).map_err(Error::writing)?;
        }
        if lists_references && resumed.is_none() {
            results.write_all(&references::sam_header(&inputs.database, run)?).map_err(Error::writing)?;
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
            tally = Block { search: self, reader, inputs, run, queries: &block, before: &tally }.run(
                saved.take(),
                seat.take(),
                &mut results,
            )?;
            // The summary needs a scan, so a resumed run must be left one.
            if tally.queries < queries.total {
                results.reached_without_spill(&State { tally: tally.clone(), block: None })?;
            }
        }
        self.finish(&tally, results, run)
    }

    fn task(&self, inputs: &Inputs) -> Task {
        let task = Task::new("search")
            .setting("the scoring", (&self.scheme.scoring, &self.scheme.name))
            .setting("the types, strands or masking", self.program)
            .setting("--pssm", &self.profile)
            .setting("--comp-based-stats", self.corrects)
            .setting("the filters", (self.filters, self.cull))
            .setting("--keep-ties", self.keep_ties)
            .setting("--max-hsps", self.max_hsps as u64)
            .setting("--top", self.top as u64)
            .setting("--evalue", self.evalue)
            .setting("--min-score", self.min_score)
            .setting("--dbsize", self.dbsize)
            .setting("--outfmt", self.format.to_string())
            .input("the queries", &inputs.queries)
            .shared_out("the database", &inputs.database);
        self.seeding.iter().fold(task, |task, seeding| task.setting("--mode or its settings", seeding))
    }

    fn reader(&self) -> Result<Reader> {
        if self.format == Format::Sam && self.program.gencode.is_some() {
            return Err(Error::Usage("SAM cannot hold translated alignments; choose another --outfmt".into()));
        }
        Reader::new(self.program).ok_or_else(|| Error::Usage("there is no such --gencode".into()))
    }

    /// One hit more than is printed tells whether the list was cut short. A better hit may cull any number of those
    /// that are held, and then lower ones move up.
    fn keep(&self) -> Keep {
        Keep { count: if self.cull.is_some() { usize::MAX } else { self.top.saturating_add(1) }, ties: self.keep_ties }
    }

    /// Whether it takes more than a pair's score to know its hits and their ranks.
    fn examines(&self) -> bool {
        self.corrects || self.keep_ties || self.filters.no_self_hits || !self.has_one_plain_alignment()
    }

    /// Whether each hit is the best alignment of the query as it is, which nothing needs before it is printed.
    fn has_one_plain_alignment(&self) -> bool {
        !self.program.has_dna() && self.max_hsps == 1 && !self.filters.need_alignment() && self.cull.is_none()
    }

    fn suggests_mask(&self) -> bool {
        self.program.mask == Mask::None && self.profile.is_none() && self.format.needs_alignment()
    }

    fn printer<'a>(&'a self, database: &'a [PathBuf]) -> Printer<'a> {
        Printer { format: &self.format, scheme: &self.scheme, sequence_type: self.program.aligned_type(), database }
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
        self.advise(tally, run);
        run.stats.count("hits", tally.hits);
        run.stats.count("queries_cut_short", tally.cut_short);
        let hits = counted(tally.hits, "hit");
        results.publish(format_args!("{hits} for {queries}; {} had more than --top", tally.cut_short))
    }

    fn admit(&self, mut query: Sequence, reader: &Reader) -> Result<Sequence> {
        if query.residues.len() > LONGEST_QUERY {
            return Err(Error::Input(format!(
                "query {} is longer than the limit of {LONGEST_QUERY} residues",
                name_of(&query)
            )));
        }
        self.program.mask(&mut query.residues);
        let could_overflow = |residues: &[u8]| self.scheme.scoring.perfect_score(residues) > HIGHEST_SCORE;
        if query.residues.len() as i64 * i64::from(self.scheme.scoring.matrix.highest()) > HIGHEST_SCORE
            && reader.probes(&query.residues).iter().any(|probe| could_overflow(&probe.residues))
        {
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
        Some(Significance {
            statistics,
            cutoff: self.evalue,
            best_column,
            fixed_letters: self.dbsize,
            unit: self.program.units()[1],
        })
    }

    fn warn_without_statistics(&self, run: &Run) {
        let Scheme { name, scoring, statistics: None } = &self.scheme else { return };
        let (open, extend) = (scoring.gap_open, scoring.gap_extend);
        run.progress.warn(format_args!(
            "no statistics are known for {name} with gaps {open}/{extend}: E-values and bit scores are NA, and -e is ignored"
        ));
    }

    fn advise(&self, tally: &Tally, run: &Run) {
        if let Some(which) = tally.too_short.subject_of(["is", "are"]) {
            let cutoff = self.evalue;
            run.progress.warn(format_args!(
                "{which} too short to pass -e {cutoff:e} even with a perfect match; raise -e, or use `seqsweep locate`"
            ));
        }
        if let Some(which) = tally.repetitive.subject_of(["has most of its", "have most of their"]) {
            run.progress.note(format_args!("{which} hits in stretches of low complexity; --mask would hide those"));
        }
    }
}

fn name_of(query: &Sequence) -> String {
    String::from_utf8_lossy(&text::id(&query.title, query.index)).into_owned()
}
