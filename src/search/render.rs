//! Makes a stored hit a row: traces it, and turns it to face as its sink wants.

use super::hit::Hit;
use super::plan::Search;
use super::program::{Probe, Reader, unmasked};
use crate::bio::alphabet::SequenceType;
use crate::bio::nucleotide::{ReadingFrame, reverse_complement};
use crate::bio::statistics::Space;
use crate::error::{Error, Result};
use crate::input::Sequence;
use crate::output::{self, Context, Record};
use crate::pairwise::{Alignment, Ends, Pair};
use crate::pipeline::{Run, Totals};
use std::borrow::Cow;
use std::ops::Range;
use std::path::PathBuf;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

/// A query while its hits are printed.
pub struct Shown<'a> {
    pub query: &'a Sequence,
    letters: OnceLock<Cow<'a, [u8]>>,
    probes: OnceLock<Vec<(Probe<'a>, Repeats)>>,
    /// Counts the hits that lie mostly in repeats.
    pub in_repeats: AtomicU64,
}

/// A probe's stretches of low complexity, once they have been needed.
type Repeats = OnceLock<Vec<Range<usize>>>;

impl<'a> Shown<'a> {
    /// Costs next to nothing. The threads that render a query's lines do the work.
    pub fn new(query: &'a Sequence) -> Self {
        Self { query, letters: OnceLock::new(), probes: OnceLock::new(), in_repeats: AtomicU64::new(0) }
    }

    /// None of them masked.
    pub fn letters(&self) -> &[u8] {
        self.letters.get_or_init(|| unmasked(&self.query.residues))
    }

    fn probe(&self, frame: ReadingFrame, reader: &Reader) -> Option<&(Probe<'a>, Repeats)> {
        let all = || reader.probes(&self.query.residues).into_iter().map(|probe| (probe, Repeats::new())).collect();
        self.probes.get_or_init(all).iter().find(|(probe, _)| probe.frame == frame)
    }
}

/// What a row owes to the query's other rows.
#[derive(Clone, Copy)]
pub struct Place {
    pub is_primary: bool,
    pub covered: Option<usize>,
}

pub struct Renderer<'a> {
    pub search: &'a Search,
    pub run: &'a Run,
    pub context: Context<'a>,
    query_paths: &'a [PathBuf],
    /// The database size that E-values are for.
    size: Totals,
}

impl<'a> Renderer<'a> {
    pub fn new(
        search: &'a Search,
        run: &'a Run,
        query_paths: &'a [PathBuf],
        database: &'a [PathBuf],
        totals: Totals,
    ) -> Self {
        let context = Context {
            scheme: &search.scheme,
            sequence_type: search.program.aligned_type(),
            translated: search.program.units().map(|unit| unit > 1),
            database,
        };
        let size = Totals { residues: search.options.dbsize.unwrap_or(totals.residues), ..totals };
        Self { search, run, context, query_paths, size }
    }

    pub fn evalue(&self, query: &Sequence, score: f64, subject_len: u64) -> Option<f64> {
        let [query_unit, unit] = self.search.program.units();
        let (query, subject) = (query.residues.len() as u64 / query_unit, (subject_len / unit).max(1));
        let space = Space { query, subject, letters: self.size.residues / unit, records: self.size.records };
        Some(self.search.scheme.statistics?.evalue(score, space))
    }

    pub fn query_record<'b>(&'b self, shown: &'b Shown) -> Record<'b> {
        let (Sequence { index, file, title, .. }, residues) = (shown.query, shown.letters());
        let (file, len) = (&self.query_paths[*file as usize], residues.len() as u64);
        Record { title, index: *index, file, len, residues, offset: 0, frame: ReadingFrame::default() }
    }

    /// `traced` is the alignment, if the GPU has found it already.
    pub fn with_row(
        &self,
        shown: &Shown,
        hit: &Hit,
        Place { is_primary, covered }: Place,
        traced: Option<Alignment>,
        take: &mut dyn FnMut(&output::Hit),
    ) -> Result<()> {
        let ([query_frame, frame], subject) = (hit.frames(), &*hit.subject);
        let damaged = || Error::Check(format!("a stored hit in record {} does not fit its query", subject.index + 1));
        let (probe, repeats) = shown.probe(query_frame, &self.search.reader).ok_or_else(damaged)?;
        let mut alignment = match hit.alignment() {
            None if self.search.needs.alignment => Some(self.trace(probe, hit, traced)?),
            known => known.cloned(),
        };
        let fits = |path: &Alignment| {
            path.query.end <= probe.residues.len() && path.subject.end <= frame.residues(hit.subject_len as usize)
        };
        if !alignment.as_ref().is_none_or(fits) {
            return Err(damaged());
        }
        if let Some(Alignment { query: aligned, .. }) = alignment.as_ref().filter(|_| self.search.suggests_mask()) {
            let repeats = repeats.get_or_init(|| self.search.program.low_complexity(&probe.residues));
            let near = &repeats[repeats.partition_point(|repeat| repeat.end <= aligned.start)..];
            let shared = near.iter().map(|repeat| (repeat.start.max(aligned.start)..repeat.end.min(aligned.end)).len());
            let covered: usize = shared.take_while(|&len| len > 0).sum();
            if 2 * covered > aligned.len() {
                shown.in_repeats.fetch_add(1, Relaxed);
            }
        }

        let mut query = Record { residues: probe.letters(), frame: query_frame, ..self.query_record(shown) };
        let mut subject = Record {
            title: &subject.title,
            index: subject.index,
            file: &self.context.database[subject.file as usize],
            len: hit.subject_len,
            residues: &subject.residues,
            offset: subject.offset as usize,
            frame,
        };
        // The query's other strand was aligned, but unless it is a reference it is the subject that is shown reversed.
        let other_strand;
        if query_frame.reverse && self.context.sequence_type == SequenceType::Dna && !self.search.needs.references {
            let (query_len, len) = (query.len as usize, subject.len as usize);
            other_strand = reverse_complement(subject.residues);
            let offset = len.checked_sub(subject.offset + other_strand.len()).ok_or_else(damaged)?;
            subject = Record { residues: &other_strand, offset, frame: query_frame, ..subject };
            query = self.query_record(shown);
            if let Some(path) = &mut alignment {
                (path.query, path.subject) =
                    (query_frame.forward(&path.query, query_len), query_frame.forward(&path.subject, len));
                path.ops.reverse();
            }
        }

        let brief = hit.brief();
        let bits = self.search.scheme.statistics.map(|statistics| statistics.bits(brief.points()));
        let (evalue, alignment) = (self.evalue(shown.query, brief.points(), hit.subject_len), alignment.as_ref());
        take(&output::Hit { query, subject, score: hit.score, evalue, bits, alignment, is_primary, covered });
        Ok(())
    }

    fn trace(&self, probe: &Probe, hit: &Hit, traced: Option<Alignment>) -> Result<Alignment> {
        let (scoring, subject) = (&self.search.scheme.scoring, &*hit.subject);
        let (simd, stop) = (self.run.engine.simd, Some(&self.run.stop));
        let pair = Pair { query: &probe.residues, subject: &subject.residues, scoring, ends: Ends::Local, simd, stop };
        let mut alignment = traced.map_or_else(|| pair.align(), Ok)?;
        // The traceback is a second, independent computation of the score, so faulty hardware shows here.
        if alignment.score != hit.score {
            let (swept, traced, record) = (hit.score, alignment.score, subject.index + 1);
            return Err(Error::Check(format!(
                "record {record} scored {swept} in the scan but {traced} when traced; run `seqsweep doctor`"
            )));
        }
        alignment.shift_subject(subject.offset as usize);
        Ok(alignment)
    }
}
