//! Turns the pieces that a query scored well against into hits: aligned, filtered, and ready to be corrected.

use super::corrector::Uncorrected;
use super::gpu::OwnPair;
use super::hit::{Detail, Hit, Subject};
use super::hsps;
use super::plan::Search;
use super::program::{Probe, Reader};
use crate::bio::alphabet::STOP;
use crate::bio::composition::{Correction, with_repeats_masked};
use crate::bio::nucleotide::ReadingFrame;
use crate::error::Result;
use crate::input::Sequence;
use crate::output::text;
use crate::pairwise::{Alignment, Ends, Pair};
use crate::pipeline::Run;
use std::borrow::Cow;
use std::ops::Range;
use std::sync::Arc;

/// Up to this length a protein's composition is that of all of it, so such records are never cut.
pub const LONGEST_CORRECTED_WHOLE: usize = 1 << 16;
/// Otherwise it is that of the aligned stretch and this many residues on either side, short of any stop codon.
pub const CONTEXT: usize = 200;
/// Higher scores would overflow when scaled, and no correction could make them doubtful.
const HIGHEST_CORRECTED: i32 = 1 << 24;

pub struct Examiner<'a> {
    search: &'a Search,
    reader: &'a Reader,
    correction: Option<Correction<'a>>,
    run: &'a Run,
}

/// One query and one record.
pub struct CandidatePair<'a> {
    pub query: &'a Sequence,
    pub probes: &'a [Probe<'a>],
    /// The pieces that reached the threshold, each with its score and with the probe's frame as its detail.
    pub pieces: &'a [Hit],
    pub subject_len: u64,
    /// No lower score can matter.
    pub least: i32,
}

/// An alignment before the filters, with the residues around it.
struct Found<'a> {
    probe: &'a Probe<'a>,
    hit: Hit,
    context: Vec<u8>,
    /// Where the alignment starts in the context.
    start: usize,
}

impl<'a> Examiner<'a> {
    pub fn new(search: &'a Search, run: &'a Run) -> Self {
        Self {
            search,
            reader: &search.reader,
            correction: search.corrects.then(|| Correction::new(&search.scheme.scoring)),
            run,
        }
    }

    pub fn examine<'b>(&self, candidate: &CandidatePair<'b>) -> Result<Vec<Uncorrected<'b>>> {
        let CandidatePair { query, subject_len, .. } = *candidate;
        let subject = &candidate.pieces[0].subject;
        if self.search.filters.no_self_hits
            && subject_len == query.residues.len() as u64
            && text::id(&subject.title, subject.index) == text::id(&query.title, query.index)
        {
            return Ok(Vec::new());
        }
        let mut found = Vec::new();
        for probe in candidate.probes {
            let pieces = candidate.pieces.iter().filter(|piece| piece.frames()[0] == probe.frame);
            if self.needs_no_alignment(candidate) {
                found.extend(pieces.take(1).map(|piece| Found {
                    probe,
                    hit: piece.clone(),
                    context: Vec::new(),
                    start: 0,
                }));
                continue;
            }
            for (offset, letters) in joined(pieces.map(|piece| &*piece.subject)) {
                for frame in self.reader.program.subject_frames() {
                    self.align(candidate, probe, (offset, &letters), frame, &mut found)?;
                }
            }
        }
        found.sort_by_key(|found| found.hit.rank());
        let passing = found.into_iter().take(self.search.max_hsps).filter(|found| self.passes(query, found));
        Ok(passing.map(|found| self.with_correction(candidate, found)).collect())
    }

    fn corrects_whole(&self, candidate: &CandidatePair) -> bool {
        let longer = candidate.query.residues.len().max(candidate.subject_len as usize);
        !self.reader.program.has_dna() && self.search.max_hsps == 1 && longer <= LONGEST_CORRECTED_WHOLE
    }

    /// Then the scan's score is the hit's, and tracing can wait until the hit is printed.
    fn needs_no_alignment(&self, candidate: &CandidatePair) -> bool {
        let Search { max_hsps, filters, options, corrects, .. } = self.search;
        (*max_hsps == 1 && !filters.need_alignment() && options.cull.is_none())
            && candidate.pieces.iter().all(|piece| piece.subject.residues.len() as u64 == candidate.subject_len)
            && !self.reader.program.translates_database()
            && (!corrects || self.corrects_whole(candidate))
    }

    fn pair<'b>(&'b self, query: &'b [u8], subject: &'b [u8]) -> Pair<'b> {
        let (simd, stop) = (self.run.engine.simd, Some(&self.run.stop));
        Pair { query, subject, scoring: &self.search.scheme.scoring, ends: Ends::Local, simd, stop }
    }

    fn align<'b>(
        &self,
        candidate: &CandidatePair,
        probe: &'b Probe,
        (offset, letters): (usize, &[u8]),
        frame: ReadingFrame,
        found: &mut Vec<Found<'b>>,
    ) -> Result<()> {
        let (subject_len, record) = (candidate.subject_len, &*candidate.pieces[0].subject);
        let (residues, offset) = self.reader.read(letters, offset, subject_len as usize, frame);
        let (pair, in_query) =
            (self.pair(&probe.residues, &residues), probe.residues.len() > frame.residues(subject_len as usize));
        for mut alignment in hsps::alignments(pair, in_query, candidate.least, self.search.max_hsps)? {
            let context = match &self.correction {
                None => 0..0,
                Some(_) if self.corrects_whole(candidate) => 0..residues.len(),
                Some(_) => around(&residues, &alignment.subject),
            };
            let (start, context) = (alignment.subject.start - context.start, residues[context].to_vec());
            let aligned = residues[alignment.subject.clone()].into();
            alignment.shift_subject(offset);
            let (title, offset) = (record.title.clone(), alignment.subject.start as u64);
            let subject = Arc::new(Subject { title, offset, residues: aligned, ..*record });
            let (score, query) =
                (alignment.score, probe.frame.forward(&alignment.query, candidate.query.residues.len()));
            let detail = Detail {
                alignment: Some(alignment),
                query: [query.start as u32, query.end as u32],
                ..Detail::plain(score, [probe.frame, frame])
            };
            found.push(Found {
                probe,
                hit: Hit { score, subject_len, subject, detail: Some(detail.into()) },
                context,
                start,
            });
        }
        Ok(())
    }

    fn passes(&self, query: &Sequence, Found { probe, hit, .. }: &Found) -> bool {
        let (Some(alignment), filters) = (hit.alignment(), &self.search.filters) else { return true };
        let counts = alignment.counts(
            &probe.residues[alignment.query.clone()],
            &hit.subject.residues,
            &self.search.scheme.scoring,
        );
        let reaches = |part: usize, whole: usize, percent: f64| 100.0 * part as f64 >= percent * whole as f64;
        let [query_unit, subject_unit] = hit.frames().map(ReadingFrame::unit);
        reaches(counts.identical, counts.columns, filters.identity)
            && reaches(alignment.query.len() * query_unit, query.residues.len(), filters.query_cover)
            && reaches(alignment.subject.len() * subject_unit, hit.subject_len as usize, filters.subject_cover)
    }

    /// One of several alignments is scored again within its own bounds, or it would get the score of the best.
    fn with_correction<'b>(
        &self,
        candidate: &CandidatePair,
        Found { probe, hit, context, start }: Found<'b>,
    ) -> Uncorrected<'b> {
        let Some(correction) = self.correction.as_ref().filter(|_| hit.score <= HIGHEST_CORRECTED) else {
            return (hit, None);
        };
        let context = if hit.alignment().is_some() { &context[..] } else { &hit.subject.residues };
        let (masked, whole_query) = (with_repeats_masked(context), 0..probe.residues.len());
        let (rows, query_context, columns) = match hit.alignment().filter(|_| !self.corrects_whole(candidate)) {
            None => (whole_query.clone(), whole_query, 0..masked.len()),
            Some(Alignment { query, subject, .. }) => {
                (query.clone(), around(&probe.residues, query), start..start + subject.len())
            }
        };
        let ratio = correction.ratio(&probe.residues[query_context], &masked);
        let pair = (ratio < 1.0 || masked != context).then(|| OwnPair {
            scoring: correction.scaled(ratio).for_positions(rows.clone()),
            query: &probe.residues[rows],
            subject: masked[columns].to_vec(),
        });
        (hit, pair)
    }
}

fn around(residues: &[u8], aligned: &Range<usize>) -> Range<usize> {
    let reach = |side: &mut dyn Iterator<Item = &u8>| side.take(CONTEXT).take_while(|&&code| code != STOP).count();
    let (before, after) = (&mut residues[..aligned.start].iter().rev(), &mut residues[aligned.end..].iter());
    aligned.start - reach(before)..aligned.end + reach(after)
}

/// Pieces that overlap, as one stretch with its offset. Every alignment that matters lies whole in some piece, so the
/// alignments of different stretches cannot touch.
fn joined<'a>(pieces: impl Iterator<Item = &'a Subject>) -> Vec<(usize, Cow<'a, [u8]>)> {
    let mut pieces: Vec<_> = pieces.map(|piece| (piece.offset as usize, &piece.residues[..])).collect();
    pieces.sort_unstable_by_key(|(offset, _)| *offset);
    let mut stretches: Vec<(usize, Cow<[u8]>)> = Vec::new();
    for (offset, letters) in pieces {
        match stretches.last_mut() {
            Some((start, held)) if offset <= *start + held.len() => {
                let new = letters.get(*start + held.len() - offset..).unwrap_or(&[]);
                held.to_mut().extend_from_slice(new);
            }
            _ => stretches.push((offset, letters.into())),
        }
    }
    stretches
}
