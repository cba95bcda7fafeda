//! `--circular`: the matches that run from a record's end on into its start.
//!
//! Workers see records as lines. The seam of each is scanned here, on the reducer's side, since the start of a long
//! record has left the pipeline by the time that its end arrives.

use super::candidate::Full;
use super::confirm::{Confirmer, Match, Stretch};
use super::pages::{ALL_LENGTHS, Pages};
use super::pass::Pass;
use crate::error::Result;
use crate::pipeline::{Batch, Piece, Run};
use rayon::prelude::*;
use std::collections::VecDeque;
use std::ops::Range;

/// Seams that are scanned at once.
const PIECES_AT_ONCE: usize = 256;

/// The first residues of records, which a match may wrap onto.
#[derive(Clone, Copy)]
pub struct Heads<'a> {
    pub batch: &'a Batch,
    /// Of the record that the batch before left unfinished.
    pub carried: &'a [u8],
}

impl<'a> Heads<'a> {
    /// At least as much of the piece's record as the longest match spans.
    pub fn of(self, piece: usize) -> &'a [u8] {
        let pieces = &self.batch.pieces[..=piece];
        let first = &pieces[pieces.partition_point(|other| other.record < pieces[piece].record)];
        if first.offset == 0 { self.batch.residues(first) } else { self.carried }
    }

    /// What the next batch needs as [`Heads::carried`].
    pub fn to_carry(self, longest: usize) -> Vec<u8> {
        let last = self.batch.pieces.len() - 1;
        if self.batch.pieces[last].last { Vec::new() } else { self.of(last)[..longest].to_vec() }
    }
}

/// Adds the wrapping matches of a batch to the others, in order.
#[derive(Default)]
pub struct Seams {
    /// The pieces before this one have been scanned.
    scanned: usize,
    /// Of those, the matches that are still to come; for a piece that has too many, how to find them.
    ahead: VecDeque<Result<Vec<Match>, (usize, Pages)>>,
    waiting: Vec<Match>,
}

impl Seams {
    /// Hands on the next `linear` matches of a batch with all that come before them. `None` ends the batch.
    pub fn merge(
        &mut self,
        (pass, run): (&Pass, &Run),
        heads: Heads,
        linear: Option<&[Match]>,
        mut hand_on: impl FnMut(&[Match]) -> Result<()>,
    ) -> Result<()> {
        let mut rest = linear.unwrap_or_default();
        while linear.is_none() || !rest.is_empty() {
            self.refill(pass, run, heads)?;
            let Some(&last) = self.waiting.last() else {
                self.scanned = if linear.is_some() { self.scanned } else { 0 };
                return hand_on(rest);
            };
            let ready = rest.split_off(..rest.partition_point(|found| *found < last)).expect("a point in the slice");
            let due = match ready.last() {
                Some(last) if rest.is_empty() => self.waiting.partition_point(|found| found < last),
                _ => self.waiting.len(),
            };
            let mut merged: Vec<_> = ready.iter().copied().chain(self.waiting.drain(..due)).collect();
            merged.sort();
            hand_on(&merged)?;
        }
        Ok(())
    }

    /// Leaves `waiting` empty only if the batch has no more.
    fn refill(&mut self, pass: &Pass, run: &Run, heads: Heads) -> Result<()> {
        pass.filters.prepare_cpu(&run.pool);
        while self.waiting.is_empty() {
            run.stop.check()?;
            match self.ahead.pop_front() {
                Some(Ok(matches)) => self.waiting = matches,
                Some(Err((piece, mut pages))) => {
                    let seam = Seam::of(pass, heads, piece);
                    if let Some(page) = pages.next(|starts, lengths, limit| seam.find(starts, lengths, limit, run)) {
                        self.waiting = page;
                        self.ahead.push_front(Err((piece, pages)));
                    }
                }
                None if self.scanned == heads.batch.pieces.len() => break,
                None => {
                    let next = self.scanned..heads.batch.pieces.len().min(self.scanned + PIECES_AT_ONCE);
                    self.scanned = next.end;
                    let scan = |piece| {
                        let seam = Seam::of(pass, heads, piece);
                        (seam.find(0..seam.side, ALL_LENGTHS, pass.capacity.task, run))
                            .map_err(|Full| (piece, Pages::new(0..seam.side)))
                    };
                    let last_pieces = next.into_par_iter().filter(|&piece| heads.batch.pieces[piece].last);
                    self.ahead = run.pool.install(|| last_pieces.map(scan).collect());
                }
            }
        }
        Ok(())
    }
}

/// A record's end followed by its start.
struct Seam<'a> {
    pass: &'a Pass,
    index: usize,
    piece: &'a Piece,
    text: Vec<u8>,
    /// How much it has of each.
    side: usize,
}

impl<'a> Seam<'a> {
    /// The piece ends its record.
    fn of(pass: &'a Pass, heads: Heads<'a>, index: usize) -> Self {
        let piece = &heads.batch.pieces[index];
        let residues = heads.batch.residues(piece);
        let side = residues.len().min(pass.probes.longest - 1);
        Self { pass, index, piece, text: [&residues[residues.len() - side..], &heads.of(index)[..side]].concat(), side }
    }

    /// A match wraps at most once round, so it is no longer than its record.
    fn find(&self, starts: Range<usize>, lengths: Range<usize>, limit: usize, run: &Run) -> Result<Vec<Match>, Full> {
        let Self { pass, index, piece, text, side } = self;
        let stretch = Stretch { piece: *index as u32, residues: text, begins: false, ends: false };
        let mut confirmer = Confirmer::new(&pass.probes, lengths, limit);
        let most_candidates = if starts.len() == 1 { usize::MAX } else { limit };
        let candidates = pass.filters.scan(text, starts.clone(), most_candidates, run.engine.simd)?;
        confirmer.confirm(&stretch, 0, starts, &candidates)?;
        let (mut matches, record_len) = (confirmer.matches, piece.offset + u64::from(piece.len));
        matches.retain(|found| (found.start + found.len) as usize > *side && u64::from(found.len) <= record_len);
        matches.iter_mut().for_each(|found| found.start += piece.len - *side as u32);
        Ok(matches)
    }
}
