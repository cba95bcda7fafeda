//! The output formats.

use super::primers::Pair;
use super::sink::{Amplicon, ProductSink};
use crate::error::{Error, Result};
use crate::locate::sites::Row;
use crate::output::text::put;
use crate::pipeline::TextSink;
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Format {
    /// A table with a header
    #[default]
    Tsv,
    /// BED6, with starts from 0 and the mismatches of both primers as the score
    Bed,
    /// Each product's sequence, from its forward primer on
    Fasta,
    /// A JSON object a line
    Jsonl,
}

/// What gets a row. A stored format.
#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum RowKind {
    Product,
    Pair,
    PairInRecord,
}

/// A stored format.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Printer {
    pub format: Format,
    pub rows: RowKind,
    pub trims_primers: bool,
}

impl Printer {
    pub fn check(self) -> Result<()> {
        if self.rows != RowKind::Product && matches!(self.format, Format::Bed | Format::Fasta) {
            return Err(Error::Usage("BED and FASTA have no place for --count; use --outfmt tsv or jsonl".into()));
        }
        Ok(())
    }

    fn row(self, out: &mut Vec<u8>) -> Row<'_> {
        Row::new(out, self.format == Format::Jsonl)
    }
}

impl TextSink for Printer {}

impl ProductSink for Printer {
    fn head(&self) -> Vec<u8> {
        Vec::from(match self.rows {
            _ if self.format != Format::Tsv => "",
            RowKind::Product => {
                "seqID\tpairName\tstrand\tstart\tend\tlength\tforwardMismatches\treverseMismatches\tprimers\n"
            }
            RowKind::Pair => "pairName\tforward\treverse\tproducts\trecords\n",
            RowKind::PairInRecord => "seqID\tpairName\tproducts\n",
        })
    }

    fn product(&self, out: &mut Vec<u8>, product: &Amplicon) {
        let (strand, [forward, reverse]) =
            (if product.is_minus() { "-" } else { "+" }, product.mismatches().map(u64::from));
        if self.format == Format::Fasta {
            out.extend([b">", product.record_id].concat());
            put!(out, ":{}-{}({strand}) ", product.start + 1, product.end());
            out.extend([product.pair.name, b" ", product.primers().as_bytes(), b"\n"].concat());
            product.push_letters(out);
            return out.push(b'\n');
        }
        let mut row = self.row(out);
        row.text("seqID", product.record_id);
        if self.format == Format::Bed {
            row.number("start", product.start);
            row.number("end", product.end());
            row.text("name", product.pair.name);
            row.number("score", forward + reverse);
            row.text("strand", strand.as_bytes());
            return row.end();
        }
        row.text("pairName", product.pair.name);
        row.text("strand", strand.as_bytes());
        row.number("start", product.start + 1);
        row.number("end", product.end());
        row.number("length", product.letters.len() as u64);
        row.number("forwardMismatches", forward);
        row.number("reverseMismatches", reverse);
        row.text("primers", product.primers().as_bytes());
        row.end();
    }

    fn count(&self, out: &mut Vec<u8>, pair: &Pair, products: u64, records: u64) {
        let mut row = self.row(out);
        row.text("pairName", pair.name);
        row.text("forward", pair.forward);
        row.text("reverse", pair.reverse);
        row.number("products", products);
        row.number("records", records);
        row.end();
    }

    fn count_in_record(&self, out: &mut Vec<u8>, record_id: &[u8], pair: &Pair, products: u64) {
        let mut row = self.row(out);
        row.text("seqID", record_id);
        row.text("pairName", pair.name);
        row.number("products", products);
        row.end();
    }
}
