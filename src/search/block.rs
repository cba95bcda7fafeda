//! One block of queries from its scan to its last line of output, and the state that a checkpoint holds.

use super::examine::{CONTEXT, Examiner, LONGEST_CORRECTED_WHOLE};
use super::fast::{LONGEST_SEEDED, Table};
use super::pass::{Candidate, Pass, Quota};
use super::program::Reader;
use super::reducer::{Probes, Rules, SavedHits, TopHits};
use super::report::{Report, Tally};
use super::store::Store;
use super::thresholds::Thresholds;
use super::{Inputs, Search, Seat, shard};
use crate::error::{Error, Result};
use crate::input::Sequence;
use crate::pipeline::{Batch, Feed, Reducer, Results, Run};
use indicatif::HumanCount;
use serde::{Deserialize, Serialize};
use std::io::Write;

#[derive(Default, Serialize, Deserialize)]
pub struct State {
    /// Of the blocks that are finished.
    pub tally: Tally,
    pub block: Option<SavedBlock>,
}

#[derive(Serialize, Deserialize)]
pub struct SavedBlock {
    pub queries: usize,
    hits: SavedHits,
    lines_written: u64,
}

impl std::fmt::Display for State {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let query = HumanCount(self.tally.queries.saturating_add(1));
        match &self.block {
            None => write!(f, "query {query}"),
            Some(block) if block.lines_written > 0 => write!(f, "the output of the queries from {query} on"),
            Some(block) if self.tally.queries == 0 => write!(f, "{}", block.hits.position),
            Some(block) => write!(f, "{}, for the queries from {query} on", block.hits.position),
        }
    }
}

pub struct Block<'a> {
    pub search: &'a Search,
    pub reader: &'a Reader,
    pub inputs: &'a Inputs,
    pub run: &'a Run,
    pub queries: &'a [Sequence],
    pub before: &'a Tally,
}

struct Scan<'a, 'b> {
    block: &'a Block<'a>,
    hits: TopHits<'a>,
    lines_written: u64,
    results: &'a mut Results<'b>,
}

impl<'a> Block<'a> {
    /// Gives the tally with this block in it.
    pub fn run(&self, saved: Option<SavedBlock>, seat: Option<Seat>, results: &mut Results) -> Result<Tally> {
        let Self { search, reader, queries, run, .. } = *self;
        let of_query = |(query, sequence): (u32, &'a Sequence)| {
            reader.probes(&sequence.residues).into_iter().map(move |probe| (probe, query))
        };
        let (all, owners) = (0..).zip(queries).flat_map(of_query).unzip();
        let probes = Probes { queries, all, owners };
        let pass = self.pass(&probes);
        let feed = seat.filter(|_| saved.is_none()).and_then(|seat| seat.take(&pass));
        let rules = Rules {
            keep: search.keep(),
            keeps_residues: results.is_part() || search.format.needs_alignment() || search.examines(),
            examiner: search.examines().then(|| Examiner::new(search, reader, run)),
            best_piece_suffices: search.max_hsps == 1 && !search.program.has_dna(),
        };
        let hits = TopHits::new(&pass, &probes, rules, Store::new(queries.len(), search.hit_memory), run);
        let mut scan = Scan { block: self, hits, lines_written: 0, results };
        if let Some(saved) = saved {
            if saved.queries != self.queries.len() {
                return Err(scan.results.damaged());
            }
            scan.hits.restore(saved.hits, self.inputs.database.paths().len(), scan.results)?;
            scan.lines_written = saved.lines_written;
        }
        let tally = scan.scan_and_report(&pass, feed);
        if matches!(tally, Err(Error::Stopped)) && self.run.stop.check().is_err() {
            let saved = self.save(&scan.hits, scan.lines_written, scan.results);
            saved.inspect_err(|error| self.run.progress.warn(error))?;
        }
        let cells = &pass.cells;
        for (name, cells) in
            [("cells_bounded", &cells.bounded), ("cells_exact", &cells.exact), ("cells_rescored", &cells.rescored)]
        {
            self.run.stats.add(name, cells.get() as u64);
        }
        tally
    }

    fn pass<'b>(&'b self, probes: &'b Probes) -> Pass<'b> {
        let search = self.search;
        let residues: Vec<_> = probes.all.iter().map(|probe| &probe.residues[..]).collect();
        let thresholds = Thresholds::new(&residues, search.min_score, search.significance());
        let mut pass = Pass::new(residues, &search.scheme.scoring, thresholds, search.sweep);
        pass.quotas.fill(Quota { keep: search.keep().count, scores_decide: !search.examines() });
        pass.translation = search.program.translates_database().then_some(self.reader);
        if search.corrects {
            pass.context = CONTEXT;
            pass.least_piece = if search.program.has_dna() { 0 } else { LONGEST_CORRECTED_WHOLE };
        }
        pass.words = search.seeding.and_then(|rule| Table::new(rule, &search.scheme.scoring.matrix, &pass.queries));
        if pass.words.is_some() {
            // The three frames of a strand have two residues fewer than it has bases.
            pass.least_piece = pass.least_piece.max(LONGEST_SEEDED + 2);
        }
        pass
    }

    fn save(&self, hits: &TopHits, lines_written: u64, results: &mut Results) -> Result<()> {
        let block = SavedBlock { queries: self.queries.len(), hits: hits.saved(), lines_written };
        results.settle();
        results.save(&State { tally: self.before.clone(), block: Some(block) })
    }
}

impl Scan<'_, '_> {
    fn scan_and_report(&mut self, pass: &Pass, feed: Option<Feed<Vec<Candidate>>>) -> Result<Tally> {
        let Block { search, reader, inputs, run, queries, before } = *self.block;
        let totals = match feed {
            Some(feed) => run.follow(&inputs.database, pass, feed, self)?,
            None => run.scan(&inputs.database, self.hits.position, pass, self)?,
        };
        run.stats.time("report", || {
            self.hits.store.rank(self.results, &run.pool)?;
            let report = Report::new(search, reader, run, inputs.queries.paths(), inputs.database.paths(), totals);
            let (store, skipped, is_part) = (&self.hits.store, self.lines_written, self.results.is_part());
            let emit = &mut |lines: Vec<Vec<u8>>| {
                run.stop.check()?;
                lines.iter().try_for_each(|text| self.results.write_all(text)).map_err(Error::writing)?;
                self.lines_written += lines.len() as u64;
                if self.results.is_due() {
                    self.block.save(&self.hits, self.lines_written, self.results)
                } else {
                    Ok(())
                }
            };
            match is_part {
                true => shard::write_block(search, queries, store, before, skipped, emit),
                false => report.write(queries, store, before, skipped, emit),
            }
        })
    }
}

impl Reducer<Vec<Candidate>> for Scan<'_, '_> {
    fn take(&mut self, batch: &Batch, candidates: Vec<Candidate>) -> Result<()> {
        self.hits.take(batch, candidates, self.results)
    }

    fn end_batch(&mut self, batch: &Batch) -> Result<()> {
        self.hits.end_batch(batch, self.results)?;
        if self.results.is_due() { self.block.save(&self.hits, self.lines_written, self.results) } else { Ok(()) }
    }
}
