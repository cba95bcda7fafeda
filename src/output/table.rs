//! One line a hit: BLAST's formats 6 and 7, and JSON Lines.

use super::column::Column;
use super::text::{self, put};
use super::{Hit, Printer, Record, number};
use crate::bio::alphabet::decode;
use crate::pairwise::Counts;
use std::cell::LazyCell;

/// What a field holds, which decides how JSON shows it.
enum Kind {
    Number,
    Text,
    Missing,
}

pub fn comments(printer: &Printer, out: &mut Vec<u8>, columns: &[Column], query: &Record, hits: u64) {
    put!(out, "# seqsweep {}\n# Query: ", env!("CARGO_PKG_VERSION"));
    text::push_field(out, &text::title(query.title, query.index));
    put!(out, "\n# Database:");
    printer.push_database(out);
    if hits > 0 {
        put!(out, "\n# Fields: {}", columns.iter().map(|column| column.description()).collect::<Vec<_>>().join(", "));
    }
    put!(out, "\n# {hits} hits found\n");
}

pub fn row(printer: &Printer, out: &mut Vec<u8>, columns: &[Column], hit: &Hit) {
    let counts = LazyCell::new(|| printer.counts(hit));
    for &column in columns {
        if let Kind::Missing = field(printer, out, column, hit, &counts) {
            out.extend_from_slice(b"NA");
        }
        out.push(b'\t');
    }
    out.pop();
    out.push(b'\n');
}

pub fn json_row(printer: &Printer, out: &mut Vec<u8>, columns: &[Column], hit: &Hit) {
    let (counts, mut value) = (LazyCell::new(|| printer.counts(hit)), Vec::new());
    for (at, &column) in columns.iter().enumerate().filter(|(at, column)| !columns[..*at].contains(column)) {
        put!(out, "{}\"{}\":", if at == 0 { '{' } else { ',' }, column.name());
        value.clear();
        match field(printer, &mut value, column, hit, &counts) {
            Kind::Number => out.extend_from_slice(&value),
            Kind::Text => text::push_json(out, &value),
            Kind::Missing => out.extend_from_slice(b"null"),
        }
    }
    out.extend_from_slice(b"}\n");
}

fn field(
    printer: &Printer,
    out: &mut Vec<u8>,
    column: Column,
    hit: &Hit,
    counts: &LazyCell<Counts, impl FnOnce() -> Counts>,
) -> Kind {
    use Column::*;
    let Hit { query, subject, .. } = hit;
    match column {
        PercentIdentical => number::fixed(out, number::percent(counts.identical, counts.columns), 3),
        PercentPositive => number::fixed(out, number::percent(counts.positive, counts.columns), 2),
        Length => number::integer(out, counts.columns),
        Mismatches => number::integer(out, counts.mismatched),
        GapOpens => number::integer(out, counts.gap_opens),
        Identical => number::integer(out, counts.identical),
        Positive => number::integer(out, counts.positive),
        Gaps => number::integer(out, counts.gap_columns),
        QueryStart => number::integer(out, query.positions(&hit.path().query).0),
        QueryEnd => number::integer(out, query.positions(&hit.path().query).1),
        SubjectStart => number::integer(out, subject.positions(&hit.path().subject).0),
        SubjectEnd => number::integer(out, subject.positions(&hit.path().subject).1),
        QueryCover => number::integer(out, query.percent_covered(&hit.path().query)),
        SubjectCover => number::integer(out, subject.percent_covered(&hit.path().subject)),
        Score => number::integer(out, hit.score),
        QueryLength => number::integer(out, query.len),
        SubjectLength => number::integer(out, subject.len),
        QueryFrame => number::integer(out, printer.frame(query)),
        SubjectFrame => number::integer(out, printer.frame(subject)),
        QueryIndex => number::integer(out, query.index),
        SubjectIndex => number::integer(out, subject.index),
        Evalue => match hit.evalue {
            Some(evalue) => number::evalue(out, evalue, 2),
            None => return Kind::Missing,
        },
        BitScore => match hit.bits {
            Some(bits) => number::bits(out, bits),
            None => return Kind::Missing,
        },
        _ => {
            text_field(printer, out, column, hit);
            return Kind::Text;
        }
    }
    Kind::Number
}

fn text_field(printer: &Printer, out: &mut Vec<u8>, column: Column, hit: &Hit) {
    use Column::*;
    let Hit { query, subject, .. } = hit;
    match column {
        QueryId | QueryAccession | QueryVersion => out.extend_from_slice(&query.id()),
        SubjectId | SubjectAccession | SubjectVersion => out.extend_from_slice(&subject.id()),
        QueryTitle => text::push_field(out, &text::title(query.title, query.index)),
        SubjectTitle => text::push_field(out, &text::title(subject.title, subject.index)),
        QueryFile => text::push_field(out, query.file.as_os_str().as_encoded_bytes()),
        SubjectFile => text::push_field(out, subject.file.as_os_str().as_encoded_bytes()),
        SubjectStrand => out.extend(["minus", "N/A", "plus"][(printer.frame(subject).signum() + 1) as usize].bytes()),
        // An empty field would be lost on readers that split at any blanks.
        _ if hit.path().ops.is_empty() => out.push(b'*'),
        QueryLetters => out.extend(hit.columns().map(|(code, _)| letter(code))),
        SubjectLetters => out.extend(hit.columns().map(|(_, code)| letter(code))),
        Cigar => hit.push_cigar(out),
        Btop => push_btop(printer, out, hit),
        _ => unreachable!("{column:?} is a number"),
    }
}

pub fn letter(code: Option<u8>) -> u8 {
    code.map_or(b'-', decode)
}

/// BLAST's traceback operations: the length of each identical stretch, and both letters of every other column.
fn push_btop(printer: &Printer, out: &mut Vec<u8>, hit: &Hit) {
    let mut identical = 0u32;
    for (a, b) in hit.columns() {
        if a.zip(b).is_some_and(|(a, b)| printer.scheme.scoring.matrix.identical(a, b)) {
            identical += 1;
            continue;
        }
        if identical > 0 {
            number::integer(out, std::mem::take(&mut identical));
        }
        out.extend([letter(a), letter(b)]);
    }
    if identical > 0 {
        number::integer(out, identical);
    }
}
