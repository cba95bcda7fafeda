//! The output formats.

use super::automaton::mismatched_places;
use super::circular::Heads;
use super::confirm::Match;
use super::letters::complement;
use super::patterns::Patterns;
use super::probes::{PamSide, Probes, Rules};
use crate::bio::alphabet::decode;
use crate::output::number::integer;
use crate::output::text::{self, push_json};
use std::borrow::Cow;

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum, serde::Serialize)]
pub enum Format {
    /// seqkit's columns, and the number of mismatches
    Tsv,
    /// BED6, with starts from 0 and the mismatches as the score
    Bed,
    /// A JSON object a line, with the places of the mismatches
    Jsonl,
}

pub struct Printer<'a> {
    pub format: Format,
    pub flank: usize,
    pub patterns: &'a Patterns,
    pub probes: &'a Probes,
    pub rules: &'a Rules,
}

/// Writes the values of one row, as tab-separated cells or under their keys.
struct Row<'a> {
    out: &'a mut Vec<u8>,
    is_json: bool,
    is_empty: bool,
}

impl Row<'_> {
    #[inline]
    fn cell(&mut self, key: &str) -> &mut Vec<u8> {
        if self.is_json {
            self.out.extend_from_slice(if self.is_empty { b"{\"" } else { b",\"" });
            self.out.extend_from_slice(key.as_bytes());
            self.out.extend_from_slice(b"\":");
        } else if !self.is_empty {
            self.out.push(b'\t');
        }
        self.is_empty = false;
        self.out
    }

    /// `value` holds no tab or line end.
    fn text(&mut self, key: &str, value: &[u8]) {
        if self.is_json { push_json(self.cell(key), value) } else { self.cell(key).extend_from_slice(value) }
    }

    fn number(&mut self, key: &str, value: u64) {
        integer(self.cell(key), value);
    }

    /// As they read on their strand. A table shows `-` for none.
    fn residues(&mut self, key: &str, codes: &[u8], minus: bool) {
        let quote = self.is_json.then_some(b'"');
        let out = self.cell(key);
        out.extend(quote.or(codes.is_empty().then_some(b'-')));
        if minus {
            out.extend(codes.iter().rev().map(|&base| decode(complement(base))));
        } else {
            out.extend(codes.iter().map(|&code| decode(code)));
        }
        out.extend(quote);
    }

    fn end(self) {
        self.out.extend_from_slice(if self.is_json { b"}\n" } else { b"\n" });
    }
}

impl Printer<'_> {
    pub fn header(&self, of_counts: bool) -> &'static str {
        match (self.format, of_counts, self.flank) {
            (Format::Bed | Format::Jsonl, ..) => "",
            (_, true, _) => "patternName\tpattern\tmatches\trecords\n",
            (.., 0) => "seqID\tpatternName\tpattern\tstrand\tstart\tend\tmatched\tmismatches\n",
            _ => "seqID\tpatternName\tpattern\tstrand\tstart\tend\tmatched\tmismatches\tbefore\tafter\n",
        }
    }

    fn row<'a>(&self, out: &'a mut Vec<u8>) -> Row<'a> {
        Row { out, is_json: self.format == Format::Jsonl, is_empty: true }
    }

    fn pattern_cells(&self, row: &mut Row, pattern: usize) {
        let (text, pam) = (self.patterns.text(pattern), &self.rules.pam[..]);
        row.text("patternName", self.patterns.name(pattern));
        match self.rules.pam_side {
            _ if pam.is_empty() => row.text("pattern", text),
            PamSide::ThreePrime => row.text("pattern", &[text, pam].concat()),
            PamSide::FivePrime => row.text("pattern", &[pam, text].concat()),
        }
    }

    pub fn count(&self, out: &mut Vec<u8>, pattern: usize, matches: u64, records: u64) {
        let mut row = self.row(out);
        self.pattern_cells(&mut row, pattern);
        row.number("matches", matches);
        row.number("records", records);
        row.end();
    }

    /// Roughly the length of a match's row, before it is written.
    pub fn bytes_of(&self, title: &[u8], found: &Match) -> usize {
        const NUMBERS_AND_NAME: usize = 64;
        NUMBERS_AND_NAME + title.len() + 2 * (found.len as usize + self.flank)
    }

    pub fn matches(&self, out: &mut Vec<u8>, heads: Heads, matches: &[Match]) {
        for of_piece in matches.chunk_by(|a, b| a.piece == b.piece) {
            let piece = &heads.batch.pieces[of_piece[0].piece as usize];
            let id = text::id(heads.batch.title(piece), piece.record);
            of_piece.iter().for_each(|found| self.one_match(self.row(out), &id, heads, found));
        }
    }

    fn one_match(&self, mut row: Row, id: &[u8], heads: Heads, found: &Match) {
        let (piece, probe) = (&heads.batch.pieces[found.piece as usize], &self.probes.list[found.probe as usize]);
        let (start, end) = (found.start as usize, (found.start + found.len) as usize);
        let strand = if probe.minus { b"-" } else { b"+" };
        row.text("seqID", id);
        if self.format == Format::Bed {
            row.number("start", piece.offset + start as u64);
            row.number("end", piece.offset + end as u64);
            row.text("name", self.patterns.name(probe.pattern as usize));
            row.number("score", found.mismatches.into());
            row.text("strand", strand);
            return row.end();
        }
        let residues = heads.batch.residues(piece);
        let matched: Cow<[u8]> = match residues.get(start..end) {
            Some(matched) => matched.into(),
            None => [&residues[start..], &heads.of(found.piece as usize)[..end - residues.len()]].concat().into(),
        };
        self.pattern_cells(&mut row, probe.pattern as usize);
        row.text("strand", strand);
        row.number("start", piece.offset + start as u64 + 1);
        row.number("end", piece.offset + end as u64);
        row.residues("matched", &matched, probe.minus);
        row.number("mismatches", found.mismatches.into());
        if row.is_json {
            let mut places = mismatched_places(self.probes.positions(probe), &matched, found.mismatches);
            places.iter_mut().for_each(|place| *place = if probe.minus { matched.len() - *place } else { *place + 1 });
            places.sort_unstable();
            serde_json::to_writer(row.cell("mismatchPositions"), &places).expect("a vector takes any write");
        }
        if self.flank > 0 {
            let left = &residues[start.saturating_sub(self.flank)..start];
            let right = &residues[end..residues.len().min(end + self.flank)];
            row.residues("before", if probe.minus { right } else { left }, probe.minus);
            row.residues("after", if probe.minus { left } else { right }, probe.minus);
        }
        row.end();
    }
}
