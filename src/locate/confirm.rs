//! Turns the filters' candidates into matches. Both back ends end here, so they cannot disagree on what a match is.

use super::automaton::Rows;
use super::candidate::{Candidate, Full};
use super::edits::{Distances, Ring};
use super::gaps::GapMatcher;
use super::position::Position;
use super::probes::{Probe, Probes};
use crate::pipeline::{Batch, Piece};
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

/// How far from its start the letters reach that decide a match or are printed with it. Pieces overlap by both, so each
/// start has one owner that sees all.
#[derive(Clone, Copy)]
pub struct Reach {
    pub before: usize,
    pub after: usize,
    /// How far a plateau of edit distances is followed.
    pub plateau: usize,
    pub owners: Owners,
}

/// Which starts of a piece give matches.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Owners {
    /// Each start of a record in one piece.
    One,
    /// Likewise, but those near the record's ends are left to its seam.
    OneOrSeam,
    /// All, also where pieces overlap.
    All,
}

impl Reach {
    pub fn overlap(self) -> usize {
        self.before + self.after
    }

    pub fn owned(self, piece: &Piece) -> Range<usize> {
        let (start, len) = ((piece.repeated as usize).saturating_sub(self.after), piece.len as usize);
        match self.owners {
            Owners::One => start..if piece.last { len } else { len - self.after },
            Owners::OneOrSeam => start.max(self.before)..len.saturating_sub(self.after),
            Owners::All => 0..len,
        }
    }
}

/// A stretch of one record, and whether the record begins and ends with it.
pub struct Stretch<'a> {
    pub piece: u32,
    pub residues: &'a [u8],
    pub begins: bool,
    pub ends: bool,
    /// For the seam of a circular record.
    pub ring: Option<Ring>,
}

impl Stretch<'_> {
    fn matched(&self, start: usize, len: usize, probe: u32, mismatches: u8) -> Match {
        Match { piece: self.piece, start: start as u32, len: len as u32, probe, mismatches }
    }
}

pub struct Confirmer<'a> {
    probes: &'a Probes,
    reach: Reach,
    limit: usize,
    /// Matches of other lengths are left out.
    lengths: Range<usize>,
    rows: Rows,
    gaps: GapMatcher,
    diagonals: Vec<isize>,
    pub matches: Vec<Match>,
}

impl<'a> Confirmer<'a> {
    pub fn new(probes: &'a Probes, reach: Reach, lengths: Range<usize>, limit: usize) -> Self {
        let (gaps, diagonals, matches) = Default::default();
        Self { probes, reach, limit, lengths, rows: [0; _], gaps, diagonals, matches }
    }

    /// Finds the matches with these `starts` in the batch's text. `candidates` are sorted, and may repeat.
    pub fn confirm_batch(
        &mut self,
        batch: &Batch,
        starts: Range<usize>,
        mut candidates: &[Candidate],
    ) -> Result<(), Full> {
        let piece_at = |start: usize| batch.pieces.partition_point(|piece| piece.start as usize <= start) - 1;
        let mut index = candidates.first().map_or(0, |first| piece_at(first.start()));
        while let Some(first) = candidates.first() {
            while batch.pieces.get(index + 1).is_some_and(|next| next.start as usize <= first.start()) {
                index += 1;
            }
            let piece = &batch.pieces[index];
            let end = batch.pieces.get(index + 1).map_or(usize::MAX, |next| next.start as usize);
            let within = candidates.iter().take_while(|candidate| candidate.start() < end).count();
            let (origin, owned) = (piece.start as usize, self.reach.owned(piece));
            let owned =
                owned.start.max(starts.start.saturating_sub(origin))..owned.end.min(starts.end.saturating_sub(origin));
            let (residues, begins) = (batch.residues(piece), piece.offset == 0);
            let stretch = Stretch { piece: index as u32, residues, begins, ends: piece.last, ring: None };
            self.confirm(&stretch, origin, owned, &candidates[..within])?;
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
        let has_indels = self.probes.has_indels;
        // With indels, the candidates of one place give matches with several starts, so all are put in order together.
        for group in candidates.chunk_by(|a, b| has_indels || a.start() == b.start()) {
            let before = self.matches.len();
            for same in group.chunk_by(|a, b| a == b) {
                let (place, probe) = (same[0].start() - origin, same[0].probe());
                if has_indels {
                    self.try_anchor(stretch, place, probe, &owned);
                } else if owned.contains(&place) {
                    self.try_probe(stretch, place, probe);
                }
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

    fn try_anchor(&mut self, stretch: &Stretch, place: usize, index: u32, owned: &Range<usize>) {
        let (probe, most) = (&self.probes.list[index as usize], self.probes.mismatches);
        let positions = self.probes.positions(probe);
        let anchor = if probe.minus { place } else { place + positions.len() - usize::from(most) };
        let mut distances = Distances::new(positions, probe.minus, stretch.residues, &mut self.diagonals);
        let Some((len, mismatches)) = distances.minimum(anchor, most, self.reach.plateau, stretch.ring) else { return };
        let start = if probe.minus { anchor } else { anchor - len };
        if owned.contains(&start) && self.lengths.contains(&len) {
            self.matches.push(stretch.matched(start, len, index, mismatches));
        }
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
                self.matches.push(stretch.matched(start, len, index, mismatches));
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

    /// Sorts the latest matches. Of a pattern's probes that give the same span, the best stays.
    fn order_from(&mut self, first: usize) {
        let row = |found: &Match| {
            let Probe { pattern, minus, .. } = self.probes.list[found.probe as usize];
            (found.start, found.len, pattern, minus)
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
