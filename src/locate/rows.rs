//! Makes the matches of a batch rows for a sink, or frames for a part.

use super::circular::Heads;
use super::confirm::Match;
use super::patterns::Patterns;
use super::probes::Probes;
use super::rules::{PamSide, Rules};
use super::sink::{MatchSink, Occurrence, Pattern};
use super::stored::{Site, Sites};
use crate::error::Result;
use crate::output::text;
use crate::pipeline::{Results, frame};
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
    fn pattern(&self, index: usize) -> Pattern<'_> {
        let (text, pam) = (self.patterns.text(index), &self.rules.pam[..]);
        let text = match self.rules.pam_side {
            _ if pam.is_empty() => text.into(),
            PamSide::ThreePrime => [text, pam].concat().into(),
            PamSide::FivePrime => [pam, text].concat().into(),
        };
        Pattern { name: self.patterns.name(index), text }
    }

    /// Takes each pattern's numbers of matches and of records.
    pub fn write_counts(&self, counts: &[(u64, u64)], results: &mut Results) -> Result<()> {
        (0..).step_by(COUNTS_AT_ONCE).zip(counts.chunks(COUNTS_AT_ONCE)).try_for_each(|(first, counts)| {
            let mut out = Vec::new();
            for (pattern, &(matches, records)) in (first..).zip(counts) {
                self.sink.count(&mut out, &self.pattern(pattern), matches, records);
            }
            self.sink.deliver(out, results)
        })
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
            let piece = &heads.batch.pieces[matches[0].piece as usize];
            // A generated ID needs the record's number in the whole database.
            let id = if let Cow::Borrowed(id) = text::id(heads.batch.title(piece), piece.record) { id } else { &[] };
            let sites = matches.iter().map(|found| self.site_of(heads, found)).collect();
            frame(&Sites { record: piece.record, id, sites })
        };
        matches.chunk_by(|a, b| a.piece == b.piece).flat_map(of_piece).collect()
    }

    #[inline]
    fn site_of<'b>(&self, heads: Heads<'b>, found: &Match) -> Site<'b> {
        let piece = &heads.batch.pieces[found.piece as usize];
        let (residues, start, end) =
            (heads.batch.residues(piece), found.start as usize, (found.start + found.len) as usize);
        let matched = match residues.get(start..end) {
            Some(matched) => matched.into(),
            None => [&residues[start..], &heads.of(found.piece as usize)[..end - residues.len()]].concat().into(),
        };
        let left = &residues[start.saturating_sub(self.flank)..start];
        let right = residues.get(end..residues.len().min(end + self.flank)).unwrap_or_default();
        let Match { probe, mismatches, .. } = *found;
        Site { probe, mismatches, start: piece.offset + start as u64, matched, left, right }
    }

    #[inline]
    pub fn add(&self, out: &mut Vec<T>, record_id: &[u8], site: &Site) {
        let (Site { mismatches, start, matched, left, right, .. }, probe) =
            (site, &self.probes.list[site.probe as usize]);
        let found = Occurrence {
            record_id,
            pattern: self.pattern(probe.pattern as usize),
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
