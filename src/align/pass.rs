//! The job on the pipeline: cuts each batch of A into rounds.

use super::partners::Partners;
use super::plot::Plot;
use super::reducer::Found;
use super::round::Round;
use super::shard::{Solved, turn};
use super::solver::Solver;
use super::{Align, Inputs, LONGEST, record};
use crate::device::{Simd, Slot};
use crate::error::Result;
use crate::output::{Printer, Record};
use crate::pairwise::{Aligner, Detail, GpuAligner, Pairing, Pairs};
use crate::pipeline::{Batch, Job, Layout, Run, Sink, Worker};
use std::sync::Mutex;
use std::time::Instant;

/// A round takes about a quarter of a second: this many cells on a GPU, or on each thread of the CPU.
const GPU_CELLS: usize = 1 << 40;
const THREAD_CELLS: usize = 1 << 31;
const GPU_BATCH: usize = 16 << 20;
const THREAD_BATCH: usize = 1 << 19;

pub enum Subjects<'a> {
    Held {
        records: &'a [Record<'a>],
        residues: Vec<&'a [u8]>,
        total_len: usize,
        /// They are A itself, so a query meets only those after it.
        are_queries: bool,
    },
    Zipped(Partners),
}

impl<'a> Subjects<'a> {
    pub fn held(records: &'a [Record<'a>], are_queries: bool) -> Self {
        let residues = residues_of(records);
        Self::Held { records, total_len: residues.iter().map(|residues| residues.len()).sum(), residues, are_queries }
    }
}

fn residues_of<'a>(records: &[Record<'a>]) -> Vec<&'a [u8]> {
    records.iter().map(|record| record.residues).collect()
}

pub struct Pass<'a> {
    pub align: &'a Align,
    pub printer: Printer<'a>,
    pub subjects: Subjects<'a>,
    pub plot: Option<&'a Plot>,
    pub detail: Detail,
    /// For a merge.
    pub solved: Option<&'a Solved>,
    pub run: &'a Run,
    inputs: &'a Inputs,
    /// How many workers are aligning, and since when any has been.
    busy: Mutex<(usize, Instant)>,
}

impl<'a> Pass<'a> {
    pub fn new(
        align: &'a Align,
        inputs: &'a Inputs,
        printer: Printer<'a>,
        subjects: Subjects<'a>,
        plot: Option<&'a Plot>,
        solved: Option<&'a Solved>,
        run: &'a Run,
    ) -> Self {
        let detail = solved.map_or_else(|| align.detail(plot), |solved| solved.detail);
        Self { align, printer, subjects, plot, detail, solved, run, inputs, busy: Mutex::new((0, Instant::now())) }
    }

    /// Counts the time during which any worker is inside this, as the stage `align`.
    pub fn timed<T>(&self, work: impl FnOnce() -> T) -> T {
        let change = |by: isize| {
            let (workers, since) = &mut *self.busy.lock().expect("no panic under this lock");
            let elapsed = std::mem::replace(since, Instant::now()).elapsed();
            if *workers > 0 {
                self.run.stats.add_time("align", elapsed);
            }
            *workers = workers.saturating_add_signed(by);
        };
        change(1);
        let value = work();
        change(-1);
        value
    }

    /// The cells and the pairs of a full round. The pairs' results take some tens of megabytes.
    fn round_size(&self, on_gpu: bool) -> (usize, usize) {
        let cells = if on_gpu { GPU_CELLS } else { THREAD_CELLS * self.run.settings.threads };
        match self.detail {
            Detail::Score => (cells, 1 << 22),
            Detail::Identity => (cells / 2, 1 << 21),
            Detail::Path => (cells / 2, 1 << 19),
        }
    }
}

impl Job for Pass<'_> {
    type Found = Found;

    /// About one round, so that workers take turns and checkpoints are close together.
    fn batch_size(&self, on_gpu: bool) -> usize {
        let most = if on_gpu { GPU_BATCH } else { GPU_BATCH.min(THREAD_BATCH * self.run.settings.threads) };
        let Subjects::Held { records, total_len, are_queries, .. } = &self.subjects else { return most };
        let ((cells, pairs), count) = (self.round_size(on_gpu), records.len().max(1));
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

    fn is_sequential(&self) -> bool {
        self.solved.is_some()
    }

    fn cpu_worker(&self, _: Simd) -> Box<dyn Worker<Found> + '_> {
        Box::new(PassWorker { pass: self, solver: Solver::new(Aligner::Cpu) })
    }

    fn gpu_worker(&self, slot: Slot, _: &Layout) -> Result<Box<dyn Worker<Found> + '_>> {
        let aligner = GpuAligner::new(slot, &self.align.scheme.scoring, self.align.ends)?;
        Ok(Box::new(PassWorker { pass: self, solver: Solver::new(Aligner::Gpu(Box::new(aligner))) }))
    }
}

struct PassWorker<'a> {
    pass: &'a Pass<'a>,
    solver: Solver,
}

impl Worker<Found> for PassWorker<'_> {
    fn scan(&mut self, batch: &Batch, sink: &Sink<Found>) -> Result<()> {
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
                reading: Default::default(),
            }
        };
        let queries: Vec<_> = batch.pieces.iter().map(query).collect();
        let mut rest = &queries[..];
        while !rest.is_empty() {
            let served = self.round(rest, batch.end.totals.records - rest.len() as u64, sink)?;
            rest = &rest[served..];
        }
        Ok(())
    }
}

impl PassWorker<'_> {
    /// Serves some of these queries, which have `before` others before them, and says how many.
    fn round(&mut self, queries: &[Record], before: u64, sink: &Sink<Found>) -> Result<usize> {
        let (pass, on_gpu) = (self.pass, self.solver.is_on_gpu());
        let own = pass.run.settings.shard;
        let shards = own.map(|own| own.count).or(pass.solved.map(|solved| solved.shards));
        let (shard, in_a_row) = shards.map_or((0, u64::MAX), |shards| turn(before, shards));
        let queries = &queries[..queries.len().min(in_a_row as usize)];
        if own.is_some_and(|own| own.index != shard) {
            return match &pass.subjects {
                Subjects::Zipped(partners) => Ok(partners.take(before, queries, sink.stop)?.len()),
                Subjects::Held { .. } => Ok(queries.len()),
            };
        }
        let (most_cells, most_pairs) = pass.round_size(on_gpu);
        let mut run = |queries: &[Record], subjects: &[Record], subject_residues: &[&[u8]], pairing| {
            let pairs = Pairs { queries: &residues_of(queries), subjects: subject_residues, pairing };
            Round { pass, shard, queries, subjects, pairs }.run(&mut self.solver, sink)
        };
        match &pass.subjects {
            Subjects::Zipped(partners) => {
                let partners = partners.take(before, &queries[..queries.len().min(most_pairs)], sink.stop)?;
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
