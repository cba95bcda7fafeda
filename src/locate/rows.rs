//! The output formats.

use super::automaton::mismatched_places;
use super::circular::Heads;
use super::confirm::Match;
use super::letters::complement;
use super::patterns::Patterns;
use super::probes::{PamSide, Probes, Rules};
use super::shard::Sites;
use crate::bio::alphabet::{CODES, decode};
use crate::error::{Error, Result};
use crate::output::number::integer;
use crate::output::text::{self, push_json};
use crate::pipeline::frame;
use std::borrow::Cow;
use std::io::{self, Write};

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum, serde::Serialize, serde::Deserialize)]
pub enum Format {
    /// seqkit's columns, and the number of mismatches
    Tsv,
    /// BED6, with starts from 0 and the mismatches as the score
    Bed,
    /// A JSON object a line, with the places of the mismatches
    Jsonl,
}

impl Format {
    pub fn check(self, count: bool, flank: usize) -> Result<()> {
        if self == Self::Bed && (count || flank > 0) {
            return Err(Error::Usage("BED has no columns for --count or --flank; use --outfmt tsv or jsonl".into()));
        }
        Ok(())
    }
}

pub struct Printer<'a> {
    pub format: Format,
    pub flank: usize,
    pub patterns: &'a Patterns,
    pub probes: &'a Probes,
    pub rules: &'a Rules,
    /// Frames for a merge take the place of rows.
    pub is_part: bool,
}

/// All that a row says of a match. Parts store it.
#[derive(serde::Serialize, serde::Deserialize)]
pub struct Site<'a> {
    probe: u32,
    mismatches: u8,
    /// In the record, from 0.
    start: u64,
    /// These three as they read on the forward strand.
    #[serde(borrow)]
    matched: Cow<'a, [u8]>,
    left: &'a [u8],
    right: &'a [u8],
}

impl Site<'_> {
    /// Whether one that was read from a file can be printed.
    pub fn suits(&self, probes: &Probes) -> bool {
        let are_codes = |codes: &[u8]| codes.iter().all(|&code| usize::from(code) < CODES);
        probes.list.get(self.probe as usize).is_some_and(|probe| self.matched.len() <= probes.positions(probe).len())
            && self.start < 1 << 62
            && [&self.matched, self.left, self.right].into_iter().all(are_codes)
    }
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

    /// Takes each pattern's numbers of matches and of records.
    pub fn counts(&self, out: &mut impl Write, counts: impl Iterator<Item = (u64, u64)>) -> io::Result<()> {
        if self.is_part {
            return out.write_all(&frame(&Vec::from_iter(counts)));
        }
        let mut text = Vec::new();
        counts.enumerate().try_for_each(|(pattern, (matches, records))| {
            text.clear();
            let mut row = self.row(&mut text);
            self.pattern_cells(&mut row, pattern);
            row.number("matches", matches);
            row.number("records", records);
            row.end();
            out.write_all(&text)
        })
    }

    /// Roughly the length of a match's row, before it is written.
    pub fn bytes_of(&self, title: &[u8], found: &Match) -> usize {
        const NUMBERS_AND_NAME: usize = 64;
        NUMBERS_AND_NAME + title.len() + 2 * (found.len as usize + self.flank)
    }

    pub fn matches(&self, out: &mut Vec<u8>, heads: Heads, matches: &[Match]) {
        for of_piece in matches.chunk_by(|a, b| a.piece == b.piece) {
            let piece = &heads.batch.pieces[of_piece[0].piece as usize];
            let (title, sites) = (heads.batch.title(piece), of_piece.iter().map(|found| self.site_of(heads, found)));
            let id = text::id(title, piece.record);
            if self.is_part {
                // A generated ID needs the record's number in the whole database.
                let id = if let Cow::Borrowed(id) = id { id } else { &[] };
                out.extend(frame(&Sites { record: piece.record, id, sites: sites.collect() }));
            } else {
                sites.for_each(|site| self.site(out, &id, &site));
            }
        }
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
    pub fn site(&self, out: &mut Vec<u8>, id: &[u8], site: &Site) {
        let Site { mismatches, start, ref matched, left, right, .. } = *site;
        let (mut row, probe, end) =
            (self.row(out), &self.probes.list[site.probe as usize], start + matched.len() as u64);
        let strand = if probe.minus { b"-" } else { b"+" };
        row.text("seqID", id);
        if self.format == Format::Bed {
            row.number("start", start);
            row.number("end", end);
            row.text("name", self.patterns.name(probe.pattern as usize));
            row.number("score", mismatches.into());
            row.text("strand", strand);
            return row.end();
        }
        self.pattern_cells(&mut row, probe.pattern as usize);
        row.text("strand", strand);
        row.number("start", start + 1);
        row.number("end", end);
        row.residues("matched", matched, probe.minus);
        row.number("mismatches", mismatches.into());
        if row.is_json {
            let mut places = mismatched_places(self.probes.positions(probe), matched, mismatches);
            places.iter_mut().for_each(|place| *place = if probe.minus { matched.len() - *place } else { *place + 1 });
            places.sort_unstable();
            serde_json::to_writer(row.cell("mismatchPositions"), &places).expect("a vector takes any write");
        }
        if self.flank > 0 {
            row.residues("before", if probe.minus { right } else { left }, probe.minus);
            row.residues("after", if probe.minus { left } else { right }, probe.minus);
        }
        row.end();
    }
}
