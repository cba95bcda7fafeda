//! Many queries against few records. Workers spread the text over their lanes, so here the queries become the text.

use super::cpu::CpuWorker;
use super::gpu::{GpuWorker, Shape};
use super::pass::{Candidate, Pass, Scored, send};
use super::thresholds::Thresholds;
use crate::bio::alphabet::WORD;
use crate::bio::scoring::Scoring;
use crate::device::{Gpu, Simd, Slot};
use crate::error::{Error, Result};
use crate::pipeline::{Batch, Layout, Totals, Worker, WorkerContext};
use rayon::prelude::*;
use std::ops::Range;
use std::sync::{Arc, Mutex};

/// Pairs that may all be hits before any goes to the reducer.
const PAIRS_AT_ONCE: usize = 1 << 25;
/// Residues in the first batch of queries. Each later one has twice as many, and a higher threshold.
const FIRST_BATCH: usize = 1 << 19;
const LARGEST_BATCH: usize = 1 << 23;

pub enum Swapped<'a> {
    OnCpu(&'a Pass<'a>, Simd),
    OnGpu(&'a Pass<'a>, Arc<Gpu>),
}

impl Worker<Vec<Candidate>> for Swapped<'_> {
    fn scan(&mut self, batch: &Batch, context: &WorkerContext<Vec<Candidate>>) -> Result<()> {
        let (Self::OnCpu(pass, _) | Self::OnGpu(pass, _)) = *self;
        pass.thresholds.raise_for_database(batch.end.totals.residues);
        let (all, step) = (pass.queries.len(), PAIRS_AT_ONCE.div_ceil(batch.pieces.len().max(1)));
        let mut ranges = (0..all).step_by(step).map(|first| first..all.min(first + step));
        ranges.try_for_each(|queries| self.scan_queries(queries, batch, context))
    }
}

impl Swapped<'_> {
    fn scan_queries(
        &self,
        queries: Range<usize>,
        batch: &Batch,
        context: &WorkerContext<Vec<Candidate>>,
    ) -> Result<()> {
        let (Self::OnCpu(pass, _) | Self::OnGpu(pass, _)) = *self;
        let mut order: Vec<_> = queries.map(|query| (pass.thresholds.get(query), query)).collect();
        order.sort_unstable();
        let records: Vec<_> = batch.pieces.iter().map(|piece| batch.residues(piece)).collect();
        let scoring = &Scoring { matrix: pass.scoring.matrix.transposed(), ..*pass.scoring };
        let inner_pass = || {
            let thresholds = Thresholds::new(&records, order[0].0, None);
            let mut inner = context.pool.install(|| Pass::new(records.clone(), scoring, thresholds, pass.sweep));
            inner.leaves_long_pairs = pass.leaves_long_pairs;
            inner
        };
        let (inner, mut most) = (&inner_pass(), LARGEST_BATCH);
        let (parts, first) = loop {
            let parts = parts(&order, pass, most);
            match self.worker(inner, &parts) {
                Err(Error::DeviceMemory) if most > FIRST_BATCH / 8 => most /= 2,
                worker => break (parts, worker?),
            }
        };
        let (waiting, held) = (Mutex::new(parts.iter()), Mutex::new(Vec::new()));
        let work = |inner: &Pass, mut worker: Box<dyn Worker<_> + '_>| -> Result<()> {
            let mut totals = Totals::default();
            for (part, _) in std::iter::from_fn(|| waiting.lock().expect("no panic under this lock").next()) {
                let found = self.scan_part(part, inner, &mut *worker, &mut totals, context)?;
                match pass.is_unordered {
                    true => send(context, &selected(found, pass, batch, context.pool))?,
                    false => held.lock().expect("no panic under this lock").extend(found),
                }
            }
            pass.cells.absorb(&inner.cells);
            Ok(())
        };
        // A second worker keeps the GPU busy between the first one's parts, unless memory is scarce.
        let has_second = matches!(self, Self::OnGpu(_, gpu) if gpu.allowance() > gpu.memory) && parts.len() > 2;
        std::thread::scope(|scope| {
            let second = || {
                let inner = &inner_pass();
                match self.worker(inner, &parts) {
                    Err(Error::DeviceMemory) => Ok(()),
                    worker => work(inner, worker?),
                }
            };
            let second = has_second.then(|| scope.spawn(second));
            work(inner, first).and(second.map_or(Ok(()), |thread| thread.join().expect("a worker does not panic")))
        })?;
        send(context, &selected(held.into_inner().expect("no panic under this lock"), pass, batch, context.pool))
    }

    /// `totals` are those of the worker's earlier parts. The candidates come in any order.
    fn scan_part(
        &self,
        part: &[(i32, usize)],
        inner: &Pass,
        worker: &mut dyn Worker<Vec<Candidate>>,
        totals: &mut Totals,
        context: &WorkerContext<Vec<Candidate>>,
    ) -> Result<Vec<Candidate>> {
        let (Self::OnCpu(pass, _) | Self::OnGpu(pass, _), found) = (self, Mutex::new(Vec::new()));
        let mut text = Batch::of_records(&Vec::from_iter(part.iter().map(|&(_, query)| pass.queries[query])))?;
        totals.records += text.end.totals.records;
        totals.residues += text.end.totals.residues;
        text.end.totals = *totals;
        (0..inner.queries.len()).for_each(|record| inner.thresholds.raise(record, part[0].0));
        let deliver = |swapped: Vec<Candidate>| {
            let back = |Candidate { query, piece, score }| Candidate {
                query: part[piece as usize].1 as u32,
                piece: query,
                score,
            };
            let admitted = swapped.into_iter().map(back).filter(|candidate| pass.admits(candidate));
            found.lock().expect("no panic under this lock").extend(admitted);
            Ok(())
        };
        worker.scan(&text, &context.with(&deliver))?;
        Ok(found.into_inner().expect("no panic under this lock"))
    }

    fn worker<'b>(&self, inner: &'b Pass, parts: &[Part]) -> Result<Box<dyn Worker<Vec<Candidate>> + 'b>> {
        let batch = parts.iter().map(|(_, size)| *size).fold(0, usize::max);
        let layout = &Layout { batch, first_batch: batch, piece: batch, overlap: None };
        Ok(match self {
            Self::OnCpu(_, simd) => Box::new(CpuWorker::new(inner, *simd)),
            Self::OnGpu(_, gpu) => Box::new(GpuWorker::new(inner, Slot::new(gpu)?, layout, Shape::all_for(gpu))?),
        })
    }
}

/// Those that can still be kept, in order.
fn selected(mut found: Vec<Candidate>, pass: &Pass, batch: &Batch, pool: &rayon::ThreadPool) -> Vec<Candidate> {
    pool.install(|| found.par_sort_unstable());
    let of_query = |own: &[Candidate]| {
        let scored = own.iter().map(|&Candidate { piece, score, .. }| Scored { piece, score });
        pass.select(own[0].query as usize, batch, scored.collect())
    };
    found.chunk_by(|a, b| a.query == b.query).flat_map(of_query).collect()
}

/// Queries with their thresholds, and the size of a batch that holds them.
type Part<'a> = (&'a [(i32, usize)], usize);

fn parts<'a>(mut order: &'a [(i32, usize)], pass: &Pass, most: usize) -> Vec<Part<'a>> {
    let mut parts = Vec::new();
    while !order.is_empty() {
        let (mut size, limit) = (0, most.min(FIRST_BATCH << parts.len().min(5)));
        let fitting = order.iter().take_while(|&&(_, query)| {
            let has_room = size < limit;
            size += if has_room {
                pass.queries[query].len().next_multiple_of(WORD).max(Layout::LEAST_MEAN_PIECE)
            } else {
                0
            };
            has_room
        });
        let count = fitting.count();
        parts.push((order.split_off(..count).expect("no more than there are"), size));
    }
    parts
}
