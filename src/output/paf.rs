//! PAF, the format of minimap2 and of the tools that draw and chain its alignments.

use super::hit::{Context, Hit, Record};
use super::number;
use super::sink::{HitSink, Needs};
use super::text::put;
use crate::pipeline::TextSink;
use std::ops::Range;

pub struct Paf;

impl TextSink for Paf {}

impl HitSink for Paf {
    fn needs(&self) -> Needs {
        Needs { alignment: true, raw_score: true, ..Needs::default() }
    }

    fn hit(&self, context: &Context, out: &mut Vec<u8>, hit: &Hit) {
        let (path, counts) = (hit.path(), context.counts(hit));
        let place = |out: &mut Vec<u8>, record: &Record, aligned: &Range<usize>| {
            let Range { start, end } = record.frame.forward(aligned, record.len as usize);
            out.extend_from_slice(&record.id());
            put!(out, "\t{}\t{start}\t{end}\t", record.len);
        };
        place(out, &hit.query, &path.query);
        put!(out, "{}\t", if hit.query.frame.reverse == hit.subject.frame.reverse { '+' } else { '-' });
        place(out, &hit.subject, &path.subject);
        // Translated alignments count in bases, as their positions do.
        let unit = hit.query.frame.unit().max(hit.subject.frame.unit());
        let (identical, columns) = (counts.identical * unit, counts.columns * unit);
        put!(
            out,
            "{identical}\t{columns}\t255\tNM:i:{}\tAS:i:{}",
            counts.columns - counts.identical,
            context.scheme.points(hit.score).floor()
        );
        if unit == 1 && !path.ops.is_empty() {
            // The CIGAR runs along the subject's forward strand.
            let last = path.ops.len() - 1;
            out.extend_from_slice(b"\tcg:Z:");
            for run in (0..=last).map(|place| path.ops[if hit.subject.frame.reverse { last - place } else { place }]) {
                number::integer(out, run.len);
                out.push(run.op.letter());
            }
        }
        out.push(b'\n');
    }
}
