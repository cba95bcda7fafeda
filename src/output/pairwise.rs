//! Alignments for people to read, laid out like BLAST's format 0.

use super::hit::{Context, Hit, Record, letter};
use super::number;
use super::sink::{HitSink, Needs};
use super::text::{self, put};
use crate::bio::alphabet::SequenceType;
use crate::pipeline::TextSink;

const LINE: usize = 60;

pub struct Pairwise;

impl TextSink for Pairwise {}

impl HitSink for Pairwise {
    fn needs(&self) -> Needs {
        Needs { alignment: true, statistics: true, raw_score: true, references: false }
    }

    fn head(&self, context: &Context, out: &mut Vec<u8>) {
        let scoring = &context.scheme.scoring;
        put!(out, "seqsweep {}\n\nDatabase:", env!("CARGO_PKG_VERSION"));
        context.push_database(out);
        put!(out, "\nMatrix: ");
        text::push_field(out, context.scheme.name.as_bytes());
        put!(out, "\nGap Penalties: Existence: {}, Extension: {}\n\n", scoring.gap_open, scoring.gap_extend);
    }

    fn query(&self, _: &Context, out: &mut Vec<u8>, query: &Record, hits: u64) {
        put!(out, "\nQuery= ");
        text::push_field(out, &text::title(query.title, query.index));
        put!(out, "\n\nLength={}\n\n", query.len);
        if hits == 0 {
            put!(out, "***** No hits found *****\n\n");
        }
    }

    fn hit(&self, context: &Context, out: &mut Vec<u8>, hit: &Hit) {
        scores(context, out, hit);
        lines(context, out, hit);
    }
}

fn scores(context: &Context, out: &mut Vec<u8>, hit: &Hit) {
    let (is_dna, counts) = (context.sequence_type == SequenceType::Dna, context.counts(hit));
    out.push(b'>');
    text::push_field(out, &text::title(hit.subject.title, hit.subject.index));
    put!(out, "\nLength={}\n\n Score = ", hit.subject.len);
    match hit.bits.zip(hit.evalue) {
        Some((bits, evalue)) => {
            number::bits(out, bits);
            put!(out, " bits ({}),  Expect = ", hit.score);
            number::evalue(out, evalue, 0);
        }
        None => put!(out, "NA bits ({}),  Expect = NA", context.scheme.points(hit.score)),
    }
    let share = |part| format!("{part}/{} ({}%)", counts.columns, number::whole_percent(part, counts.columns));
    put!(out, "\n Identities = {}", share(counts.identical));
    if !is_dna {
        put!(out, ", Positives = {}", share(counts.positive));
    }
    put!(out, ", Gaps = {}\n", share(counts.gap_columns));
    let frames = [&hit.query, &hit.subject].map(|record| context.frame_number(record));
    let shown: Vec<_> = frames.iter().filter(|&&frame| frame != 0).map(|frame| format!("{frame:+}")).collect();
    if is_dna {
        put!(out, " Strand=Plus/{}\n", if hit.subject.frame.reverse { "Minus" } else { "Plus" });
    } else if !shown.is_empty() {
        put!(out, " Frame = {}\n", shown.join("/"));
    }
    out.push(b'\n');
}

fn lines(context: &Context, out: &mut Vec<u8>, hit: &Hit) {
    let mut midline = context.midline(hit);
    let path = hit.path();
    let last = |record: &Record, range| record.frame.forward(range, record.len as usize).end;
    let width = last(&hit.query, &path.query).max(last(&hit.subject, &path.subject)).to_string().len();
    let sequence_line = |out: &mut Vec<u8>, label: &str, record: &Record, done: &mut usize, codes: Vec<Option<u8>>| {
        let before = std::mem::replace(done, *done + codes.iter().flatten().count());
        // A line of gaps alone shows the last position before it.
        let last = record.positions(&(done.saturating_sub(1)..*done)).1;
        let first = if before == *done { last } else { record.positions(&(before..*done)).0 };
        put!(out, "{label}  {first:<width$}  ");
        out.extend(codes.into_iter().map(letter));
        put!(out, "  {last}\n");
    };
    let (mut query_done, mut subject_done) = (path.query.start, path.subject.start);
    for line in hit.columns().collect::<Vec<_>>().chunks(LINE) {
        sequence_line(out, "Query", &hit.query, &mut query_done, line.iter().map(|column| column.0).collect());
        put!(out, "       {:width$}  ", "");
        out.extend(midline.by_ref().take(line.len()));
        out.push(b'\n');
        sequence_line(out, "Sbjct", &hit.subject, &mut subject_done, line.iter().map(|column| column.1).collect());
        out.push(b'\n');
    }
    out.push(b'\n');
}
