//! A pass as the pipeline runs it: cuts each batch of A into rounds.

use super::pass::{Pass, Subjects, residues_of};
use super::plan::{LONGEST, record};
use super::reducer::Found;
use super::round::Round;
use super::shard::turn;
use super::solver::Solver;
use crate::bio::nucleotide::{Strands, reverse_complement};
use crate::device::{Simd, Slot};
use crate::error::Result;
use crate::output::Record;
use crate::pairwise::{Aligner, Detail, GpuAligner, Pairing, Pairs};
use crate::pipeline::{Batch, Job, Layout, Worker, WorkerContext};
use rayon::prelude::*;

/// A round takes about a quarter of a second: this many cells on a GPU, or on each thread of the CPU.
const GPU_CELLS: usize = 1 << 40;
const THREAD_CELLS: usize = 1 << 31;
const GPU_BATCH: usize = 16 << 20;
const THREAD_BATCH: usize = 1 << 19;

/// The cells and the pairs of a full round. The pairs' results take some tens of megabytes.
fn round_size<T>(pass: &Pass<T>, on_gpu: bool) -> (usize, usize) {
    let cells = if on_gpu { GPU_CELLS } else { THREAD_CELLS * pass.run.engine.threads };
    let cells = cells / pass.align.strands_tried();
    match pass.detail {
        Detail::Score => (cells, 1 << 22),
        Detail::Identity => (cells / 2, 1 << 21),
        Detail::Path => (cells / 2, 1 << 19),
    }
}

impl<T: Send> Job for Pass<'_, T> {
    type Found = Found<T>;

    /// About one round, so that workers take turns and checkpoints are close together.
    fn batch_size(&self, on_gpu: bool) -> usize {
        let most = if on_gpu { GPU_BATCH } else { GPU_BATCH.min(THREAD_BATCH * self.run.engine.threads) };
        let Subjects::Held { records, total_len, are_queries, .. } = &self.subjects else { return most };
        let ((cells, pairs), count) = (round_size(self, on_gpu), records.len().max(1));
        // Until A has been read, the subjects are the best guess at its lengths.
        let by_pairs = pairs / count * (total_len / count);
        (cells / total_len.max(&1)).min(if *are_queries { by_pairs * 7 / 8 } else { by_pairs }).clamp(1, most)
    }

    fn layout(&self, _: bool, batch_size: usize) -> Layout {
        Layout { batch: batch_size, first_batch: batch_size, piece: LONGEST, overlap: None }
    }

    /// It differs between queries, so the rounds count the cells.
    fn cells_per_residue(&self) -> u64 {
        0
    }

    fn nanoseconds_per_residue(&self) -> f64 {
        let per_cell = match self.detail {
            _ if self.solved.is_some() => 0.0,
            Detail::Score => 0.11,
            Detail::Identity | Detail::Path => 0.23,
        };
        let columns = match &self.subjects {
            Subjects::Held { total_len, are_queries, .. } => total_len / if *are_queries { 2 } else { 1 },
            Subjects::Zipped(partners) => partners.first_len,
        };
        per_cell * (columns * self.align.strands_tried()) as f64
    }

    fn is_sequential(&self) -> bool {
        self.solved.is_some()
    }

    fn cpu_worker(&self, _: Simd) -> Box<dyn Worker<Found<T>> + '_> {
        Box::new(PassWorker { pass: self, solver: Solver::new(Aligner::Cpu) })
    }

    fn gpu_worker(&self, slot: Slot, _: &Layout) -> Result<Box<dyn Worker<Found<T>> + '_>> {
        let aligner = GpuAligner::new(slot, &self.align.scheme.scoring, self.align.ends)?;
        Ok(Box::new(PassWorker { pass: self, solver: Solver::new(Aligner::Gpu(Box::new(aligner))) }))
    }
}

struct PassWorker<'a, T> {
    pass: &'a Pass<'a, T>,
    solver: Solver,
}

impl<T: Send> Worker<Found<T>> for PassWorker<'_, T> {
    fn scan(&mut self, batch: &Batch, context: &WorkerContext<Found<T>>) -> Result<()> {
        let file = &self.pass.inputs.a.paths()[0];
        let query = |piece| {
            let residues = batch.residues(piece);
            Record {
                title: batch.title(piece),
                index: piece.record,
                file,
                len: residues.len() as u64,
                residues,
                offset: 0,
                frame: Default::default(),
            }
        };
        let queries: Vec<_> = batch.pieces.iter().map(query).collect();
        let mut rest = &queries[..];
        while !rest.is_empty() {
            let served = self.round(rest, batch.end.totals.records - rest.len() as u64, context)?;
            rest = &rest[served..];
        }
        Ok(())
    }
}

impl<T: Send> PassWorker<'_, T> {
    /// Serves some of these queries, which have `before` others before them, and says how many.
    fn round(&mut self, queries: &[Record], before: u64, context: &WorkerContext<Found<T>>) -> Result<usize> {
        let (pass, on_gpu) = (self.pass, self.solver.is_on_gpu());
        let own = pass.run.options.shard;
        let shards = own.map(|own| own.count).or(pass.solved.map(|solved| solved.shards));
        let (shard, in_a_row) = shards.map_or((0, u64::MAX), |shards| turn(before, shards));
        let queries = &queries[..queries.len().min(in_a_row as usize)];
        if own.is_some_and(|own| own.index != shard) {
            return match &pass.subjects {
                Subjects::Zipped(partners) => Ok(partners.take(before, queries, context.stop)?.len()),
                Subjects::Held { .. } => Ok(queries.len()),
            };
        }
        let (most_cells, most_pairs) = round_size(pass, on_gpu);
        let mut run = |queries: &[Record], subjects: &[Record], subject_residues: &[&[u8]], pairing| {
            let pairs = Pairs { queries: &residues_of(queries), subjects: subject_residues, pairing };
            let other_strands: Vec<_> = match pass.align.strands {
                Strands::Plus => Vec::new(),
                _ => context.pool.install(|| pairs.queries.par_iter().map(|query| reverse_complement(query)).collect()),
            };
            let reversed = &Vec::from_iter(other_strands.iter().map(Vec::as_slice));
            Round { pass, shard, queries, subjects, pairs, reversed }.run(&mut self.solver, context)
        };
        match &pass.subjects {
            Subjects::Zipped(partners) => {
                let partners = partners.take(before, &queries[..queries.len().min(most_pairs)], context.stop)?;
                let paired =
                    queries.iter().zip(&partners).filter_map(|(query, partner)| Some((*query, partner.as_ref()?)));
                let (queries, subjects): (Vec<_>, Vec<_>) =
                    paired.map(|(query, partner)| (query, record(partner, pass.inputs.subjects()))).unzip();
                run(&queries, &subjects, &residues_of(&subjects), Pairing::Zip)?;
                Ok(partners.len())
            }
            Subjects::Held { records, residues, total_len, are_queries } => {
                let first = if *are_queries { records.len().min(before as usize + 1) } else { 0 };
                let subjects = (records.len() - first).max(1);
                let (query_residues, mut taken) = (most_cells / total_len.max(&1), 0);
                let fitting = queries.iter().take_while(|query| {
                    taken += query.residues.len();
                    taken <= query_residues
                });
                // The pairs that a round leaves out idle their lanes, so they must be a small share.
                let most = if *are_queries { (subjects / 16).max(if on_gpu { 128 } else { 16 }) } else { usize::MAX };
                let count = fitting.take(most.min(most_pairs / subjects)).count().max(1);
                let pairing = if *are_queries { Pairing::From(0) } else { Pairing::All };
                run(&queries[..count], &records[first..], &residues[first..], pairing)?;
                Ok(count)
            }
        }
    }
}
