//! Alignments for people to read, laid out like BLAST's format 0.

use super::table::letter;
use super::text::{self, put};
use super::{Hit, Printer, Record, number};
use crate::bio::alphabet::SequenceType;

const LINE: usize = 60;

pub fn head(printer: &Printer, out: &mut Vec<u8>) {
    let scoring = &printer.scheme.scoring;
    put!(out, "seqsweep {}\n\nDatabase:", env!("CARGO_PKG_VERSION"));
    printer.push_database(out);
    put!(out, "\nMatrix: ");
    text::push_field(out, printer.scheme.name.as_bytes());
    put!(out, "\nGap Penalties: Existence: {}, Extension: {}\n\n", scoring.gap_open, scoring.gap_extend);
}

pub fn query_head(out: &mut Vec<u8>, query: &Record, hits: u64) {
    put!(out, "\nQuery= ");
    text::push_field(out, &text::title(query.title, query.index));
    put!(out, "\n\nLength={}\n\n", query.len);
    if hits == 0 {
        put!(out, "***** No hits found *****\n\n");
    }
}

pub fn hit(printer: &Printer, out: &mut Vec<u8>, hit: &Hit) {
    let (is_dna, counts) = (printer.sequence_type == SequenceType::Dna, printer.counts(hit));
    out.push(b'>');
    text::push_field(out, &text::title(hit.subject.title, hit.subject.index));
    put!(out, "\nLength={}\n\n Score = ", hit.subject.len);
    match hit.bits.zip(hit.evalue) {
        Some((bits, evalue)) => {
            number::bits(out, bits);
            put!(out, " bits ({}),  Expect = ", hit.score);
            number::evalue(out, evalue, 0);
        }
        None => put!(out, "NA bits ({}),  Expect = NA", hit.score),
    }
    let share = |part| format!("{part}/{} ({}%)", counts.columns, number::whole_percent(part, counts.columns));
    put!(out, "\n Identities = {}", share(counts.identical));
    if !is_dna {
        put!(out, ", Positives = {}", share(counts.positive));
    }
    put!(out, ", Gaps = {}\n{}\n", share(counts.gap_columns), if is_dna { " Strand=Plus/Plus\n" } else { "" });

    let matrix = &printer.scheme.scoring.matrix;
    let middle = |&(a, b): &(Option<u8>, Option<u8>)| match a.zip(b) {
        Some((a, b)) if matrix.identical(a, b) => {
            if is_dna {
                b'|'
            } else {
                letter(Some(a))
            }
        }
        Some((a, b)) if !is_dna && matrix.score(a, b) > 0 => b'+',
        _ => b' ',
    };
    let path = hit.path();
    let width = path.query.end.max(path.subject.end).to_string().len();
    let sequence_line = |out: &mut Vec<u8>, label: &str, done: &mut usize, codes: Vec<Option<u8>>| {
        let before = std::mem::replace(done, *done + codes.iter().flatten().count());
        put!(out, "{label}  {:<width$}  ", (before + 1).min(*done));
        out.extend(codes.into_iter().map(letter));
        put!(out, "  {done}\n");
    };
    let (mut query_done, mut subject_done) = (path.query.start, path.subject.start);
    for line in hit.columns().collect::<Vec<_>>().chunks(LINE) {
        sequence_line(out, "Query", &mut query_done, line.iter().map(|column| column.0).collect());
        put!(out, "       {:width$}  ", "");
        out.extend(line.iter().map(middle).chain([b'\n']));
        sequence_line(out, "Sbjct", &mut subject_done, line.iter().map(|column| column.1).collect());
        out.push(b'\n');
    }
    out.push(b'\n');
}
