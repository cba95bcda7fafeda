//! Each alignment as two FASTA records with `-` for gaps.

use super::table::letter;
use super::text::put;
use super::{Hit, Record};
use std::ops::Range;

pub fn hit(out: &mut Vec<u8>, hit: &Hit) {
    let mut record = |record: &Record, range: &Range<usize>, codes: &mut dyn Iterator<Item = Option<u8>>| {
        let (first, last) = record.positions(range);
        out.push(b'>');
        out.extend_from_slice(&record.id());
        put!(out, " {first}-{last} score={}\n", hit.score);
        out.extend(codes.map(letter).chain([b'\n']));
    };
    record(&hit.query, &hit.path().query, &mut hit.columns().map(|column| column.0));
    record(&hit.subject, &hit.path().subject, &mut hit.columns().map(|column| column.1));
}
