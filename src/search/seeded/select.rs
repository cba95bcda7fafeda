//! From word hits to seeds: the workers between DNA sequences. Both back ends end in the same tests.

use super::bases::{BaseQueries, WordHit};
use super::cpu::Scanner;
use super::gpu::GpuScanner;
use super::planes::{BEFORE, Planes, WINDOW};
use super::rule::SeedRule;
use super::seed::{Seed, Seeds, Windows};
use super::trial::{LANES, ROWS, Trial, flanks};
use crate::device::{Simd, vector::dispatch};
use crate::error::Result;
use crate::pipeline::{Batch, Piece, Worker, WorkerContext};
use rayon::prelude::*;
use std::cmp::Reverse;
use std::ops::Range;

pub const WINDOWS: Windows = Windows { size: 128, reach: super::trial::REACH + 32 };
/// Diagonals of one probe that a window may seed, which bounds the memory of repeats.
const MOST_IN_WINDOW: usize = 64;
/// Positions that a CPU thread scans at a time, and that a GPU does at most.
const CPU_STEP: usize = 1 << 13;
const GPU_STEP: usize = 1 << 26;
const STEPS_PER_THREAD: usize = 16;
const HITS_PER_TASK: usize = 1 << 10;

pub struct BaseWorker<'a> {
    pub queries: &'a BaseQueries<'a>,
    pub rule: &'a SeedRule,
    pub simd: Simd,
    pub gpu: Option<GpuScanner<'a>>,
}

/// A hit, with the number of its index.
type Tagged = (WordHit, u8);

impl Worker<Seeds> for BaseWorker<'_> {
    fn scan(&mut self, batch: &Batch, context: &WorkerContext<Seeds>) -> Result<()> {
        let Self { queries, rule, simd, ref mut gpu } = *self;
        let selector = Selector { queries, rule, simd, batch };
        match gpu {
            Some(gpu) => selector.on_gpu(gpu, context),
            None => selector.on_cpu(context),
        }
    }
}

struct Selector<'a> {
    queries: &'a BaseQueries<'a>,
    rule: &'a SeedRule,
    simd: Simd,
    batch: &'a Batch,
}

impl Selector<'_> {
    fn on_cpu(&self, context: &WorkerContext<Seeds>) -> Result<()> {
        let text = &context.pool.install(|| Planes::of(self.batch.text()));
        let scanner = Scanner { queries: self.queries, text, pieces: &self.batch.pieces, simd: self.simd };
        let steps = std::iter::successors(Some(self.step(0, CPU_STEP)), |last| Some(self.step(last.end, CPU_STEP)));
        let steps: Vec<_> = steps.take_while(|step| !step.is_empty()).collect();
        let seeds_of = |step: &Range<usize>| {
            context.stop.check()?;
            let of_index =
                |(number, index)| scanner.hits(index, step.clone()).into_iter().map(move |hit| (hit, number));
            let mut hits: Vec<Tagged> = (0..).zip(&self.queries.indexes).flat_map(of_index).collect();
            hits.sort_by_key(|(hit, _)| hit.at);
            Ok(self.select(&hits))
        };
        steps.chunks(STEPS_PER_THREAD * context.pool.current_num_threads()).try_for_each(|steps| {
            let found = steps.par_iter().map(seeds_of);
            context.send(context.pool.install(|| found.collect::<Result<Vec<_>>>())?.concat())
        })
    }

    fn on_gpu(&self, gpu: &mut GpuScanner, context: &WorkerContext<Seeds>) -> Result<()> {
        gpu.load(self.batch)?;
        // About a tenth of a second.
        let longest = (GPU_STEP / self.queries.planes.0.len().div_ceil(1 << 19)).max(CPU_STEP);
        let (mut from, mut len) = (0, longest);
        while from < self.batch.text().len() {
            context.stop.check()?;
            let step = self.step(from, len);
            let lists = (0..self.queries.indexes.len()).map(|index| gpu.hits(index, step.clone(), len > 1));
            let Some(lists) = lists.collect::<Result<Option<Vec<_>>>>()? else {
                len = (step.len().min(len) / 4).max(1);
                continue;
            };
            let tagged = (0..).zip(lists).flat_map(|(number, list)| list.into_iter().map(move |hit| (hit, number)));
            let mut hits: Vec<Tagged> = tagged.collect();
            let found = context.pool.install(|| {
                hits.par_sort_unstable_by_key(|(hit, _)| hit.at);
                let seeds_of = |task| context.stop.check().map(|()| self.select(task));
                self.tasks(&hits).into_par_iter().map(seeds_of).collect::<Result<Vec<_>>>()
            });
            context.send(found?.concat())?;
            (from, len) = (step.end, longest.min(2 * len));
        }
        Ok(())
    }

    fn piece_at(&self, at: usize) -> &Piece {
        &self.batch.pieces[self.batch.pieces.partition_point(|piece| piece.start as usize <= at) - 1]
    }

    /// Where the window ends that this position of the text lies in.
    fn window_end(&self, at: usize) -> usize {
        let piece = self.piece_at(at);
        let in_record = piece.offset + (at - piece.start as usize) as u64;
        let end = at + WINDOWS.size - (in_record % WINDOWS.size as u64) as usize;
        end.min((piece.start + piece.len.next_multiple_of(4)) as usize)
    }

    /// About `len` positions, in whole windows.
    fn step(&self, from: usize, len: usize) -> Range<usize> {
        let text_len = self.batch.text().len();
        from..if from + len >= text_len { text_len } else { self.window_end(from + len - 1) }
    }

    fn tasks<'b>(&self, mut hits: &'b [Tagged]) -> Vec<&'b [Tagged]> {
        let next = || {
            let end = self.window_end(hits.get(HITS_PER_TASK).or(hits.last())?.0.at as usize);
            hits.split_off(..hits.partition_point(|(hit, _)| (hit.at as usize) < end))
        };
        std::iter::from_fn(next).collect()
    }

    /// The hits are in the order of the text.
    fn select(&self, hits: &[Tagged]) -> Seeds {
        let (BaseQueries { letters, rule, .. }, mut seeds) = (self.queries, Vec::new());
        // A long match has its hit at one end, so one side's worth is the highest score.
        let most = ROWS as i16 * rule.costs.equal;
        let (mut counting, mut lanes) = (hits.iter().filter_map(|&hit| self.cell(hit)), Vec::with_capacity(LANES));
        while let some @ [_, ..] = &Vec::from_iter(counting.by_ref().take(LANES))[..] {
            lanes.clear();
            lanes.extend(some.iter().map(|&(_, piece, probe, (row, column))| {
                [flanks(letters[probe], row), flanks(self.batch.residues(piece), column)]
            }));
            let scores = dispatch(self.simd, Trial { hits: &lanes, costs: rule.costs });
            for (&(window, piece, probe, (row, column)), score) in some.iter().zip(scores) {
                let (row, column) = (row as u32, piece.offset + column as u64);
                let seed = Seed { probe: probe as u32, reverse: false, score: score.min(most), row, column };
                seeds.extend((i32::from(score) >= self.rule.least_score).then_some((piece.record, window, seed)));
            }
        }
        let of_window = |seeds: &[(u64, u64, Seed)]| {
            let (record, mut own) = (seeds[0].0, seeds.iter().map(|(.., seed)| *seed).collect());
            thin(&mut own);
            own.into_iter().map(move |seed| (record, seed))
        };
        seeds.chunk_by(|a, b| (a.0, a.1) == (b.0, b.1)).flat_map(of_window).collect()
    }

    /// For a hit that counts: its window of the record, its piece, its probe, and the cell in the middle of its word.
    fn cell(&self, (WordHit { at, place }, index): Tagged) -> Option<(u64, &Piece, usize, (usize, usize))> {
        let (piece, index) = (self.piece_at(at as usize), &self.queries.indexes[usize::from(index)]);
        let (subject, column) = (self.batch.residues(piece), (at - piece.start) as usize);
        WINDOWS.owned(piece).contains(&column).then_some(())?;
        // The scanners see the next piece as if it were this one's.
        let is_inside = column >= BEFORE && column + WINDOW - BEFORE <= subject.len();
        (is_inside || self.queries.counts(index, place, subject, column)).then_some(())?;
        let ((probe, row), half) = (self.queries.locate(place), index.shape.bits.ilog2() as usize / 2);
        Some(((piece.offset + column as u64) / WINDOWS.size as u64, piece, probe, (row + half, column + half)))
    }
}

/// Keeps a window's best seed of each diagonal, and no more of those than [`MOST_IN_WINDOW`] for a probe.
fn thin(seeds: &mut Vec<Seed>) {
    let diagonal = |seed: &Seed| (seed.probe, seed.column as i64 - i64::from(seed.row));
    seeds.sort_unstable_by_key(|seed| (diagonal(seed), Reverse(seed.score), seed.row));
    seeds.dedup_by_key(|seed| diagonal(seed));
    if seeds.len() > MOST_IN_WINDOW {
        seeds.sort_unstable_by_key(|seed| {
            (seed.probe, Reverse(seed.score), diagonal(seed).1.abs(), seed.row, seed.column)
        });
        *seeds = seeds
            .chunk_by(|a, b| a.probe == b.probe)
            .flat_map(|own| own.iter().take(MOST_IN_WINDOW))
            .copied()
            .collect();
    }
}
