//! One line a hit: BLAST's formats 6 and 7, and JSON Lines.

use super::column::Column;
use super::hit::{Context, Hit, Record, letter};
use super::number;
use super::sink::{HitSink, Needs};
use super::text::{self, put};
use crate::bio::alphabet::SequenceType;
use crate::pairwise::Counts;
use crate::pipeline::TextSink;
use std::cell::LazyCell;

/// What a field holds, which decides how JSON shows it.
enum Kind {
    Number,
    Text,
    Missing,
}

pub struct Table {
    pub columns: Vec<Column>,
    pub has_comments: bool,
}

impl TextSink for Table {}

impl HitSink for Table {
    fn needs(&self) -> Needs {
        needs_of(&self.columns)
    }

    fn query(&self, context: &Context, out: &mut Vec<u8>, query: &Record, hits: u64) {
        if self.has_comments {
            comments(context, out, &self.columns, query, hits);
        }
    }

    fn hit(&self, context: &Context, out: &mut Vec<u8>, hit: &Hit) {
        row(context, out, &self.columns, hit);
    }

    fn tail(&self, out: &mut Vec<u8>, queries: u64) {
        if self.has_comments {
            // Parsers know the end of this format by these very words.
            put!(out, "# BLAST processed {queries} queries\n");
        }
    }
}

pub struct JsonLines {
    pub columns: Vec<Column>,
}

impl TextSink for JsonLines {}

impl HitSink for JsonLines {
    fn needs(&self) -> Needs {
        needs_of(&self.columns)
    }

    fn hit(&self, context: &Context, out: &mut Vec<u8>, hit: &Hit) {
        json_row(context, out, &self.columns, hit);
    }
}

fn needs_of(columns: &[Column]) -> Needs {
    Needs {
        alignment: columns.iter().any(|column| column.needs_alignment()),
        statistics: columns.contains(&Column::Evalue) || columns.contains(&Column::BitScore),
        raw_score: columns.contains(&Column::Score),
        references: false,
    }
}

fn comments(context: &Context, out: &mut Vec<u8>, columns: &[Column], query: &Record, hits: u64) {
    // Parsers tell the format, and how to read its positions, by this name.
    let program = match (context.sequence_type, context.translated) {
        (SequenceType::Dna, _) => "BLASTN",
        (_, [false, false]) => "BLASTP",
        (_, [true, false]) => "BLASTX",
        (_, [false, true]) => "TBLASTN",
        (_, [true, true]) => "TBLASTX",
    };
    put!(out, "# {program} seqsweep-{}\n# Query: ", env!("CARGO_PKG_VERSION"));
    text::push_field(out, &text::title(query.title, query.index));
    put!(out, "\n# Database:");
    context.push_database(out);
    if hits > 0 {
        put!(out, "\n# Fields: {}", columns.iter().map(|column| column.description()).collect::<Vec<_>>().join(", "));
    }
    put!(out, "\n# {hits} hits found\n");
}

fn row(context: &Context, out: &mut Vec<u8>, columns: &[Column], hit: &Hit) {
    let counts = LazyCell::new(|| context.counts(hit));
    for &column in columns {
        if let Kind::Missing = field(context, out, column, hit, &counts) {
            out.extend_from_slice(b"NA");
        }
        out.push(b'\t');
    }
    out.pop();
    out.push(b'\n');
}

fn json_row(context: &Context, out: &mut Vec<u8>, columns: &[Column], hit: &Hit) {
    let (counts, mut value) = (LazyCell::new(|| context.counts(hit)), Vec::new());
    for (at, &column) in columns.iter().enumerate().filter(|(at, column)| !columns[..*at].contains(column)) {
        put!(out, "{}\"{}\":", if at == 0 { '{' } else { ',' }, column.name());
        value.clear();
        match field(context, &mut value, column, hit, &counts) {
            Kind::Number => out.extend_from_slice(&value),
            Kind::Text => text::push_json(out, &value),
            Kind::Missing => out.extend_from_slice(b"null"),
        }
    }
    out.extend_from_slice(b"}\n");
}

fn field(
    context: &Context,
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
        QueryCoverBySubject => {
            let covered = hit.covered.unwrap_or(hit.path().query.len() * query.frame.unit());
            number::integer(out, number::whole_percent(covered, query.len as usize))
        }
        SubjectCover => number::integer(out, subject.percent_covered(&hit.path().subject)),
        Score => number::integer(out, hit.score),
        QueryLength => number::integer(out, query.len),
        SubjectLength => number::integer(out, subject.len),
        QueryFrame => number::integer(out, context.frame_number(query)),
        SubjectFrame => number::integer(out, context.frame_number(subject)),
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
            text_field(context, out, column, hit);
            return Kind::Text;
        }
    }
    Kind::Number
}

fn text_field(context: &Context, out: &mut Vec<u8>, column: Column, hit: &Hit) {
    use Column::*;
    let Hit { query, subject, .. } = hit;
    match column {
        QueryId | QueryAccession | QueryVersion => out.extend_from_slice(&query.id()),
        SubjectId | SubjectAccession | SubjectVersion => out.extend_from_slice(&subject.id()),
        QueryTitle => text::push_field(out, &text::title(query.title, query.index)),
        SubjectTitle => text::push_field(out, &text::title(subject.title, subject.index)),
        QueryFile => text::push_field(out, query.file.as_os_str().as_encoded_bytes()),
        SubjectFile => text::push_field(out, subject.file.as_os_str().as_encoded_bytes()),
        SubjectStrand => {
            out.extend(["minus", "N/A", "plus"][(context.frame_number(subject).signum() + 1) as usize].bytes())
        }
        // An empty field would be lost on readers that split at any blanks.
        _ if hit.path().ops.is_empty() => out.push(b'*'),
        QueryLetters => out.extend(hit.columns().map(|(code, _)| letter(code))),
        SubjectLetters => out.extend(hit.columns().map(|(_, code)| letter(code))),
        Cigar => hit.push_cigar(out),
        Btop => push_btop(context, out, hit),
        _ => unreachable!("{column:?} is a number"),
    }
}

/// BLAST's traceback operations: the length of each identical stretch, and both letters of every other column.
fn push_btop(context: &Context, out: &mut Vec<u8>, hit: &Hit) {
    let mut identical = 0u32;
    for (a, b) in hit.columns() {
        if a.zip(b).is_some_and(|(a, b)| context.scheme.scoring.matrix.identical(a, b)) {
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
