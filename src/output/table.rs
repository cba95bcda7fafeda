//! One line a hit: BLAST's formats 6 and 7, and JSON Lines.

use super::column::Column;
use super::hit::{Context, Hit, Record, letter};
use super::late_columns::{self, Row};
use super::letters::Stretch;
use super::number;
use super::sink::{HitSink, Needs, Sources};
use super::text::{self, put};
use crate::error::Result;
use crate::input::title::{Entry, Title};
use crate::pairwise::Counts;
use crate::pipeline::{SecondPass, TextSink};
use std::cell::LazyCell;

/// What a field holds, which decides how JSON shows it.
enum Kind {
    Number,
    Text,
    Missing,
    /// Left to the second pass.
    Late,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Style {
    Plain,
    /// With a first row of column names.
    Headed,
    Commented,
    Json,
}

pub struct Table {
    pub columns: Vec<Column>,
    pub style: Style,
}

impl Table {
    fn write_text(&self, out: &mut Vec<u8>, write: impl FnOnce(&mut Vec<u8>)) {
        let mut row = Row::default();
        write(&mut row.text);
        row.write(&self.columns, out);
    }
}

impl TextSink for Table {}

impl HitSink for Table {
    fn needs(&self) -> Needs {
        needs_of(&self.columns)
    }

    fn reads_subjects_again(&self) -> bool {
        self.columns.contains(&Column::SubjectWhole)
    }

    fn second_pass(&self, sources: &Sources) -> Result<Option<SecondPass>> {
        late_columns::second_pass(&self.columns, self.style == Style::Json, sources)
    }

    fn head(&self, _: &Context, out: &mut Vec<u8>) {
        if self.style == Style::Headed {
            let names: Vec<_> = self.columns.iter().map(|column| column.name()).collect();
            self.write_text(out, |out| put!(out, "{}\n", names.join("\t")));
        }
    }

    fn query(&self, context: &Context, out: &mut Vec<u8>, query: &Record, hits: u64) {
        if self.style == Style::Commented {
            self.write_text(out, |out| comments(context, out, &self.columns, query, hits));
        }
    }

    fn hit(&self, context: &Context, out: &mut Vec<u8>, hit: &Hit) {
        let write = if self.style == Style::Json { json_row } else { row };
        if !self.columns.iter().any(|column| column.is_late()) {
            return write(context, out, &mut Vec::new(), &self.columns, hit);
        }
        let subject = Some(Stretch { record: hit.subject.index, start: 0, end: hit.subject.len });
        let mut row = Row { subject, taxa: Title::of(hit.subject.title).taxa(), ..Row::default() };
        write(context, &mut row.text, &mut row.gaps, &self.columns, hit);
        row.write(&self.columns, out);
    }

    fn tail(&self, out: &mut Vec<u8>, queries: u64) {
        if self.style == Style::Commented {
            // Parsers know the end of this format by these very words.
            self.write_text(out, |out| put!(out, "# BLAST processed {queries} queries\n"));
        }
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
    let program = context.program();
    put!(out, "# {program} seqsweep-{}\n# Query: ", env!("CARGO_PKG_VERSION"));
    text::push_field(out, &text::title(query.title, query.index));
    put!(out, "\n# Database:");
    context.push_database(out);
    if hits > 0 {
        put!(out, "\n# Fields: {}", columns.iter().map(|column| column.description()).collect::<Vec<_>>().join(", "));
    }
    put!(out, "\n# {hits} hits found\n");
}

/// `gaps` gets the place in `out`, and among the columns, of each late one.
fn row(context: &Context, out: &mut Vec<u8>, gaps: &mut Vec<(usize, usize)>, columns: &[Column], hit: &Hit) {
    let counts = LazyCell::new(|| context.counts(hit));
    for (at, &column) in columns.iter().enumerate() {
        match field(context, out, column, hit, &counts) {
            Kind::Missing => out.extend_from_slice(b"NA"),
            Kind::Late => gaps.push((out.len(), at)),
            Kind::Number | Kind::Text => {}
        }
        out.push(b'\t');
    }
    out.pop();
    out.push(b'\n');
}

fn json_row(context: &Context, out: &mut Vec<u8>, gaps: &mut Vec<(usize, usize)>, columns: &[Column], hit: &Hit) {
    let (counts, mut value) = (LazyCell::new(|| context.counts(hit)), Vec::new());
    for (at, &column) in columns
        .iter()
        .enumerate()
        .filter(|(at, column)| columns[..*at].iter().all(|earlier| earlier.name() != column.name()))
    {
        put!(out, "{}\"{}\":", if at == 0 { '{' } else { ',' }, column.name());
        value.clear();
        match field(context, &mut value, column, hit, &counts) {
            Kind::Number => out.extend_from_slice(&value),
            Kind::Text => text::push_json(out, &value),
            Kind::Missing => out.extend_from_slice(b"null"),
            Kind::Late => gaps.push((out.len(), at)),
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
        Score if context.scheme.scale() == 1 => number::integer(out, hit.score),
        Score => put!(out, "{}", context.scheme.points(hit.score)),
        Taxon => number::integer(out, Title::of(subject.title).taxa().first().copied().unwrap_or(0)),
        _ if column.is_late() => return Kind::Late,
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
        StandardSubjectId | SubjectVersion => out.extend_from_slice(&subject.id()),
        SubjectId => text::push_field(out, &subject.long_id()),
        SubjectAccession => out.extend_from_slice(&subject.accession()),
        AllSubjectIds => {
            push_entries(
                out,
                subject,
                ";",
                |entry| if entry.long_id.is_empty() { entry.split().0 } else { entry.long_id },
            )
        }
        AllSubjectAccessions => push_entries(out, subject, ";", Entry::accession),
        AllSubjectTitles => push_entries(out, subject, "<>", title_of),
        SubjectTitle if subject.parsed().is_some() => {
            subject.parsed().into_iter().for_each(|entry| text::push_field(out, title_of(entry)))
        }
        Taxa => {
            let taxa: Vec<_> = Title::of(subject.title).taxa().iter().map(u32::to_string).collect();
            put!(out, "{}", if taxa.is_empty() { "0".into() } else { taxa.join(";") });
        }
        Frames => put!(out, "{}/{}", context.frame_number(query), context.frame_number(subject)),
        QueryStrand => out.push(if query.frame.reverse { b'-' } else { b'+' }),
        QueryTitle => text::push_field(out, &text::title(query.title, query.index)),
        SubjectTitle => text::push_field(out, &text::title(subject.title, subject.index)),
        QueryFile => text::push_field(out, query.file.as_os_str().as_encoded_bytes()),
        SubjectFile => text::push_field(out, subject.file.as_os_str().as_encoded_bytes()),
        SubjectStrand => {
            out.extend(["minus", "N/A", "plus"][(context.frame_number(subject).signum() + 1) as usize].bytes())
        }
        // An empty field would be lost on readers that split at any blanks.
        _ if hit.path().ops.is_empty() => out.push(b'*'),
        QueryLetters | QueryGapped => out.extend(hit.columns().map(|(code, _)| letter(code))),
        SubjectLetters | SubjectGapped => out.extend(hit.columns().map(|(_, code)| letter(code))),
        Midline => out.extend(context.midline(hit)),
        Cigar => hit.push_cigar(out),
        Btop => push_btop(context, out, hit),
        _ => unreachable!("{column:?} is a number"),
    }
}

/// BLAST leaves a parsed ID out of the title.
fn title_of(entry: Entry<'_>) -> &[u8] {
    match entry.split() {
        _ if entry.long_id.is_empty() => entry.text.trim_ascii(),
        (_, []) => b"N/A",
        (_, description) => description,
    }
}

fn push_entries<'a>(out: &mut Vec<u8>, record: &Record<'a>, separator: &str, part: impl Fn(Entry<'a>) -> &'a [u8]) {
    let parts: Vec<_> = record.entries().map(part).filter(|part| !part.is_empty()).collect();
    text::push_field(out, &if parts.is_empty() { record.id().into() } else { parts.join(separator.as_bytes()) });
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
