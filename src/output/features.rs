//! Hits as features of their subjects, for genome browsers and bedtools: BED and GFF3.

use super::hit::{Context, Hit, Record};
use super::number;
use super::sink::{HitSink, Needs};
use super::text::put;
use crate::bio::alphabet::SequenceType;
use crate::pipeline::TextSink;
use std::ops::Range;

pub struct Bed;
pub struct Gff;

impl TextSink for Bed {}
impl TextSink for Gff {}

/// On the forward strand, from 0.
fn place(record: &Record, aligned: &Range<usize>) -> Range<usize> {
    record.frame.forward(aligned, record.len as usize)
}

/// The subject's strand that reads like the query's forward one.
fn strand(context: &Context, hit: &Hit) -> char {
    match context.frame_number(&hit.subject) {
        0 => '.',
        _ if hit.subject.frame.reverse == hit.query.frame.reverse => '+',
        _ => '-',
    }
}

impl HitSink for Bed {
    fn needs(&self) -> Needs {
        Needs { alignment: true, raw_score: true, ..Needs::default() }
    }

    fn hit(&self, context: &Context, out: &mut Vec<u8>, hit: &Hit) {
        /// BED allows no more.
        const HIGHEST_SCORE: f64 = 1000.0;
        let Range { start, end } = place(&hit.subject, &hit.path().subject);
        if start < end {
            out.extend_from_slice(&hit.subject.id());
            put!(out, "\t{start}\t{end}\t");
            out.extend_from_slice(&hit.query.id());
            let score = hit.bits.unwrap_or(context.scheme.points(hit.score)).clamp(0.0, HIGHEST_SCORE);
            put!(out, "\t{}\t{}\n", score.round(), strand(context, hit));
        }
    }
}

impl HitSink for Gff {
    fn needs(&self) -> Needs {
        Needs { alignment: true, statistics: true, raw_score: true, references: false }
    }

    fn head(&self, _: &Context, out: &mut Vec<u8>) {
        put!(out, "##gff-version 3\n");
    }

    fn hit(&self, context: &Context, out: &mut Vec<u8>, hit: &Hit) {
        let (path, counts) = (hit.path(), context.counts(hit));
        let (query, subject) = (place(&hit.query, &path.query), place(&hit.subject, &path.subject));
        if query.is_empty() || subject.is_empty() {
            return;
        }
        let kind = match (context.sequence_type, context.translated) {
            (SequenceType::Dna, _) => "nucleotide_match",
            (_, [false, _]) => "protein_match",
            (_, [true, _]) => "translated_nucleotide_match",
        };
        push_escaped(out, &hit.subject.id());
        put!(out, "\tseqsweep\t{kind}\t{}\t{}\t", subject.start + 1, subject.end);
        match hit.evalue {
            Some(evalue) => number::evalue(out, evalue, 2),
            None => out.push(b'.'),
        }
        put!(out, "\t{}\t.\tName=", strand(context, hit));
        push_escaped(out, &hit.query.id());
        put!(out, ";Target=");
        push_escaped(out, &hit.query.id());
        put!(out, " {} {};pident=", query.start + 1, query.end);
        number::fixed(out, number::percent(counts.identical, counts.columns), 3);
        put!(out, ";raw_score={}", context.scheme.points(hit.score));
        if let Some(bits) = hit.bits {
            put!(out, ";bitscore=");
            number::bits(out, bits);
        }
        out.push(b'\n');
    }
}

/// What GFF3 allows in the name of a sequence is safe in an attribute too.
fn push_escaped(out: &mut Vec<u8>, text: &[u8]) {
    for &byte in text {
        if byte.is_ascii_alphanumeric() || b".:^*$@!+_?-|".contains(&byte) {
            out.push(byte)
        } else {
            put!(out, "%{byte:02X}")
        }
    }
}
