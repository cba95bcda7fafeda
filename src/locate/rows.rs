//! Makes the matches of a batch rows for a sink, or frames for a part.

use super::circular::Heads;
use super::confirm::Match;
use super::counts::Slots;
use super::patterns::Patterns;
use super::probes::Probes;
use super::rules::{PamSide, Rules};
use super::sink::{MatchSink, Occurrence, Pattern, Tally};
use super::stored::{Site, Sites};
use crate::error::Result;
use crate::output::text;
use crate::pipeline::{Batch, Piece, Results, decode, frame};
use std::borrow::Cow;

const COUNTS_AT_ONCE: usize = 1024;

pub struct Rows<'a, T> {
    pub sink: &'a dyn MatchSink<Item = T>,
    pub flank: usize,
    pub patterns: &'a Patterns,
    pub probes: &'a Probes,
    pub rules: &'a Rules,
}

impl<T: Send> Rows<'_, T> {
    fn pattern(&self, index: usize, pam: &[u8]) -> Pattern<'_> {
        let text = self.patterns.text(index);
        let text = match self.rules.pam_side {
            _ if pam.is_empty() => text.into(),
            PamSide::ThreePrime => [text, pam].concat().into(),
            PamSide::FivePrime => [pam, text].concat().into(),
        };
        Pattern { name: self.patterns.name(index), text }
    }

    /// Takes the numbers of matches and of records in each of the slots.
    pub fn write_counts(&self, slots: Slots, counts: &[(u64, u64)], results: &mut Results) -> Result<()> {
        (0..slots.patterns).step_by(COUNTS_AT_ONCE).try_for_each(|first| {
            let mut out = Vec::new();
            for pattern in first..slots.patterns.min(first + COUNTS_AT_ONCE) {
                let (matches, records) = counts[pattern];
                let by_mismatches = counts[slots.by_mismatches(pattern)].iter().map(|count| count.0).collect();
                self.sink.count(
                    &mut out,
                    &self.pattern(pattern, &self.rules.pam),
                    &Tally { matches, records, by_mismatches },
                );
            }
            self.sink.deliver(out, results)
        })
    }

    /// Adds the rows of a frame of [`Sites`], and says how many. `None` if it is damaged.
    pub fn add_frame(&self, out: &mut Vec<T>, record: u64, frame: &[u8]) -> Option<u64> {
        let Sites { id, sites, .. } =
            decode::<Sites>(frame).filter(|found| found.sites.iter().all(|site| site.suits(self.probes)))?;
        let id = text::id(id, record);
        sites.iter().for_each(|site| self.add(out, &id, site));
        Some(sites.len() as u64)
    }

    /// Roughly the length of a match's row, before it is written.
    pub fn bytes_of(&self, title: &[u8], found: &Match) -> usize {
        const NUMBERS_AND_NAME: usize = 64;
        NUMBERS_AND_NAME + title.len() + 2 * (found.len as usize + self.flank)
    }

    pub fn of_matches(&self, heads: Heads, matches: &[Match]) -> Vec<T> {
        let mut out = Vec::new();
        for of_piece in matches.chunk_by(|a, b| a.piece == b.piece) {
            let piece = &heads.batch.pieces[of_piece[0].piece as usize];
            let id = text::id(heads.batch.title(piece), piece.record);
            of_piece.iter().for_each(|found| self.add(&mut out, &id, &self.site_of(heads, found)));
        }
        out
    }

    pub fn frames(&self, heads: Heads, matches: &[Match]) -> Vec<u8> {
        let of_piece = |matches: &[Match]| {
            frame_of(heads.batch, matches[0].piece, matches.iter().map(|found| self.site_of(heads, found)).collect())
        };
        matches.chunk_by(|a, b| a.piece == b.piece).flat_map(of_piece).collect()
    }

    #[inline]
    fn site_of<'b>(&self, heads: Heads<'b>, found: &Match) -> Site<'b> {
        let piece = &heads.batch.pieces[found.piece as usize];
        let (residues, start, end) =
            (heads.batch.residues(piece), found.start as usize, (found.start + found.len) as usize);
        let matched = heads.letters(found.piece as usize, start..end);
        let left = &residues[start.saturating_sub(self.flank)..start];
        let right = residues.get(end..residues.len().min(end + self.flank)).unwrap_or_default();
        let Match { probe, mismatches, .. } = *found;
        Site { probe, mismatches, start: piece.offset + start as u64, matched, left, right }
    }

    #[inline]
    fn add(&self, out: &mut Vec<T>, record_id: &[u8], site: &Site) {
        let (Site { mismatches, start, matched, left, right, .. }, probe) =
            (site, &self.probes.list[site.probe as usize]);
        let found = Occurrence {
            record_id,
            pattern: self.pattern(probe.pattern as usize, self.rules.pams().nth(probe.pam.into()).unwrap_or_default()),
            minus: probe.minus,
            start: *start,
            mismatches: *mismatches,
            matched,
            flanks: if probe.minus { [right, left] } else { [left, right] },
            probe,
            probes: self.probes,
        };
        self.sink.occurrence(out, &found);
    }
}

pub fn frame_of(batch: &Batch, piece: u32, sites: Vec<Site>) -> Vec<u8> {
    let piece = &batch.pieces[piece as usize];
    frame(&Sites { record: piece.record, id: stored_id(batch, piece), sites })
}

/// Empty for a record that has none, since a generated ID needs the record's number in the whole database.
pub fn stored_id<'a>(batch: &'a Batch, piece: &Piece) -> &'a [u8] {
    if let Cow::Borrowed(id) = text::id(batch.title(piece), piece.record) { id } else { &[] }
}
