//! Turns the pieces that a query scored well against into hits: aligned, filtered, and ready to be corrected.

use super::corrector::{Pending, Uncorrected};
use super::gpu::OwnPair;
use super::hit::{Detail, Hit, Subject};
use super::pass::UNSCORED;
use super::paths::Paths;
use super::plan::Search;
use super::program::{Probe, unmasked};
use super::xdrop::Extender;
use crate::bio::alphabet::STOP;
use crate::bio::composition::{Correction, PARTS};
use crate::bio::nucleotide::ReadingFrame;
use crate::bio::scoring::Scoring;
use crate::error::Result;
use crate::input::Sequence;
use crate::output::text;
use crate::pairwise::{Alignment, Ends, Pair, Suboptimal};
use crate::pipeline::{Backend, Run};
use rayon::prelude::*;
use std::borrow::Cow;
use std::ops::Range;
use std::sync::Arc;

/// Up to this length a protein's composition is that of all of it, so such records are never cut.
pub const LONGEST_CORRECTED_WHOLE: usize = 1 << 16;
/// Otherwise it is that of the aligned stretch and this many residues on either side, short of any stop codon.
pub const CONTEXT: usize = 200;
/// Higher scores would overflow when scaled, and no correction could make them doubtful.
const HIGHEST_CORRECTED: i32 = 1 << 24;
/// A stretch this long, or the whole query, is nearly identical if it has this share of a copy's score.
const SHORTEST_COPY: usize = 50;
const COPY_PERCENT: i64 = 90;
/// So large that an unmasked alignment crosses whatever the masked one did.
const UNMASKING_DROP_BITS: f64 = 150.0;

pub struct Examiner<'a> {
    search: &'a Search,
    drop: i16,
    correction: Option<Correction<'a>>,
    run: &'a Run,
}

/// One query and one record.
pub struct CandidatePair<'a, 'p> {
    pub query: &'a Sequence,
    pub probes: &'a [Probe<'a>],
    /// The pieces that reached the threshold, each with its score and with the probe's frame as its detail.
    pub pieces: &'p [Hit],
    pub subject_len: u64,
    /// No lower score can matter.
    pub least: i32,
}

/// A record in one reading frame, from `offset` on.
pub struct Stretch<'a> {
    pub record: &'a Subject,
    pub record_len: u64,
    pub frame: ReadingFrame,
    pub offset: usize,
    pub residues: &'a [u8],
}

/// A hit before the filters.
pub struct Found<'a> {
    probe: &'a Probe<'a>,
    hit: Hit,
    /// The subject's residues that its composition is taken from. Empty if they are the hit's own.
    context: Vec<u8>,
    /// Where the alignment starts in the context.
    start: usize,
}

/// How far an alignment may grow on either side when the query's masked letters are put back.
pub fn reach_of_unmasking(probe: &Probe) -> usize {
    probe.real.as_ref().map_or(0, |letters| (2 * letters.len()).min(1 << 16))
}

impl<'a> Examiner<'a> {
    pub fn new(search: &'a Search, run: &'a Run) -> Self {
        let correction = search.correction.map(|method| Correction::new(&search.scheme.scoring, method));
        let drop = Extender::drop_of(UNMASKING_DROP_BITS, &search.scheme.scoring, search.program.aligned_type());
        Self { search, correction, drop, run }
    }

    pub fn examine<'b>(&self, candidate: &CandidatePair<'b, '_>) -> Result<Vec<Uncorrected<'b>>> {
        let CandidatePair { query, subject_len, least, .. } = *candidate;
        let (record, reader) = (&*candidate.pieces[0].subject, &self.search.reader);
        if self.is_self_hit(query, record, &record.residues, subject_len) {
            return Ok(Vec::new());
        }
        let gpus = if let Backend::Gpu(gpus) = self.run.backend()? { &gpus[..] } else { &[] };
        let most = self.search.most_alignments_of_pair();
        let of_probe = |probe: &'b Probe<'b>| -> Result<Vec<Found<'b>>> {
            let pieces = candidate.pieces.iter().filter(|piece| piece.frames()[0] == probe.frame);
            if probe.real.is_none() && self.needs_no_alignment(candidate) {
                let plain = |piece: &Hit| Found { probe, hit: piece.clone(), context: Vec::new(), start: 0 };
                return Ok(pieces.take(1).map(plain).collect());
            }
            let (joined, frames) = (joined(pieces.map(|piece| &*piece.subject)), reader.program.subject_frames());
            let of_frame = |((offset, letters), &frame): (&(usize, Cow<[u8]>), _)| {
                let (residues, offset) = reader.read(letters, *offset, subject_len as usize, frame);
                let stretch = &Stretch { record, record_len: subject_len, frame, offset, residues: &residues };
                let (mut found, mut unmasked) = (Vec::new(), Paths::default());
                for masked in Suboptimal::new(self.pair(&probe.residues, &residues), gpus).alignments(least, most)? {
                    let score = masked.score;
                    let alignment = self.unmask(probe, &residues, masked, &mut unmasked)?;
                    found.extend(alignment.map(|alignment| self.found(query, probe, stretch, alignment, score)));
                }
                Ok(found)
            };
            let stretches: Vec<_> =
                joined.iter().flat_map(|joined| frames.iter().map(move |frame| (joined, frame))).collect();
            Ok(stretches.into_par_iter().map(of_frame).collect::<Result<Vec<_>>>()?.into_iter().flatten().collect())
        };
        if let [probe] = candidate.probes {
            return Ok(self.conclude(query, of_probe(probe)?));
        }
        let found = candidate.probes.par_iter().map(of_probe).collect::<Result<Vec<_>>>()?;
        Ok(self.conclude(query, found.into_iter().flatten().collect()))
    }

    /// `letters` are the record's, or some of them if it was cut. A record as short as its query never is.
    pub fn is_self_hit(&self, query: &Sequence, record: &Subject, letters: &[u8], record_len: u64) -> bool {
        self.search.filters.no_self_hits
            && record_len == query.residues.len() as u64
            && text::id(&record.title, record.index) == text::id(&query.title, query.index)
            && *unmasked(&query.residues) == *letters
    }

    /// Keeps the best of one pair's alignments that pass the filters.
    pub fn conclude<'b>(&self, query: &Sequence, mut found: Vec<Found<'b>>) -> Vec<Uncorrected<'b>> {
        found.sort_by_key(|found| found.hit.rank());
        let passing = found.into_iter().take(self.search.max_hsps).filter(|found| self.passes(query, found));
        passing.map(|found| self.with_correction(query, found)).collect()
    }

    fn corrects_whole(&self, query: &Sequence, subject_len: u64) -> bool {
        let longer = query.residues.len().max(subject_len as usize);
        !self.search.program.has_dna() && self.search.max_hsps == 1 && longer <= LONGEST_CORRECTED_WHOLE
    }

    /// Then the scan's score is the hit's, and tracing can wait until the hit is printed.
    fn needs_no_alignment(&self, candidate: &CandidatePair) -> bool {
        let Search { max_hsps, filters, options, correction, program, .. } = self.search;
        (*max_hsps == 1 && !filters.need_alignment() && options.cull.is_none())
            && candidate
                .pieces
                .iter()
                .all(|piece| piece.subject.residues.len() as u64 == candidate.subject_len && piece.score != UNSCORED)
            && !program.translates_database()
            && (correction.is_none() || self.corrects_whole(candidate.query, candidate.subject_len))
    }

    fn pair<'b>(&'b self, query: &'b [u8], subject: &'b [u8]) -> Pair<'b> {
        let (simd, stop) = (self.run.engine.simd, Some(&self.run.stop));
        Pair { query, subject, scoring: &self.search.scheme.scoring, ends: Ends::Local, simd, stop }
    }

    /// Aligns the query's own letters, from the best stretch of an alignment of its masked ones.
    /// `None` if that stretch is part of a better alignment by now.
    fn unmask(
        &self,
        probe: &Probe,
        subject: &[u8],
        masked: Alignment,
        better: &mut Paths,
    ) -> Result<Option<Alignment>> {
        let (Some(query), scoring) = (&probe.real, &self.search.scheme.scoring) else { return Ok(Some(masked)) };
        let (row, column) = masked.anchor(&probe.residues, subject, scoring);
        if better.shared((row, column), 1).is_some() {
            return Ok(None);
        }
        let reach = reach_of_unmasking(probe);
        let window = masked.subject.start.saturating_sub(reach)..subject.len().min(masked.subject.end + reach);
        let mut alignment = if Extender::suits(scoring) {
            let taken = |(row, column), len| {
                better
                    .shared((row, column + window.start), len)
                    .map(|part| part.start - window.start..part.end - window.start)
            };
            let mut extender = Extender::new(scoring, self.search.program.aligned_type(), self.run.engine.simd);
            extender.align(
                query,
                &subject[window.clone()],
                (row, column - window.start),
                self.drop,
                &taken,
                &self.run.stop,
            )?
        } else {
            self.pair(query, &subject[window.clone()]).align()?
        };
        alignment.shift_subject(window.start);
        better.add(&alignment);
        Ok(Some(alignment).filter(|alignment| alignment.score > 0))
    }

    /// The alignment lies in the stretch. It ranks by no more than `masked_score`.
    pub fn found<'b>(
        &self,
        query: &Sequence,
        probe: &'b Probe,
        stretch: &Stretch,
        mut alignment: Alignment,
        masked_score: i32,
    ) -> Found<'b> {
        let Stretch { record, record_len: subject_len, frame, offset, residues } = *stretch;
        let context = match &self.correction {
            None => alignment.subject.start..alignment.subject.start,
            Some(_) if self.corrects_whole(query, subject_len) => 0..residues.len(),
            Some(_) => around(residues, &alignment.subject),
        };
        let (start, context) = (alignment.subject.start - context.start, residues[context].to_vec());
        let aligned = residues[alignment.subject.clone()].into();
        alignment.shift_subject(offset);
        let (title, offset) = (record.title.clone(), alignment.subject.start as u64);
        let subject = Arc::new(Subject { title, offset, residues: aligned, ..*record });
        let (score, rows) = (alignment.score, probe.frame.forward(&alignment.query, query.residues.len()));
        let detail = Detail {
            alignment: Some(alignment),
            query: [rows.start as u32, rows.end as u32],
            ..Detail::plain(score.min(masked_score), [probe.frame, frame])
        };
        Found { probe, hit: Hit { score, subject_len, subject, detail: Some(detail.into()) }, context, start }
    }

    fn passes(&self, query: &Sequence, Found { probe, hit, .. }: &Found) -> bool {
        let (Search { filters, scheme, .. }, alignment) = (self.search, hit.alignment());
        let Some(alignment) = alignment.filter(|_| filters.need_alignment()) else { return true };
        let counts =
            alignment.counts(&probe.letters()[alignment.query.clone()], &hit.subject.residues, &scheme.scoring);
        let reaches = |part: usize, whole: usize, percent: f64| 100.0 * part as f64 >= percent * whole as f64;
        let [query_unit, subject_unit] = hit.frames().map(ReadingFrame::unit);
        reaches(counts.identical, counts.columns, filters.identity)
            && reaches(alignment.query.len() * query_unit, query.residues.len(), filters.query_cover)
            && reaches(alignment.subject.len() * subject_unit, hit.subject_len as usize, filters.subject_cover)
    }

    /// One of several alignments is scored again within its own bounds, or it would get the score of the best.
    fn with_correction<'b>(
        &self,
        query: &Sequence,
        Found { probe, mut hit, context, start }: Found<'b>,
    ) -> Uncorrected<'b> {
        let Some(correction) = self.correction.as_ref().filter(|_| hit.score <= HIGHEST_CORRECTED) else {
            return (hit, None);
        };
        let context = if hit.alignment().is_some() { &context[..] } else { &hit.subject.residues };
        let whole_query = 0..probe.residues.len();
        let (rows, query_context, columns) =
            match hit.alignment().filter(|_| !self.corrects_whole(query, hit.subject_len)) {
                None => (whole_query.clone(), whole_query, 0..context.len()),
                Some(Alignment { query, subject, .. }) => {
                    (query.clone(), around(&probe.residues, query), start..start + subject.len())
                }
            };
        let is_copy =
            self.is_nearly_identical(hit.score, [&probe.letters()[rows.clone()], &context[columns.clone()]], probe);
        let record = self.corrects_whole(query, hit.subject_len).then_some(hit.subject.index);
        let mut masked = if is_copy { context.to_vec() } else { self.search.subject_masks.masked(context, record) };
        let own = correction.scheme(&probe.residues[query_context], &masked);
        let scoring = own.or_else(|| (masked != context).then(|| correction.scaled(1.0)));
        let ceiling = self.ceiling(correction, query, probe, &hit, &masked);
        let weighting = self.search.weighting(query.residues.len(), hit.subject_len);
        let detail = hit.detail.as_mut().expect("examined hits have details");
        let plain = detail.corrected;
        detail.corrected = ceiling.min(plain + i64::from(self.search.most_gain() * PARTS));
        let Some(scoring) = scoring else {
            detail.corrected = detail.corrected.min(weighting.apply(plain, plain));
            return (hit, None);
        };
        masked.truncate(columns.end);
        masked.drain(..columns.start);
        let pair =
            OwnPair { scoring: scoring.for_positions(rows.clone()), query: &probe.residues[rows], subject: masked };
        (hit, Some(Box::new(Pending { pair, plain, weighting })))
    }

    /// No other protein ranks as high as the query's own copy, whatever its composition earns it.
    fn ceiling(&self, correction: &Correction, query: &Sequence, probe: &Probe, hit: &Hit, subject: &[u8]) -> i64 {
        let (letters, usual) = (&probe.residues[..], &self.search.scheme.scoring);
        let of_copy =
            |scoring: &Scoring| letters.iter().map(|&code| i64::from(scoring.matrix.score(code, code))).sum::<i64>();
        let (raw, parts) = (of_copy(usual), i64::from(PARTS));
        let is_rival = 2 * i64::from(hit.score) >= raw && subject != probe.letters();
        if !is_rival || raw <= 0 || !self.corrects_whole(query, hit.subject_len) || self.search.profile.is_some() {
            return i64::MAX;
        }
        let own = *probe.own_corrected.get_or_init(|| {
            let corrected = correction.scheme(letters, letters).map_or(raw * parts, |scoring| of_copy(&scoring));
            let weighted = self.search.weighting(letters.len(), letters.len() as u64).apply(raw * parts, corrected);
            weighted.min((raw + i64::from(self.search.most_gain())) * parts)
        });
        // Within the last point, raw scores keep their order.
        (own - 1 - (raw - i64::from(hit.score)).clamp(0, parts)).max(0)
    }

    /// Whether the score is nearly that of a copy of either stretch. Masking its repeats would hide a true match.
    fn is_nearly_identical(&self, score: i32, stretches: [&[u8]; 2], probe: &Probe) -> bool {
        let scoring = &self.search.scheme.scoring;
        let is_copied = |stretch: &[u8]| {
            let of_copy: i64 = stretch.iter().map(|&code| i64::from(scoring.matrix.score(code, code).max(0))).sum();
            stretch.len() >= SHORTEST_COPY.min(probe.residues.len()) && 100 * i64::from(score) >= COPY_PERCENT * of_copy
        };
        match scoring.matrix.profile() {
            Some(_) => stretches[0] == stretches[1],
            None => stretches.into_iter().any(is_copied),
        }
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
