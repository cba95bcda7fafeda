//! The top-k reducer.

use super::corrector::{Corrector, Uncorrected};
use super::examine::{CandidatePair, Examiner};
use super::hit::{Bundle, Detail, Hit, Subject};
use super::pass::{Candidate, Pass};
use super::program::{Probe, Reader};
use super::store::{Keep, SavedStore, Store};
use crate::bio::composition::PARTS;
use crate::error::Result;
use crate::input::Sequence;
use crate::pipeline::{Batch, Position, Results, Run};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::{Arc, Mutex, MutexGuard, OnceLock};

/// Pairs that are examined together. Between such waves the thresholds rise, which spares most of the rest.
const WAVE: usize = 1 << 16;
/// Pairs that are corrected together, while the next ones are examined. A wave has no more of one query.
const PAIRS_AT_ONCE: usize = 1 << 13;
const TASKS_PER_THREAD: usize = 64;
const MOST_WAITING: usize = 1 << 20;

/// A block's queries, with all their probes in the order that the pass has them.
pub struct Probes<'a> {
    pub queries: &'a [Sequence],
    pub all: Vec<Probe<'a>>,
    /// The query of each probe.
    pub owners: Vec<u32>,
}

impl<'a> Probes<'a> {
    /// Those of the queries that are wanted.
    pub fn new(queries: &'a [Sequence], reader: &Reader, is_wanted: impl Fn(&[u8]) -> bool) -> Self {
        let wanted = (0..).zip(queries).filter(|(_, query)| is_wanted(&query.residues));
        let (all, owners) = wanted
            .flat_map(|(owner, query)| reader.probes(&query.residues).into_iter().map(move |probe| (probe, owner)))
            .unzip();
        Self { queries, all, owners }
    }

    fn of(&self, query: u32) -> Range<usize> {
        self.owners.partition_point(|&owner| owner < query)..self.owners.partition_point(|&owner| owner <= query)
    }
}

/// How candidates become hits.
pub struct Rules<'a> {
    pub keep: Keep,
    pub keeps_residues: bool,
    /// What the correction may add to a raw score.
    pub most_gain: i32,
    /// Without one, a pair's best piece is its hit.
    pub examiner: Option<Examiner<'a>>,
    /// Whether no more than the first best piece of a cut record, and its neighbour, can matter.
    pub best_piece_suffices: bool,
}

pub struct TopHits<'a> {
    pass: &'a Pass<'a>,
    probes: &'a Probes<'a>,
    rules: Rules<'a>,
    run: &'a Run,
    corrector: Mutex<Corrector<'a>>,
    pub store: Store,
    /// The end of the last whole batch.
    pub position: Position,
    /// By record and query, the pieces that matter of each cut record whose end has not been seen.
    unfinished: BTreeMap<(u64, u32), Vec<Hit>>,
    /// Of the current batch: whole records that wait to be examined, the copied pieces, and the queries with new hits.
    waiting: Vec<Candidate>,
    subjects: Vec<OnceLock<Arc<Subject>>>,
    grown: Vec<u32>,
}

/// Thresholds are not among it. They follow from the hits, or came from batches that a resumed scan sees again.
#[derive(Serialize, Deserialize)]
pub struct SavedHits {
    pub position: Position,
    store: SavedStore,
    unfinished: Bundle,
}

impl<'a> TopHits<'a> {
    pub fn new(pass: &'a Pass, probes: &'a Probes, rules: Rules<'a>, store: Store, run: &'a Run) -> Self {
        let corrector = Mutex::new(Corrector::new(run));
        let (position, unfinished, waiting, subjects, grown) = Default::default();
        Self { pass, probes, rules, run, corrector, store, position, unfinished, waiting, subjects, grown }
    }

    /// May be taken in the middle of a batch. A piece from beyond the position does no harm when it comes again.
    pub fn saved(&self) -> SavedHits {
        let record = self.position.record;
        let pairs = self.unfinished.range(..=(record, u32::MAX));
        let unfinished = pairs.flat_map(|((_, query), pieces)| pieces.iter().map(|piece| (*query, piece)));
        SavedHits { position: self.position, store: self.store.saved(record), unfinished: Bundle::of(unfinished) }
    }

    /// `files` is the number of database files.
    pub fn restore(&mut self, saved: SavedHits, files: usize, results: &mut Results) -> Result<()> {
        let queries = self.probes.queries.len();
        let is_sound = |hit: &Hit| {
            hit.subject.index == saved.position.record
                && hit.alignment().is_none()
                && hit.detail.is_some() == self.rules.examiner.is_some()
        };
        let unfinished =
            saved.unfinished.unpack(queries, files).filter(|hits| hits.iter().all(|(_, hit)| is_sound(hit)));
        for (query, hit) in unfinished.ok_or_else(|| results.damaged())? {
            self.unfinished.entry((hit.subject.index, query)).or_default().push(hit);
        }
        self.position = saved.position;
        self.store.restore(saved.store, files, results)?;
        (0..queries as u32).for_each(|query| self.trim(query, true));
        Ok(())
    }

    pub fn take(&mut self, batch: &Batch, candidates: Vec<Candidate>, results: &mut Results) -> Result<()> {
        self.subjects.resize_with(batch.pieces.len(), OnceLock::new);
        for candidate in candidates.into_iter().filter(|candidate| self.pass.admits(candidate)) {
            let piece = &batch.pieces[candidate.piece as usize];
            let key = (piece.record, self.owner(&candidate));
            // A resumed scan may have longer pieces, and so meet whole a record that it holds a piece of.
            if !piece.is_whole_record() || self.unfinished.contains_key(&key) {
                self.hold(key, batch, candidate);
            } else if self.rules.examiner.is_some() {
                self.waiting.push(candidate);
            } else {
                let hit = self.hit(batch, &candidate);
                self.add(key.1, hit);
            }
        }
        if self.pass.is_unordered {
            self.examine_waiting(batch, results)?;
        } else if let Some(last) = self.waiting.get(MOST_WAITING..).and_then(<[_]>::last) {
            // Probes come in order, so only the last query may have more to come.
            let whole = self.waiting.partition_point(|candidate| self.owner(candidate) < self.owner(last));
            let rest = self.waiting.split_off(whole);
            self.examine_waiting(batch, results)?;
            self.waiting = rest;
        }
        self.store.spill_if_full(results)
    }

    pub fn end_batch(&mut self, batch: &Batch, results: &mut Results) -> Result<()> {
        if batch.ends_input && !results.is_part() {
            self.pass.thresholds.raise_for_whole_database(batch.end.totals);
        }
        if !batch.ends_input {
            self.corrector().use_spare_time();
        }
        self.examine_waiting(batch, results)?;
        // They are removed only afterwards, since a stop in between is followed by a save.
        let ended: Vec<_> =
            self.unfinished.range(..(batch.end.record, 0)).map(|(key, pieces)| (*key, pieces.clone())).collect();
        let hits = self.examine(&ended, |((record, query), pieces)| {
            let last = &batch.pieces[batch.pieces.partition_point(|piece| piece.record <= *record).saturating_sub(1)];
            (*query, pieces.clone(), last.offset + u64::from(last.len))
        })?;
        hits.into_iter().for_each(|(query, hit)| self.add(query, hit));
        self.unfinished = self.unfinished.split_off(&(batch.end.record, 0));
        self.subjects.clear();
        self.grown.sort_unstable();
        self.grown.dedup();
        std::mem::take(&mut self.grown).into_iter().for_each(|query| self.trim(query, true));
        self.position = batch.end;
        self.corrector().end_batch();
        self.store.spill_if_full(results)
    }

    fn corrector(&self) -> MutexGuard<'_, Corrector<'a>> {
        self.corrector.lock().expect("no panic under this lock")
    }

    fn owner(&self, candidate: &Candidate) -> u32 {
        self.probes.owners[candidate.query as usize]
    }

    fn hit(&self, batch: &Batch, &Candidate { query: probe, piece: place, score }: &Candidate) -> Hit {
        let piece = &batch.pieces[place as usize];
        let copy = || Arc::new(Subject::copy(batch, piece, self.rules.keeps_residues));
        let subject = self.subjects[place as usize].get_or_init(copy).clone();
        let frames = [self.probes.all[probe as usize].frame, Default::default()];
        let detail = self.rules.examiner.as_ref().map(|_| Detail::plain(score, frames).into());
        Hit { score, subject_len: piece.offset + u64::from(piece.len), subject, detail }
    }

    fn hold(&mut self, key: (u64, u32), batch: &Batch, candidate: Candidate) {
        let (score, offset) = (candidate.score, batch.pieces[candidate.piece as usize].offset);
        if let Some(held) = self.unfinished.get_mut(&key).filter(|_| self.rules.best_piece_suffices) {
            // A neighbour that ties may have more of the residues after the same alignment.
            let is_neighbour = score == held[0].score && offset < held[0].subject_len && self.rules.examiner.is_some();
            if score > held[0].score {
                held.clear();
            } else if !is_neighbour {
                return;
            }
        }
        let hit = self.hit(batch, &candidate);
        self.unfinished.entry(key).or_default().push(hit);
    }

    /// Each query's highest scores go first. The threshold allows for the most that a correction adds, so
    /// those that fall below it as it rises need no look.
    fn examine_waiting(&mut self, batch: &Batch, results: &mut Results) -> Result<()> {
        let mut waiting = std::mem::take(&mut self.waiting);
        waiting.sort_unstable_by_key(|candidate| (self.owner(candidate), candidate.piece, Reverse(candidate.score)));
        let mut pairs: Vec<_> = waiting.chunk_by(|a, b| (self.owner(a), a.piece) == (self.owner(b), b.piece)).collect();
        pairs.sort_unstable_by_key(|pair| (self.owner(&pair[0]), Reverse(pair[0].score), pair[0].piece));
        let mut queues: Vec<_> = pairs.chunk_by(|a, b| self.owner(&a[0]) == self.owner(&b[0])).collect();
        let spare = (4 * self.run.pool.current_num_threads()).div_ceil(queues.len().max(1));
        let mut share = self.rules.keep.count.saturating_add(spare).min(PAIRS_AT_ONCE);
        while !queues.is_empty() {
            let (mut wave, mut served) = (Vec::new(), Vec::new());
            while wave.len() < WAVE
                && let Some(queue) = queues.pop()
            {
                let hopeful = &queue[..queue.partition_point(|pair| self.pass.admits(&pair[0]))];
                let (now, later) = hopeful.split_at(share.min(hopeful.len()));
                wave.extend_from_slice(now);
                served.push((self.owner(&queue[0][0]), later));
            }
            let hits = self.examine(&wave, |pair: &&[Candidate]| {
                let pieces: Vec<_> = pair.iter().map(|candidate| self.hit(batch, candidate)).collect();
                let subject_len = pieces[0].subject_len;
                (self.owner(&pair[0]), pieces, subject_len)
            })?;
            hits.into_iter().for_each(|(query, hit)| self.add(query, hit));
            for (query, later) in served {
                self.trim(query, false);
                queues.extend(Some(later).filter(|later| !later.is_empty()));
            }
            self.store.spill_if_full(results)?;
            // Where the first wave did not settle it, the threshold is slow to rise.
            share = if wave.len() < WAVE { PAIRS_AT_ONCE } else { share };
        }
        Ok(())
    }

    /// `open` gives a pair's query, pieces and subject length.
    fn examine<P: Sync>(
        &self,
        pairs: &[P],
        open: impl Fn(&P) -> (u32, Vec<Hit>, u64) + Sync,
    ) -> Result<Vec<(u32, Hit)>> {
        let Some(examiner) = self.rules.examiner.as_ref().filter(|_| !pairs.is_empty()) else {
            let best =
                |(query, pieces, subject_len): (_, Vec<Hit>, _)| (query, Hit { subject_len, ..pieces[0].clone() });
            return Ok(pairs.iter().map(open).map(best).collect());
        };
        let (probes, thresholds, Run { stats, pool, .. }) = (self.probes, &self.pass.thresholds, self.run);
        let examine = |pair: &P| {
            let (query, pieces, subject_len) = open(pair);
            let own = probes.of(query);
            let least = own.clone().map(|probe| thresholds.get(probe)).min().unwrap_or(1);
            let candidate = CandidatePair {
                query: &probes.queries[query as usize],
                probes: &probes.all[own],
                pieces: &pieces,
                subject_len,
                least,
            };
            Ok((query, examiner.examine(&candidate)?))
        };
        let examine_all = |some: &[P]| -> Result<Vec<_>> {
            let longest_task = some.len().div_ceil(TASKS_PER_THREAD * pool.current_num_threads());
            stats.time("examine", || pool.install(|| some.par_iter().with_max_len(longest_task).map(examine).collect()))
        };
        std::thread::scope(|scope| {
            let ((sender, examined), mut hits) = (crossbeam_channel::bounded(0), Vec::new());
            scope.spawn(move || pairs.chunks(PAIRS_AT_ONCE).try_for_each(|some| sender.send(examine_all(some)).ok()));
            for found in examined {
                hits.extend(self.corrected(found?)?);
            }
            Ok(hits)
        })
    }

    fn corrected(&self, mut found: Vec<(u32, Vec<Uncorrected>)>) -> Result<Vec<(u32, Hit)>> {
        self.corrector().correct(&mut found.iter_mut().flat_map(|(_, hits)| hits).collect::<Vec<_>>())?;
        Ok(found.into_iter().flat_map(|(query, hits)| hits.into_iter().map(move |(hit, _)| (query, hit))).collect())
    }

    /// Takes each pair's query and hits from a search that examines them itself.
    pub fn add_examined(&mut self, found: Vec<(u32, Vec<Uncorrected>)>, results: &mut Results) -> Result<()> {
        self.corrected(found)?.into_iter().for_each(|(query, hit)| self.add(query, hit));
        self.store.spill_if_full(results)
    }

    fn add(&mut self, query: u32, hit: Hit) {
        self.store.add(query, hit);
        if self.grown.last() != Some(&query) {
            self.grown.push(query);
        }
    }

    /// `only_later` says that all hits to come are in later records, which lose ties.
    fn trim(&mut self, query: u32, only_later: bool) {
        if let Some(last) = self.store.trim(query, self.rules.keep) {
            let needed = last as u64 + u64::from(only_later && !self.rules.keep.ties);
            let score = needed.div_ceil(PARTS as u64).try_into().unwrap_or(i32::MAX) - self.rules.most_gain;
            self.probes.of(query).for_each(|probe| self.pass.thresholds.raise(probe, score));
        }
    }
}
