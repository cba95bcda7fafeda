//! The top-k reducer.

use super::hit::{Bundle, Hit, Subject};
use super::pass::{Candidate, Pass};
use super::store::{SavedStore, Store};
use crate::error::Result;
use crate::pipeline::{Batch, Position, Results};
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

pub struct TopHits<'a> {
    pass: &'a Pass<'a>,
    keeps_residues: bool,
    pub store: Store,
    /// The end of the last whole batch.
    pub position: Position,
    /// By record and query, the first best piece of each cut record whose end has not been seen.
    unfinished: BTreeMap<(u64, u32), Hit>,
    /// Of the current batch: its copied pieces, and the queries with new hits.
    subjects: HashMap<u32, Arc<Subject>>,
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
    pub fn new(pass: &'a Pass, keeps_residues: bool, memory: usize) -> Self {
        let (position, unfinished, subjects, grown) = Default::default();
        let store = Store::new(pass.queries.len(), memory);
        Self { pass, keeps_residues, store, position, unfinished, subjects, grown }
    }

    /// May be taken in the middle of a batch. A best piece from beyond the position stays the best when it comes again.
    pub fn saved(&self) -> SavedHits {
        let record = self.position.record;
        let unfinished = self.unfinished.range(..=(record, u32::MAX)).map(|((_, query), hit)| (*query, hit));
        SavedHits { position: self.position, store: self.store.saved(record), unfinished: Bundle::of(unfinished) }
    }

    /// `files` is the number of database files.
    pub fn restore(&mut self, saved: SavedHits, files: usize, results: &mut Results) -> Result<()> {
        let queries = self.pass.queries.len();
        let unfinished = (saved.unfinished.unpack(queries, files))
            .filter(|hits| hits.iter().all(|(_, hit)| hit.subject.index == saved.position.record))
            .ok_or_else(|| results.damaged())?;
        self.unfinished = unfinished.into_iter().map(|(query, hit)| ((hit.subject.index, query), hit)).collect();
        self.position = saved.position;
        self.store.restore(saved.store, files, results)?;
        (0..queries as u32).for_each(|query| self.trim(query));
        Ok(())
    }

    pub fn take(&mut self, batch: &Batch, candidates: Vec<Candidate>) {
        for Candidate { query, piece: place, score } in candidates {
            let piece = &batch.pieces[place as usize];
            let key = (piece.record, query);
            if score < self.pass.thresholds.get(query as usize)
                || self.unfinished.get(&key).is_some_and(|best| best.score >= score)
            {
                continue;
            }
            let copy = || Arc::new(Subject::copy(batch, piece, self.keeps_residues));
            let subject = self.subjects.entry(place).or_insert_with(copy).clone();
            let hit = Hit { score, subject_len: piece.offset + u64::from(piece.len), subject };
            // A resumed scan may have longer pieces, and so meet whole a record that it holds a piece of.
            if piece.is_whole_record() && !self.unfinished.contains_key(&key) {
                self.add(query, hit);
            } else {
                self.unfinished.insert(key, hit);
            }
        }
    }

    pub fn end_batch(&mut self, batch: &Batch) {
        while let Some(entry) = self.unfinished.first_entry().filter(|entry| entry.key().0 < batch.end.record) {
            let ((record, query), hit) = entry.remove_entry();
            let last = &batch.pieces[batch.pieces.partition_point(|piece| piece.record <= record).saturating_sub(1)];
            self.add(query, Hit { subject_len: last.offset + u64::from(last.len), ..hit });
        }
        self.subjects.clear();
        std::mem::take(&mut self.grown).into_iter().for_each(|query| self.trim(query));
        self.position = batch.end;
    }

    fn add(&mut self, query: u32, hit: Hit) {
        self.store.add(query, hit);
        if self.grown.last() != Some(&query) {
            self.grown.push(query);
        }
    }

    fn trim(&mut self, query: u32) {
        if let Some(last) = self.store.trim(query, self.pass.keep) {
            // Later records lose ties.
            self.pass.thresholds.raise(query as usize, last + 1);
        }
    }
}
