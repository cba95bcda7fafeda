//! Gathers each record's letters and seeds, and makes them hits once the record is complete.

use super::extend::alignments;
use super::rule::SeedRule;
use super::seed::{Seed, Seeds};
use crate::bio::nucleotide::ReadingFrame;
use crate::error::Result;
use crate::pipeline::{Batch, Results, Run};
use crate::search::corrector::Uncorrected;
use crate::search::examine::{Examiner, Found, Stretch};
use crate::search::hit::Subject;
use crate::search::plan::Search;
use crate::search::reducer::{Probes, TopHits};
use crate::search::thresholds::Thresholds;
use crate::search::xdrop::Extender;
use rayon::prelude::*;
use std::borrow::Cow;
use std::sync::OnceLock;

/// Pairs whose hits are held before any can spill to disk.
const PAIRS_AT_ONCE: usize = 1 << 12;

pub struct Extensions<'a> {
    search: &'a Search,
    rule: &'a SeedRule,
    probes: &'a Probes<'a>,
    run: &'a Run,
    examiner: Examiner<'a>,
    thresholds: Thresholds,
    /// Of the records that are not complete.
    seeds: Seeds,
    /// The letters so far of the record that the last batch left unfinished.
    unfinished: Vec<u8>,
}

struct Record<'a> {
    subject: Subject,
    letters: Cow<'a, [u8]>,
    /// Its translations, as they are needed.
    frames: [OnceLock<Vec<u8>>; 6],
}

impl<'a> Extensions<'a> {
    pub fn new(search: &'a Search, rule: &'a SeedRule, probes: &'a Probes<'a>, run: &'a Run) -> Self {
        let residues: Vec<_> = probes.all.iter().map(|probe| &probe.residues[..]).collect();
        let thresholds = Thresholds::new(&residues, search.options.min_score, search.significance());
        let (examiner, seeds, unfinished) = (Examiner::new(search, run), Vec::new(), Vec::new());
        Self { search, rule, probes, run, examiner, thresholds, seeds, unfinished }
    }

    pub fn take(&mut self, seeds: Seeds) {
        self.run.stats.add("seeds", seeds.len() as u64);
        self.seeds.extend(seeds);
    }

    pub fn end_batch(&mut self, batch: &Batch, hits: &mut TopHits, results: &mut Results) -> Result<()> {
        self.thresholds.raise_for_database(batch.end.totals.residues);
        let mut seeds = std::mem::take(&mut self.seeds);
        if !batch.pieces.iter().any(|piece| piece.last) {
            // A long record's seeds are sorted once, at its end.
            self.complete_records(batch, &[]);
            self.seeds = seeds;
            return Ok(());
        }
        self.run.pool.install(|| seeds.par_sort_unstable());
        self.seeds = seeds.split_off(seeds.partition_point(|(record, _)| *record < batch.end.record));
        let records = self.complete_records(batch, &seeds);
        let owner = |(_, seed): &(u64, Seed)| self.probes.owners[seed.probe as usize];
        let pairs: Vec<_> = seeds.chunk_by(|a, b| (a.0, owner(a)) == (b.0, owner(b))).collect();
        for pairs in pairs.chunks(PAIRS_AT_ONCE) {
            let hits_of = |&seeds: &&[(u64, Seed)]| {
                let record = &records[records.partition_point(|record| record.subject.index < seeds[0].0)];
                Ok((owner(&seeds[0]), self.hits_of(owner(&seeds[0]), record, seeds)?))
            };
            let extend = || pairs.par_iter().with_max_len(4).map(hits_of).collect::<Result<_>>();
            hits.add_examined(self.run.stats.time("extend", || self.run.pool.install(extend))?, results)?;
        }
        Ok(())
    }

    /// Those that end in this batch and have any of these seeds.
    fn complete_records<'b>(&mut self, batch: &'b Batch, seeds: &[(u64, Seed)]) -> Vec<Record<'b>> {
        let mut records = Vec::new();
        for piece in &batch.pieces {
            let letters = if piece.is_whole_record() {
                Cow::Borrowed(batch.residues(piece))
            } else {
                self.unfinished.extend_from_slice(&batch.residues(piece)[piece.repeated as usize..]);
                if piece.last { Cow::Owned(std::mem::take(&mut self.unfinished)) } else { continue }
            };
            if seeds.binary_search_by_key(&piece.record, |(record, _)| *record).is_ok() {
                records.push(Record {
                    subject: Subject::copy(batch, piece, false),
                    letters,
                    frames: Default::default(),
                });
            }
        }
        records
    }

    fn hits_of(&self, query: u32, record: &Record, seeds: &[(u64, Seed)]) -> Result<Vec<Uncorrected<'a>>> {
        let query = &self.probes.queries[query as usize];
        if self.examiner.is_self_hit(query, &record.subject, &record.letters, record.letters.len() as u64) {
            return Ok(Vec::new());
        }
        let mut placed: Vec<_> = seeds.iter().map(|(_, seed)| self.place(seed, record.letters.len())).collect();
        placed.sort_unstable_by_key(|(pairing, _)| *pairing);
        let of_pairing = |placed: &[((u32, ReadingFrame), _)]| -> Result<Vec<Found<'a>>> {
            let ((number, frame), (scoring, seeds)) =
                (placed[0].0, (&self.search.scheme.scoring, placed.iter().map(|(_, seed)| *seed)));
            let (probe, residues) = (&self.probes.all[number as usize], self.residues(record, frame));
            let mut extender = Extender::new(scoring, self.rule.kind, self.run.engine.simd);
            let (extension, least) = ((&mut extender, self.rule), self.thresholds.get(number as usize));
            let stretch = Stretch {
                record: &record.subject,
                record_len: record.letters.len() as u64,
                frame,
                offset: 0,
                residues,
            };
            let found = alignments([probe.letters(), residues], seeds.collect(), extension, least, &self.run.stop)?;
            Ok(found
                .into_iter()
                .map(|alignment| self.examiner.found(query, probe, &stretch, alignment, i32::MAX))
                .collect())
        };
        let found = placed.par_chunk_by(|a, b| a.0 == b.0).map(of_pairing).collect::<Result<Vec<_>>>()?;
        Ok(self.examiner.conclude(query, found.into_iter().flatten().collect()))
    }

    /// A seed's probe and frame, and its score and cell there. A reverse frame is known only with the record's length.
    fn place(&self, seed: &Seed, len: usize) -> ((u32, ReadingFrame), (i16, (usize, usize))) {
        let before = if seed.reverse { len - seed.column as usize } else { seed.column as usize };
        let phase = self.search.program.translates_database().then_some((before % 3) as u8);
        let frame = ReadingFrame { reverse: seed.reverse, phase };
        ((seed.probe, frame), (seed.score, (seed.row as usize, before / frame.unit())))
    }

    fn residues<'b>(&self, record: &'b Record, frame: ReadingFrame) -> &'b [u8] {
        let Some(phase) = frame.phase else { return &record.letters };
        let translate = || self.search.reader.read(&record.letters, 0, record.letters.len(), frame).0.into_owned();
        record.frames[3 * usize::from(frame.reverse) + usize::from(phase)].get_or_init(translate)
    }
}
