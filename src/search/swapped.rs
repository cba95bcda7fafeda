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

pub enum Swapped<'a> {
    OnCpu(&'a Pass<'a>, Simd),
    OnGpu(&'a Pass<'a>, Arc<Gpu>),
}

impl Worker<Vec<Candidate>> for Swapped<'_> {
    fn scan(&mut self, batch: &Batch, context: &WorkerContext<Vec<Candidate>>) -> Result<()> {
        let (Self::OnCpu(pass, _) | Self::OnGpu(pass, _)) = *self;
        pass.thresholds.raise_for_database(batch.end.totals.residues);
        let (all, step) = (pass.queries.len(), PAIRS_AT_ONCE.div_ceil(batch.pieces.len().max(1)));
        for queries in (0..all).step_by(step).map(|first| first..all.min(first + step)) {
            let mut found = self.candidates(queries, batch, context)?;
            context.pool.install(|| found.par_sort_unstable());
            let selected = found.chunk_by(|a, b| a.query == b.query).flat_map(|own| {
                let scored = own.iter().map(|&Candidate { piece, score, .. }| Scored { piece, score });
                pass.select(own[0].query as usize, batch, scored.collect())
            });
            send(context, &selected.collect::<Vec<_>>())?;
        }
        Ok(())
    }
}

impl Swapped<'_> {
    /// In any order.
    fn candidates(
        &self,
        queries: Range<usize>,
        batch: &Batch,
        context: &WorkerContext<Vec<Candidate>>,
    ) -> Result<Vec<Candidate>> {
        let (Self::OnCpu(pass, _) | Self::OnGpu(pass, _)) = *self;
        let mut order: Vec<_> = queries.map(|query| (pass.thresholds.get(query), query)).collect();
        order.sort_unstable();
        let records: Vec<_> = batch.pieces.iter().map(|piece| batch.residues(piece)).collect();
        let scoring = &Scoring { matrix: pass.scoring.matrix.transposed(), ..*pass.scoring };
        let thresholds = Thresholds::new(&records, order[0].0, None);
        let mut inner = context.pool.install(|| Pass::new(records, scoring, thresholds, pass.sweep));
        inner.leaves_long_pairs = pass.leaves_long_pairs;
        let mut most = usize::MAX;
        let (parts, mut worker) = loop {
            let parts = parts(&order, pass, most);
            match self.worker(&inner, &parts) {
                Err(Error::DeviceMemory) if most > FIRST_BATCH / 8 => most = most.min(FIRST_BATCH << 5) / 2,
                worker => break (parts, worker?),
            }
        };
        let (found, mut totals) = (Mutex::new(Vec::new()), Totals::default());
        for (part, _) in parts {
            let mut text = Batch::of_records(&Vec::from_iter(part.iter().map(|&(_, query)| pass.queries[query])))?;
            totals.residues += text.end.totals.residues;
            text.end.totals.residues = totals.residues;
            (0..batch.pieces.len()).for_each(|record| inner.thresholds.raise(record, part[0].0));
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
        }
        pass.cells.absorb(&inner.cells);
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
