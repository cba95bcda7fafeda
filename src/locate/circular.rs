//! `--circular`: the matches that run from a record's end on into its start.
//!
//! Workers see records as lines. The seam of each is scanned here, on the reducer's side, since the start of a long
//! record has left the pipeline by the time that its end arrives.

use super::candidate::Full;
use super::confirm::{Match, Reach, Stretch};
use super::edits::Ring;
use super::pages::{ALL_LENGTHS, Pages};
use super::pass::Pass;
use crate::error::Result;
use crate::pipeline::{Batch, Run};
use rayon::prelude::*;
use std::borrow::Cow;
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
    /// The first piece that the batch has of this piece's record.
    fn first_piece(self, piece: usize) -> usize {
        let pieces = &self.batch.pieces[..=piece];
        pieces.partition_point(|other| other.record < pieces[piece].record)
    }

    /// Whether the piece's record began in an earlier batch.
    pub fn is_carried(self, piece: usize) -> bool {
        self.batch.pieces[self.first_piece(piece)].offset > 0
    }

    /// At least as much of the piece's record as its seam needs.
    pub fn of(self, piece: usize) -> &'a [u8] {
        if self.is_carried(piece) {
            self.carried
        } else {
            self.batch.residues(&self.batch.pieces[self.first_piece(piece)])
        }
    }

    /// These letters of a piece, which go on at its record's start if they pass its end.
    #[inline]
    pub fn letters(self, piece: usize, span: Range<usize>) -> Cow<'a, [u8]> {
        let residues = self.batch.residues(&self.batch.pieces[piece]);
        match residues.get(span.clone()) {
            Some(letters) => letters.into(),
            None => [&residues[span.start..], &self.of(piece)[..span.end - residues.len()]].concat().into(),
        }
    }

    /// What the next batch needs as [`Heads::carried`].
    pub fn to_carry(self, len: usize) -> Vec<u8> {
        let last = self.batch.pieces.len() - 1;
        if self.batch.pieces[last].last { Vec::new() } else { self.of(last)[..len].to_vec() }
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
        pass.finder.prepare_cpu(&run.pool);
        while self.waiting.is_empty() {
            run.stop.check()?;
            match self.ahead.pop_front() {
                Some(Ok(matches)) => self.waiting = matches,
                Some(Err((piece, mut pages))) => {
                    let seam = Seam::of(pass, heads, piece);
                    if let Some(page) = pages.next(|starts, lengths, limit| seam.find((starts, lengths), limit, run)) {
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
                        let has_head = pass.probes.has_indels && !heads.is_carried(piece);
                        let zones = [Zone::Head].into_iter().filter(move |_| has_head).chain([Zone::Tail]);
                        zones.map(move |zone| {
                            (seam.find((seam.starts(zone), ALL_LENGTHS), pass.capacity.task, run))
                                .map_err(|Full| (piece, Pages::new(seam.starts(zone))))
                        })
                    };
                    let last_pieces = next.into_par_iter().filter(|&piece| heads.batch.pieces[piece].last);
                    self.ahead = run.pool.install(|| last_pieces.flat_map_iter(scan).collect());
                }
            }
        }
        Ok(())
    }
}

/// A record's end followed by its start.
pub struct Seam<'a> {
    pass: &'a Pass,
    heads: Heads<'a>,
    index: usize,
    text: Vec<u8>,
    /// How much it has of each. With edits, a short record is repeated to fill that.
    side: usize,
    record_len: usize,
}

/// The starts that a seam sees to.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Zone {
    /// With edits, the letters at the record's end decide about matches at its start too.
    Head,
    Tail,
}

impl<'a> Seam<'a> {
    /// The piece ends its record.
    pub fn of(pass: &'a Pass, heads: Heads<'a>, index: usize) -> Self {
        let piece = &heads.batch.pieces[index];
        let (tail, head) = (heads.batch.residues(piece), heads.of(index));
        let side = if pass.probes.has_indels { pass.head_len() } else { tail.len().min(pass.probes.longest - 1) };
        let tail = tail.iter().cycle().skip(side.next_multiple_of(tail.len()) - side).take(side);
        let text = tail.chain(head.iter().cycle().take(side)).copied().collect();
        Self { pass, heads, index, text, side, record_len: piece.offset as usize + piece.len as usize }
    }

    /// In the seam's text.
    pub fn starts(&self, zone: Zone) -> Range<usize> {
        let (Reach { before, after, .. }, side) = (self.pass.reach, self.side);
        let head = before.min(self.record_len);
        match zone {
            Zone::Head => side..side + head,
            Zone::Tail if self.pass.probes.has_indels => side - after.min(self.record_len - head)..side,
            Zone::Tail => 0..side,
        }
    }

    /// A match wraps at most once round, so it is no longer than its record.
    ///
    /// If the record began in an earlier batch, the starts of its head are counted in [`Heads::carried`].
    pub fn find(&self, page: (Range<usize>, Range<usize>), limit: usize, run: &Run) -> Result<Vec<Match>, Full> {
        let Self { pass, heads, index, side, record_len, .. } = *self;
        let ring = Some(Ring { origin: side, len: record_len });
        let stretch = Stretch { piece: index as u32, residues: &self.text, begins: false, ends: false, ring };
        let mut matches = pass.matches_in(&stretch, page, limit, run.engine.simd)?;
        let is_new = |found: &Match| pass.probes.has_indels || (found.start + found.len) as usize > side;
        matches.retain(|found| is_new(found) && found.len as usize <= record_len);
        for found in &mut matches {
            (found.piece, found.start) = match found.start.checked_sub(side as u32) {
                Some(start) => (heads.first_piece(index) as u32, start),
                None => (found.piece, found.start + heads.batch.pieces[index].len - side as u32),
            };
        }
        Ok(matches)
    }
}
