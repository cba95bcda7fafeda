//! The output formats.

use super::sink::{MatchSink, Occurrence, Pattern};
use crate::error::{Error, Result};
use crate::output::number::integer;
use crate::output::text::push_json;
use crate::pipeline::TextSink;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize, schemars::JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Format {
    /// seqkit's columns, and the number of mismatches
    #[default]
    Tsv,
    /// BED6, with starts from 0 and the mismatches as the score
    Bed,
    /// A JSON object a line, with the places of the mismatches
    Jsonl,
}

impl Format {
    pub fn sink(self, flank: usize) -> Box<dyn MatchSink<Item = u8>> {
        match self {
            Self::Bed => Box::new(Bed),
            Self::Tsv | Self::Jsonl => Box::new(Table { is_json: self == Self::Jsonl, has_flanks: flank > 0 }),
        }
    }

    pub fn check(self, count: bool, flank: usize) -> Result<()> {
        if self == Self::Bed && (count || flank > 0) {
            return Err(Error::Usage("BED has no columns for --count or --flank; use --outfmt tsv or jsonl".into()));
        }
        Ok(())
    }
}

struct Bed;

impl TextSink for Bed {}

impl MatchSink for Bed {
    fn occurrence(&self, out: &mut Vec<u8>, found: &Occurrence) {
        let mut row = Row { out, is_json: false, is_empty: true };
        row.text("chrom", found.record_id);
        row.number("start", found.start);
        row.number("end", found.end());
        row.text("name", found.pattern.name);
        row.number("score", found.mismatches.into());
        row.text("strand", if found.minus { b"-" } else { b"+" });
        row.end();
    }
}

struct Table {
    is_json: bool,
    has_flanks: bool,
}

impl TextSink for Table {}

impl MatchSink for Table {
    fn head(&self, of_counts: bool) -> Vec<u8> {
        Vec::from(match (self.is_json, of_counts, self.has_flanks) {
            (true, ..) => "",
            (_, true, _) => "patternName\tpattern\tmatches\trecords\n",
            (.., false) => "seqID\tpatternName\tpattern\tstrand\tstart\tend\tmatched\tmismatches\n",
            _ => "seqID\tpatternName\tpattern\tstrand\tstart\tend\tmatched\tmismatches\tbefore\tafter\n",
        })
    }

    fn occurrence(&self, out: &mut Vec<u8>, found: &Occurrence) {
        let mut row = Row { out, is_json: self.is_json, is_empty: true };
        row.text("seqID", found.record_id);
        row.text("patternName", found.pattern.name);
        row.text("pattern", &found.pattern.text);
        row.text("strand", if found.minus { b"-" } else { b"+" });
        row.number("start", found.start + 1);
        row.number("end", found.end());
        row.residues("matched", found.matched, found);
        row.number("mismatches", found.mismatches.into());
        if self.is_json {
            let places = found.mismatch_positions();
            serde_json::to_writer(row.cell("mismatchPositions"), &places).expect("a vector takes any write");
        }
        if self.has_flanks {
            row.residues("before", found.flanks[0], found);
            row.residues("after", found.flanks[1], found);
        }
        row.end();
    }

    fn count(&self, out: &mut Vec<u8>, pattern: &Pattern, matches: u64, records: u64) {
        let mut row = Row { out, is_json: self.is_json, is_empty: true };
        row.text("patternName", pattern.name);
        row.text("pattern", &pattern.text);
        row.number("matches", matches);
        row.number("records", records);
        row.end();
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
    fn residues(&mut self, key: &str, codes: &[u8], found: &Occurrence) {
        let quote = self.is_json.then_some(b'"');
        let out = self.cell(key);
        out.extend(quote.or(codes.is_empty().then_some(b'-')));
        found.push_letters(out, codes);
        out.extend(quote);
    }

    fn end(self) {
        self.out.extend_from_slice(if self.is_json { b"}\n" } else { b"\n" });
    }
}
