//! The top-k reducer.

use super::pass::{Candidate, Pass};
use crate::error::Result;
use crate::pipeline::{Batch, Piece, Reducer};
use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

/// A copy of a piece, which outlives its batch. Queries that hit the same piece share it.
pub struct Subject {
    pub index: u64,
    pub file: u32,
    pub title: Box<[u8]>,
    /// Where `residues` starts in the record.
    pub offset: u64,
    /// Empty if no alignment will be printed.
    pub residues: Box<[u8]>,
}

pub struct Hit {
    pub score: i32,
    /// The length of the whole record.
    pub subject_len: u64,
    pub subject: Arc<Subject>,
}

impl Hit {
    fn rank(&self) -> (Reverse<i32>, u64) {
        (Reverse(self.score), self.subject.index)
    }
}

pub struct TopHits<'a> {
    pass: &'a Pass<'a>,
    keeps_residues: bool,
    hits: Vec<Vec<Hit>>,
    /// By record and query, the first best piece of each cut record whose end has not been seen.
    unfinished: BTreeMap<(u64, u32), Hit>,
    /// Of the current batch: its copied pieces, and the queries with new hits.
    subjects: HashMap<u32, Arc<Subject>>,
    grown: Vec<u32>,
}

impl<'a> TopHits<'a> {
    pub fn new(pass: &'a Pass, keeps_residues: bool) -> Self {
        let hits = pass.queries.iter().map(|_| Vec::new()).collect();
        Self { pass, keeps_residues, hits, unfinished: BTreeMap::new(), subjects: HashMap::new(), grown: Vec::new() }
    }

    /// Each query's hits, best first.
    pub fn ranked(mut self) -> Vec<Vec<Hit>> {
        self.hits.iter_mut().for_each(|hits| hits.sort_unstable_by_key(Hit::rank));
        self.hits
    }

    fn add(&mut self, query: u32, hit: Hit) {
        self.hits[query as usize].push(hit);
        if self.grown.last() != Some(&query) {
            self.grown.push(query);
        }
    }
}

fn copy(batch: &Batch, piece: &Piece, with_residues: bool) -> Arc<Subject> {
    let residues = if with_residues { batch.residues(piece).into() } else { Box::default() };
    Arc::new(Subject {
        index: piece.record,
        file: batch.file(piece),
        title: batch.title(piece).into(),
        offset: piece.offset,
        residues,
    })
}

impl Reducer<Vec<Candidate>> for TopHits<'_> {
    fn take(&mut self, batch: &Batch, candidates: Vec<Candidate>) -> Result<()> {
        for Candidate { query, piece: place, score } in candidates {
            let piece = &batch.pieces[place as usize];
            let key = (piece.record, query);
            if score < self.pass.thresholds.get(query as usize)
                || self.unfinished.get(&key).is_some_and(|best| best.score >= score)
            {
                continue;
            }
            let subject = self.subjects.entry(place).or_insert_with(|| copy(batch, piece, self.keeps_residues)).clone();
            let hit = Hit { score, subject_len: piece.len.into(), subject };
            if piece.is_whole_record() {
                self.add(query, hit);
            } else {
                self.unfinished.insert(key, hit);
            }
        }
        Ok(())
    }

    fn end_batch(&mut self, batch: &Batch) -> Result<()> {
        while let Some(entry) = self.unfinished.first_entry().filter(|entry| entry.key().0 < batch.end.record) {
            let ((record, query), hit) = entry.remove_entry();
            let last = &batch.pieces[batch.pieces.partition_point(|piece| piece.record <= record) - 1];
            self.add(query, Hit { subject_len: last.offset + u64::from(last.len), ..hit });
        }
        self.subjects.clear();
        for query in self.grown.drain(..) {
            let hits = &mut self.hits[query as usize];
            if hits.len() >= self.pass.keep {
                let last = hits.select_nth_unstable_by_key(self.pass.keep - 1, Hit::rank).1;
                // Later records lose ties.
                self.pass.thresholds.raise(query as usize, last.score + 1);
                hits.truncate(self.pass.keep);
            }
        }
        Ok(())
    }
}
