//! The output formats.

use super::options::LocateOptions;
use super::row::Row;
use super::sink::{MatchSink, Occurrence, Pattern, Tally};
use crate::error::{Error, Result};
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
    pub fn sink(self, options: &LocateOptions, of_counts: bool) -> Box<dyn MatchSink<Item = u8>> {
        match self {
            Self::Bed => Box::new(Bed),
            Self::Tsv | Self::Jsonl => Box::new(Table {
                is_json: self == Self::Jsonl,
                of_counts,
                levels: options.levels(),
                has_cigar: options.edits.is_some(),
                has_flanks: options.flank > 0,
            }),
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
        let mut row = Row::new(out, false);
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
    of_counts: bool,
    /// Numbers of mismatches that are counted apart.
    levels: usize,
    has_cigar: bool,
    has_flanks: bool,
}

impl TextSink for Table {}

impl MatchSink for Table {
    fn head(&self) -> Vec<u8> {
        let mut names = String::new();
        if self.is_json {
            return Vec::new();
        } else if self.of_counts {
            names += "patternName\tpattern\tmatches\trecords";
            names.extend((0..self.levels).map(|level| format!("\tmismatches{level}")));
        } else {
            names += "seqID\tpatternName\tpattern\tstrand\tstart\tend\tmatched\tmismatches";
            names.extend(
                [self.has_cigar.then_some("\tcigar"), self.has_flanks.then_some("\tbefore\tafter")]
                    .into_iter()
                    .flatten(),
            );
        }
        (names + "\n").into()
    }

    fn occurrence(&self, out: &mut Vec<u8>, found: &Occurrence) {
        let mut row = Row::new(out, self.is_json);
        row.text("seqID", found.record_id);
        row.text("patternName", found.pattern.name);
        row.text("pattern", &found.pattern.text);
        row.text("strand", if found.minus { b"-" } else { b"+" });
        row.number("start", found.start + 1);
        row.number("end", found.end());
        row.residues("matched", found.matched, found.minus);
        row.number("mismatches", found.mismatches.into());
        if self.has_cigar {
            row.text("cigar", &found.cigar());
        }
        if self.is_json {
            let places = found.mismatch_positions();
            serde_json::to_writer(row.cell("mismatchPositions"), &places).expect("a vector takes any write");
        }
        if self.has_flanks {
            row.residues("before", found.flanks[0], found.minus);
            row.residues("after", found.flanks[1], found.minus);
        }
        row.end();
    }

    fn count(&self, out: &mut Vec<u8>, pattern: &Pattern, tally: &Tally) {
        let mut row = Row::new(out, self.is_json);
        row.text("patternName", pattern.name);
        row.text("pattern", &pattern.text);
        row.number("matches", tally.matches);
        row.number("records", tally.records);
        (0..)
            .zip(&tally.by_mismatches)
            .for_each(|(level, &matches)| row.number(&format!("mismatches{level}"), matches));
        row.end();
    }
}
