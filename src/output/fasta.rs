//! Each alignment as two FASTA records with `-` for gaps.

use super::hit::{Context, Hit, Record, letter};
use super::sink::{HitSink, Needs};
use super::text::put;
use crate::pipeline::TextSink;
use std::ops::Range;

pub struct Fasta;

impl TextSink for Fasta {}

impl HitSink for Fasta {
    fn needs(&self) -> Needs {
        Needs { alignment: true, raw_score: true, ..Needs::default() }
    }

    fn hit(&self, context: &Context, out: &mut Vec<u8>, hit: &Hit) {
        let mut record = |record: &Record, range: &Range<usize>, codes: &mut dyn Iterator<Item = Option<u8>>| {
            let (first, last) = record.positions(range);
            out.push(b'>');
            out.extend_from_slice(&record.id());
            put!(out, " {first}-{last} score={}\n", context.scheme.points(hit.score));
            out.extend(codes.map(letter).chain([b'\n']));
        };
        record(&hit.query, &hit.path().query, &mut hit.columns().map(|column| column.0));
        record(&hit.subject, &hit.path().subject, &mut hit.columns().map(|column| column.1));
    }
}
