//! `--circular`: the matches that run from a record's end on into its start.
//!
//! Workers see records as lines. The seam of each is scanned here, on the reducer's side, since the start of a long
//! record has left the pipeline by the time that its end arrives.

use super::confirm::{Confirmer, Match, Stretch};
use super::pass::Pass;
use crate::error::Result;
use crate::pipeline::{Batch, Run};
use rayon::prelude::*;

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
        let (mut rest, pieces) = (linear.unwrap_or_default(), heads.batch.pieces.len());
        pass.filters.prepare_cpu(&run.pool);
        loop {
            let ready = rest.split_off(..rest.partition_point(|found| (found.piece as usize) < self.scanned));
            let ready = ready.expect("a point within the slice");
            let is_last_round = if linear.is_some() { rest.is_empty() } else { self.scanned == pieces };
            let due = match ready.last() {
                Some(last) if is_last_round => self.waiting.partition_point(|found| found < last),
                _ => self.waiting.len(),
            };
            let mut merged: Vec<_> = ready.iter().copied().chain(self.waiting.drain(..due)).collect();
            merged.sort();
            hand_on(&merged)?;
            if is_last_round {
                self.scanned = if linear.is_some() { self.scanned } else { 0 };
                return Ok(());
            }
            run.stop.check()?;
            let next = self.scanned..pieces.min(self.scanned + PIECES_AT_ONCE);
            self.scanned = next.end;
            self.waiting = run
                .pool
                .install(|| next.into_par_iter().flat_map_iter(|piece| wrapping(pass, run, heads, piece)).collect());
        }
    }
}

/// A match wraps at most once round, so it is no longer than its record.
fn wrapping(pass: &Pass, run: &Run, heads: Heads, index: usize) -> Vec<Match> {
    let piece = &heads.batch.pieces[index];
    if !piece.last {
        return Vec::new();
    }
    let (residues, record_len) = (heads.batch.residues(piece), piece.offset + u64::from(piece.len));
    let side = residues.len().min(pass.probes.longest - 1);
    let (tail_start, seam) =
        (residues.len() - side, [&residues[residues.len() - side..], &heads.of(index)[..side]].concat());
    let stretch = Stretch { piece: index as u32, residues: &seam, begins: false, ends: false };
    let mut confirmer = Confirmer::new(&pass.probes, usize::MAX);
    (pass.filters.scan(&seam, 0..side, usize::MAX, run.engine.simd))
        .and_then(|candidates| confirmer.confirm(&stretch, 0, 0..side, &candidates))
        .expect("there is no limit");
    let mut matches = confirmer.matches;
    matches.retain(|found| (found.start + found.len) as usize > side && u64::from(found.len) <= record_len);
    matches.iter_mut().for_each(|found| found.start += tail_start as u32);
    matches
}
