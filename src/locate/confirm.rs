//! Turns the filters' candidates into matches. Both back ends end here, so they cannot disagree on what a match is.

use super::automaton::Rows;
use super::candidate::{Candidate, Full};
use super::gaps::GapMatcher;
use super::position::Position;
use super::probes::{Probe, Probes};
use crate::pipeline::Batch;
use std::ops::Range;

/// They sort in the order of the output.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Match {
    pub piece: u32,
    /// Within the piece.
    pub start: u32,
    pub len: u32,
    pub probe: u32,
    pub mismatches: u8,
}

/// How far a match and its flanks reach from its start. Pieces overlap by both, so each start has one owner that sees all.
#[derive(Clone, Copy)]
pub struct Reach {
    pub before: usize,
    pub after: usize,
}

/// A stretch of one record, and whether the record begins and ends with it.
pub struct Stretch<'a> {
    pub piece: u32,
    pub residues: &'a [u8],
    pub begins: bool,
    pub ends: bool,
}

pub struct Confirmer<'a> {
    probes: &'a Probes,
    limit: usize,
    /// Matches of other lengths are left out.
    lengths: Range<usize>,
    rows: Rows,
    gaps: GapMatcher,
    pub matches: Vec<Match>,
}

impl<'a> Confirmer<'a> {
    pub fn new(probes: &'a Probes, lengths: Range<usize>, limit: usize) -> Self {
        Self { probes, limit, lengths, rows: [0; _], gaps: GapMatcher::default(), matches: Vec::new() }
    }

    /// `candidates` are sorted, and may repeat.
    pub fn confirm_batch(&mut self, batch: &Batch, reach: Reach, mut candidates: &[Candidate]) -> Result<(), Full> {
        let piece_at = |start: usize| batch.pieces.partition_point(|piece| piece.start as usize <= start) - 1;
        let mut index = candidates.first().map_or(0, |first| piece_at(first.start()));
        while let Some(first) = candidates.first() {
            while batch.pieces.get(index + 1).is_some_and(|next| next.start as usize <= first.start()) {
                index += 1;
            }
            let piece = &batch.pieces[index];
            let end = batch.pieces.get(index + 1).map_or(usize::MAX, |next| next.start as usize);
            let within = candidates.iter().take_while(|candidate| candidate.start() < end).count();
            let owned = (piece.repeated as usize).saturating_sub(reach.after)
                ..piece.len as usize - if piece.last { 0 } else { reach.after };
            let stretch = Stretch {
                piece: index as u32,
                residues: batch.residues(piece),
                begins: piece.offset == 0,
                ends: piece.last,
            };
            self.confirm(&stretch, piece.start as usize, owned, &candidates[..within])?;
            candidates = &candidates[within..];
        }
        Ok(())
    }

    /// The stretch lies at `origin` in the candidates' text, and only its starts in `owned` count.
    pub fn confirm(
        &mut self,
        stretch: &Stretch,
        origin: usize,
        owned: Range<usize>,
        candidates: &[Candidate],
    ) -> Result<(), Full> {
        self.gaps = GapMatcher::default();
        for same_start in candidates.chunk_by(|a, b| a.start() == b.start()) {
            let (start, before) = (same_start[0].start() - origin, self.matches.len());
            if !owned.contains(&start) {
                continue;
            }
            for same in same_start.chunk_by(|a, b| a == b) {
                self.try_probe(stretch, start, same[0].probe());
                if self.matches.len() > self.limit {
                    return Err(Full);
                }
            }
            if self.matches.len() > before + 1 {
                self.order_from(before);
            }
        }
        Ok(())
    }

    #[inline(always)]
    fn try_probe(&mut self, stretch: &Stretch, start: usize, index: u32) {
        let (probe, text) = (&self.probes.list[index as usize], &stretch.residues[start..]);
        if probe.at_start && !(stretch.begins && start == 0) {
            return;
        }
        let Some(in_head) = count_mismatches(self.probes.head(probe), text, self.probes.mismatches) else { return };
        let mut report = |len: usize, mismatches| {
            if self.lengths.contains(&len) && (!probe.at_end || (stretch.ends && len == text.len())) {
                self.matches.push(Match {
                    piece: stretch.piece,
                    start: start as u32,
                    len: len as u32,
                    probe: index,
                    mismatches,
                });
            }
        };
        let most = self.probes.mismatches;
        match (self.probes.long_repeats(probe), self.probes.automaton(probe)) {
            (Some(repeats), _) => {
                let ends = self.gaps.ends(index, repeats, stretch.residues, start, most);
                ends.into_iter().for_each(|(end, mismatches)| report(end - start, mismatches as u8));
            }
            (None, Some(automaton)) => automaton.ends(text, most, &mut self.rows, report),
            (None, None) => report(self.probes.positions(probe).len(), in_head),
        }
    }

    /// Sorts the matches of one start. Of a pattern's probes that give the same span, the best stays.
    fn order_from(&mut self, first: usize) {
        let row = |found: &Match| {
            let Probe { pattern, minus, .. } = self.probes.list[found.probe as usize];
            (found.len, pattern, minus)
        };
        self.matches[first..].sort_unstable_by_key(|found| (row(found), found.mismatches, found.probe));
        let mut kept = first + 1;
        for at in first + 1..self.matches.len() {
            if row(&self.matches[at]) != row(&self.matches[kept - 1]) {
                self.matches[kept] = self.matches[at];
                kept += 1;
            }
        }
        self.matches.truncate(kept);
    }
}

#[inline]
fn count_mismatches(positions: &[Position], text: &[u8], most: u8) -> Option<u8> {
    let mut mismatches = 0;
    for (position, &code) in positions.iter().zip(text.get(..positions.len())?) {
        if !position.allows(code) {
            if mismatches == most || position.is_strict() {
                return None;
            }
            mismatches += 1;
        }
    }
    Some(mismatches)
}
