//! One block of queries from its scan to its last line of output, and the state that a checkpoint holds.

use super::examine::{CONTEXT, Examiner, LONGEST_CORRECTED_WHOLE, reach_of_unmasking};
use super::fast::{LONGEST_SEEDED, Table};
use super::pass::{Candidate, Pass, Quota, SMALL_DATABASE};
use super::plan::Search;
use super::program::Mask;
use super::reducer::{Probes, Rules, SavedHits, TopHits};
use super::render::Renderer;
use super::report::Report;
use super::seeded::{Extensions, Found, SeededJob, Seeder};
use super::shard;
use super::shared_sweep::SweepInvitation;
use super::store::Store;
use super::tally::Tally;
use super::thresholds::Thresholds;
use crate::error::{Error, Result};
use crate::input::Sequence;
use crate::output::HitSink;
use crate::pipeline::{Batch, Database, FanOutReceiver, Job, Reducer, Results, Run, Scan, Totals};
use indicatif::HumanCount;
use serde::{Deserialize, Serialize};
use std::io::Write;
use std::path::PathBuf;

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

pub struct Block<'a, T> {
    pub search: &'a Search,
    pub query_paths: &'a [PathBuf],
    pub database: &'a Database,
    pub sink: &'a dyn HitSink<Item = T>,
    pub run: &'a Run,
    pub queries: &'a [Sequence],
    pub before: &'a Tally,
    pub is_last: bool,
}

/// A block while its hits are gathered and written.
struct Gathering<'a, 'b, T> {
    block: &'a Block<'a, T>,
    hits: TopHits<'a>,
    extensions: Option<Extensions<'a>>,
    lines_written: u64,
    results: &'a mut Results<'b>,
}

impl<'a, T: Send> Block<'a, T> {
    /// Gives the tally with this block in it.
    pub fn run(
        &self,
        saved: Option<SavedBlock>,
        invitation: Option<SweepInvitation>,
        results: &mut Results,
    ) -> Result<Tally> {
        let Self { search, queries, run, .. } = *self;
        let is_seeded = |query: &[u8]| search.seeded.as_ref().is_some_and(|rule| rule.seeds(query));
        let seeded_probes = &Probes::new(queries, &search.reader, is_seeded);
        let probes = Probes::new(queries, &search.reader, |query| !is_seeded(query));
        let (pass, rule) = (self.pass(&probes), search.seeded.as_ref().filter(|_| !seeded_probes.all.is_empty()));
        let shared = invitation
            .filter(|_| saved.is_none() && search.seeded.is_none())
            .and_then(|invitation| invitation.accept(&pass));
        let rules = Rules {
            keep: search.keep(),
            most_gain: search.most_gain(),
            keeps_residues: results.is_part() || search.needs.alignment || search.examines(),
            examiner: search.examines().then(|| Examiner::new(search, run)),
            best_piece_suffices: search.max_hsps == 1 && !search.program.has_dna(),
        };
        let hits = TopHits::new(&pass, &probes, rules, Store::new(queries.len(), search.tuning.hit_memory.0), run);
        let extensions = rule.map(|rule| Extensions::new(search, rule, seeded_probes, run));
        let mut scan = Gathering { block: self, hits, extensions, lines_written: 0, results };
        if let Some(saved) = saved {
            if saved.queries != self.queries.len() {
                return Err(scan.results.damaged());
            }
            scan.hits.restore(saved.hits, self.database.files.paths().len(), scan.results)?;
            scan.lines_written = saved.lines_written;
        }
        let totals = match rule {
            None => scan.scan(&pass, shared),
            Some(rule) => {
                let index = || Seeder::new(rule, &seeded_probes.all, &search.scheme.scoring, &search.reader);
                let seeder = &run.stats.time("index_queries", || run.pool.install(index));
                scan.scan(&SeededJob { seeder, rule, exact: &pass, simd: run.engine.simd }, None)
            }
        };
        let tally = totals.and_then(|totals| scan.report(totals));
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
        let thresholds = Thresholds::new(&residues, search.options.min_score, search.significance());
        let mut pass =
            self.run.pool.install(|| Pass::new(residues, &search.scheme.scoring, thresholds, search.tuning.sweep));
        pass.quotas.fill(Quota { keep: search.keep().count, scores_decide: !search.examines() });
        pass.translation = search.program.translates_database().then_some(&search.reader);
        pass.leaves_long_pairs = search.max_hsps > 1 || search.program.has_dna();
        if search.correction.is_some() {
            pass.context = CONTEXT;
            pass.least_piece = if search.program.has_dna() { 0 } else { LONGEST_CORRECTED_WHOLE };
        }
        if search.program.mask != Mask::None {
            pass.context += probes.all.iter().map(reach_of_unmasking).max().unwrap_or(0);
        }
        pass.swaps = search.is_symmetric() && self.database.has_no_more_than(SMALL_DATABASE.min(pass.rows() / 4));
        // The strands or frames of one query must be examined together.
        pass.is_unordered = pass.swaps && probes.owners.is_sorted_by(|a, b| a < b);
        let table = |rule| self.run.pool.install(|| Table::new(rule, &search.scheme.scoring.matrix, &pass.queries));
        pass.words = search.seeding.and_then(|rule| self.run.stats.time("index_queries", || table(rule)));
        if pass.words.is_some() {
            pass.least_piece = pass.least_piece.max(LONGEST_SEEDED);
        }
        pass
    }

    fn save(&self, hits: &TopHits, lines_written: u64, results: &mut Results) -> Result<()> {
        let block = SavedBlock { queries: self.queries.len(), hits: hits.saved(), lines_written };
        results.settle();
        results.save(&State { tally: self.before.clone(), block: Some(block) })
    }
}

impl<T: Send> Gathering<'_, '_, T> {
    fn scan<J: Job>(&mut self, job: &J, shared: Option<FanOutReceiver<J::Found>>) -> Result<Totals>
    where
        Self: Reducer<J::Found>,
    {
        let (&Block { search, database, run, is_last, .. }, from) = (self.block, self.hits.position);
        if !is_last && from == Default::default() {
            let batch_size = run.engine.batch_size.unwrap_or(job.batch_size(run.backend()?.is_gpu()));
            database.keep_if_small(search.program.database, batch_size, run)?;
        }
        let scan = Scan { job, database, from, run };
        match shared {
            Some(shared) => scan.follow(shared, self),
            None => scan.reduce(self),
        }
    }

    fn settle(&mut self, batch: &Batch) -> Result<()> {
        if let Some(extensions) = &mut self.extensions {
            extensions.end_batch(batch, &mut self.hits, self.results)?;
        }
        self.hits.end_batch(batch, self.results)?;
        if self.extensions.is_some() {
            // A checkpoint holds no seeds, so a record that is cut is scanned again from its start.
            self.hits.position = batch.end.record_start();
        }
        if self.results.is_due() { self.block.save(&self.hits, self.lines_written, self.results) } else { Ok(()) }
    }

    fn report(&mut self, totals: Totals) -> Result<Tally> {
        let Block { search, query_paths, database, sink, run, queries, before, .. } = *self.block;
        run.stats.time("report", || {
            self.hits.store.rank(self.results, &run.pool)?;
            let (hits, skipped) = (&self.hits, self.lines_written);
            let mut wrote = |lines: usize, results: &mut Results| {
                self.lines_written += lines as u64;
                if results.is_due() { self.block.save(hits, self.lines_written, results) } else { run.stop.check() }
            };
            if self.results.is_part() {
                return shard::write_block(search, queries, &hits.store, before, skipped, &mut |frame| {
                    self.results.write_all(&frame).map_err(Error::writing)?;
                    wrote(1, self.results)
                });
            }
            let renderer = Renderer::new(search, run, query_paths, database.files.paths(), totals);
            Report { renderer, sink }.write(queries, &hits.store, before, skipped, &mut |lines| {
                let count = lines.len();
                lines.into_iter().try_for_each(|line| sink.deliver(line, self.results))?;
                wrote(count, self.results)
            })
        })
    }
}

impl<T: Send> Reducer<Vec<Candidate>> for Gathering<'_, '_, T> {
    fn take(&mut self, batch: &Batch, candidates: Vec<Candidate>) -> Result<()> {
        self.hits.take(batch, candidates, self.results)
    }

    fn end_batch(&mut self, batch: &Batch) -> Result<()> {
        self.settle(batch)
    }
}

impl<T: Send> Reducer<Found> for Gathering<'_, '_, T> {
    fn take(&mut self, batch: &Batch, found: Found) -> Result<()> {
        match found {
            Found::Seeds(seeds) => self.extensions.as_mut().expect("a seeded job has them").take(seeds),
            Found::Candidates(candidates) => self.hits.take(batch, candidates, self.results)?,
        }
        Ok(())
    }

    fn end_batch(&mut self, batch: &Batch) -> Result<()> {
        self.settle(batch)
    }
}
