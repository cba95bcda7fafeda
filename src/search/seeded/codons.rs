//! Seeds of translated searches. Both sides are cut into short stretches of protein, and fast protein search picks the
//! pairs of those that align; the best places of their alignments are the seeds.

use super::rule::SeedRule;
use super::seed::{Seed, Seeds, Windows};
use crate::bio::nucleotide::ReadingFrame;
use crate::bio::scoring::Scoring;
use crate::device::Simd;
use crate::error::Result;
use crate::pairwise::{Ends, Pair, Suboptimal};
use crate::pipeline::{Batch, Layout, Piece, Worker, WorkerContext};
use crate::search::fast::{Rule, Table};
use crate::search::pass::{Candidate, Pass, Sweep};
use crate::search::program::Reader;
use crate::search::thresholds::Thresholds;
use rayon::prelude::*;
use std::ops::Range;

/// A stretch starts at every so many residues, and shares a few with the next.
const STEP: usize = 480;
const SHARED: usize = 32;
/// Alignments of one pair of stretches that become seeds.
const MOST_SEEDS: usize = 16;

pub struct CodonQueries<'a> {
    /// Of the queries' stretches.
    pub pass: Pass<'a>,
    /// For each stretch, its probe and its first residue there.
    origins: Vec<(u32, usize)>,
    reader: &'a Reader,
    least_score: i32,
}

/// Where a stretch of a record comes from: its piece, its letters there, and their frame.
type Origin<'a> = (&'a Piece, Range<usize>, ReadingFrame);

fn stretches(starts: Range<usize>, len: usize, unit: usize) -> impl Iterator<Item = Range<usize>> {
    let first = starts.start;
    // The last one would hold nothing new.
    let starts =
        starts.step_by(STEP * unit).filter(move |&start| (start, first) == (0, 0) || start + SHARED * unit < len);
    starts.map(move |start| start..len.min(start + (STEP + SHARED) * unit))
}

impl<'a> CodonQueries<'a> {
    pub fn new(words: Rule, rule: &SeedRule, probes: &[&'a [u8]], scoring: &'a Scoring, reader: &'a Reader) -> Self {
        let of_probe = |(number, probe): (u32, &&'a [u8])| {
            let probe = *probe;
            stretches(0..probe.len(), probe.len(), 1).map(move |stretch| ((number, stretch.start), &probe[stretch]))
        };
        let (origins, queries): (Vec<_>, Vec<_>) = (0..).zip(probes).flat_map(of_probe).unzip();
        let (thresholds, table) =
            (Thresholds::new(&queries, rule.least_score, None), Table::new(words, &scoring.matrix, &queries));
        let mut pass = Pass::new(queries, scoring, thresholds, Sweep::Auto);
        pass.words = table;
        Self { pass, origins, reader, least_score: rule.least_score }
    }

    fn unit(&self) -> usize {
        self.reader.program.units()[1] as usize
    }

    pub fn windows(&self) -> Windows {
        Windows { size: STEP * self.unit(), reach: (STEP + SHARED) * self.unit() }
    }

    /// What the stretches of a batch are packed into, in as many turns as it takes.
    pub fn layout(&self, outer: &Layout) -> Layout {
        let batch = outer.batch.max(1 << 16);
        Layout { batch, first_batch: batch, piece: STEP + SHARED, overlap: None }
    }
}

pub struct CodonWorker<'a> {
    pub queries: &'a CodonQueries<'a>,
    pub worker: Box<dyn Worker<Vec<Candidate>> + 'a>,
    /// That of the inner worker.
    pub layout: Layout,
    pub simd: Simd,
}

impl Worker<Seeds> for CodonWorker<'_> {
    fn scan(&mut self, batch: &Batch, context: &WorkerContext<Seeds>) -> Result<()> {
        let (queries, simd, layout) = (self.queries, self.simd, self.layout);
        let (frames, unit) = (&queries.reader.program.subject_frames(), queries.unit());
        let mut origins = batch.pieces.iter().flat_map(|piece| {
            let stretches = stretches(queries.windows().owned(piece), piece.len as usize, unit);
            let in_frames =
                stretches.flat_map(move |letters| frames.iter().map(move |&frame| (piece, letters.clone(), frame)));
            in_frames.filter(|(_, letters, frame)| frame.residues(letters.len()) > 0)
        });
        loop {
            let mut residues = 0;
            let mut fitting = std::iter::from_fn(|| {
                let origin = (residues + layout.piece <= layout.batch).then(|| origins.next())??;
                residues += origin.2.residues(origin.1.len()).next_multiple_of(4);
                Some(origin)
            });
            let some: Vec<Origin> = fitting.by_ref().take(layout.most_pieces()).collect();
            if some.is_empty() {
                return Ok(());
            }
            let read = |(piece, letters, frame): &Origin| {
                queries.reader.read(&batch.residues(piece)[letters.clone()], 0, letters.len(), *frame).0.into_owned()
            };
            let proteins: Vec<_> = context.pool.install(|| some.par_iter().map(read).collect());
            let seeds_of = |&Candidate { query, piece, .. }: &Candidate| {
                let ((probe, first_row), (own, letters, frame)) =
                    (queries.origins[query as usize], &some[piece as usize]);
                let (query, subject, scoring) =
                    (queries.pass.queries[query as usize], &proteins[piece as usize], queries.pass.scoring);
                let pair = Pair { query, subject, scoring, ends: Ends::Local, simd, stop: Some(context.stop) };
                let seeds = Suboptimal::new(pair, &[]).alignments(queries.least_score, MOST_SEEDS)?.into_iter().map(
                    |alignment| {
                        let (row, column) = alignment.anchor(query, subject, scoring);
                        let column =
                            own.offset + (letters.start + frame.forward(&(column..column), letters.len()).start) as u64;
                        let score = alignment.score.min(i16::MAX.into()) as i16;
                        (
                            own.record,
                            Seed { probe, reverse: frame.reverse, score, row: (first_row + row) as u32, column },
                        )
                    },
                );
                Ok(seeds.collect::<Seeds>())
            };
            let deliver = |candidates: Vec<Candidate>| {
                context.send(
                    context.pool.install(|| candidates.par_iter().map(seeds_of).collect::<Result<Vec<_>>>())?.concat(),
                )
            };
            let mut packed = Batch::of_records(&proteins)?;
            packed.end = batch.end;
            self.worker.scan(&packed, &context.with(&deliver))?;
        }
    }
}
