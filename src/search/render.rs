//! The text of one hit: its alignment, turned to face as its format wants.

use super::hit::Hit;
use super::program::Probe;
use super::report::Report;
use crate::bio::alphabet::SequenceType;
use crate::bio::nucleotide::{Reading, reverse_complement};
use crate::error::{Error, Result};
use crate::input::Sequence;
use crate::output::{self, Format, Record, sam};
use crate::pairwise::{Alignment, Ends, Pair};
use std::ops::Range;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

/// A query while its hits are printed.
pub struct Shown<'a> {
    pub query: &'a Sequence,
    /// Each with its stretches of low complexity, once they have been needed.
    pub probes: Vec<(Probe<'a>, OnceLock<Vec<Range<usize>>>)>,
    /// Counts the hits that lie mostly in those.
    pub in_repeats: &'a AtomicU64,
}

impl Report<'_> {
    pub(super) fn query_record<'b>(&'b self, query: &'b Sequence) -> Record<'b> {
        let Sequence { index, file, title, residues } = query;
        let (file, len) = (&self.query_paths[*file as usize], residues.len() as u64);
        Record { title, index: *index, file, len, residues, offset: 0, reading: Reading::default() }
    }

    /// `traced` is the alignment, if the GPU has found it already.
    pub(super) fn render_hit(
        &self,
        shown: &Shown,
        hit: &Hit,
        is_first: bool,
        traced: Option<Alignment>,
    ) -> Result<Vec<u8>> {
        let ([query_reading, reading], subject) = (hit.readings(), &*hit.subject);
        let damaged = || Error::Check(format!("a stored hit in record {} does not fit its query", subject.index + 1));
        let (probe, repeats) =
            shown.probes.iter().find(|(probe, _)| probe.reading == query_reading).ok_or_else(damaged)?;
        let mut alignment = match hit.alignment() {
            None if self.search.format.needs_alignment() => Some(self.trace(probe, hit, traced)?),
            known => known.cloned(),
        };
        let fits = |path: &Alignment| {
            path.query.end <= probe.residues.len() && path.subject.end <= reading.residues(hit.subject_len as usize)
        };
        if !alignment.as_ref().is_none_or(fits) {
            return Err(damaged());
        }
        if let Some(Alignment { query: aligned, .. }) = alignment.as_ref().filter(|_| self.search.suggests_mask()) {
            let repeats = repeats.get_or_init(|| self.search.program.low_complexity(&probe.residues));
            let near = &repeats[repeats.partition_point(|repeat| repeat.end <= aligned.start)..];
            let shared = near.iter().map(|repeat| (repeat.start.max(aligned.start)..repeat.end.min(aligned.end)).len());
            let covered: usize = shared.take_while(|&len| len > 0).sum();
            shown.in_repeats.fetch_add(u64::from(2 * covered > aligned.len()), Relaxed);
        }

        let mut query = Record { residues: &probe.residues, reading: query_reading, ..self.query_record(shown.query) };
        let mut subject = Record {
            title: &subject.title,
            index: subject.index,
            file: &self.printer.database[subject.file as usize],
            len: hit.subject_len,
            residues: &subject.residues,
            offset: subject.offset as usize,
            reading,
        };
        // The query's other strand was aligned, but outside SAM it is the subject that is shown reversed.
        let other_strand;
        if query_reading.reverse && self.printer.sequence_type == SequenceType::Dna && self.search.format != Format::Sam
        {
            let (query_len, len) = (query.len as usize, subject.len as usize);
            other_strand = reverse_complement(subject.residues);
            let offset = len.checked_sub(subject.offset + other_strand.len()).ok_or_else(damaged)?;
            subject = Record { residues: &other_strand, offset, reading: query_reading, ..subject };
            query = self.query_record(shown.query);
            if let Some(path) = &mut alignment {
                (path.query, path.subject) =
                    (query_reading.forward(&path.query, query_len), query_reading.forward(&path.subject, len));
                path.ops.reverse();
            }
        }

        let brief = hit.brief();
        let bits = self.search.scheme.statistics.map(|statistics| statistics.bits(brief.points()));
        let (evalue, alignment) = (self.evalue(shown.query, brief.points(), hit.subject_len), alignment.as_ref());
        let (row, mut text) = (output::Hit { query, subject, score: hit.score, evalue, bits, alignment }, Vec::new());
        match self.search.format {
            Format::Sam => sam::row(&self.printer, &mut text, &row, is_first),
            _ => self.printer.hit(&mut text, &row),
        }
        Ok(text)
    }

    fn trace(&self, probe: &Probe, hit: &Hit, traced: Option<Alignment>) -> Result<Alignment> {
        let (scoring, subject) = (&self.search.scheme.scoring, &*hit.subject);
        let (simd, stop) = (self.run.settings.simd, Some(&self.run.stop));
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
