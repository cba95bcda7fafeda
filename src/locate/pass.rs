//! The job on the pipeline, and its CPU worker.

use super::confirm::{Candidate, Confirmer, Full, Match, Reach};
use super::filter::{Filters, Method};
use super::gpu::{GpuWorker, SharedTables};
use super::probes::{Probes, Rules};
use crate::device::{Simd, Slot};
use crate::error::Result;
use crate::pipeline::{Batch, Job, Layout, Sink, Worker};
use rayon::prelude::*;
use std::ops::Range;

/// How many results the buffers hold. A range that gives more is done again in shorter ones.
#[derive(Clone, Copy)]
pub struct Capacity {
    /// One task on the CPU.
    pub task: usize,
    /// One launch on a GPU.
    pub launch: usize,
}

impl Default for Capacity {
    fn default() -> Self {
        Self { task: 1 << 15, launch: 1 << 22 }
    }
}

pub struct Pass {
    pub probes: Probes,
    pub filters: Filters,
    pub reach: Reach,
    pub capacity: Capacity,
    pub tables: SharedTables,
    threads: usize,
}

impl Pass {
    /// Runs on the current thread pool.
    pub fn new(probes: Probes, rules: &Rules, flank: usize, method: Method, text_len: u64) -> Self {
        let filters = Filters::new(&probes, &rules.alphabet, method, text_len);
        let reach = Reach { before: flank, after: probes.longest + flank };
        let threads = rayon::current_num_threads();
        Self { probes, filters, reach, capacity: Capacity::default(), tables: SharedTables::default(), threads }
    }
}

impl Job for Pass {
    type Found = Vec<Match>;

    fn batch_size(&self, on_gpu: bool) -> usize {
        if on_gpu { 64 << 20 } else { self.threads.clamp(2, 8) << 20 }
    }

    fn layout(&self, _: bool, batch_size: usize) -> Layout {
        let overlap = self.reach.before + self.reach.after;
        let piece = batch_size.min(1 << 20).max(4 * overlap);
        Layout { batch: batch_size, first_batch: 1 << 20, piece, overlap: Some(overlap) }
    }

    fn cells_per_residue(&self) -> u64 {
        0
    }

    fn cpu_worker(&self, simd: Simd) -> Box<dyn Worker<Self::Found> + '_> {
        const NANOSECONDS_PER_TASK: f32 = 2e7;
        let longest = ((NANOSECONDS_PER_TASK / self.filters.cost) as usize).clamp(1 << 11, 1 << 17);
        Box::new(CpuWorker { pass: self, simd, tasks: Tasks::new(self, longest) })
    }

    fn gpu_worker(&self, slot: Slot, layout: &Layout) -> Result<Box<dyn Worker<Self::Found> + '_>> {
        Ok(Box::new(GpuWorker::new(self, slot, layout)?))
    }
}

struct CpuWorker<'a> {
    pass: &'a Pass,
    simd: Simd,
    tasks: Tasks<'a>,
}

impl Worker<Vec<Match>> for CpuWorker<'_> {
    fn scan(&mut self, batch: &Batch, sink: &Sink<Vec<Match>>) -> Result<()> {
        let Self { pass: Pass { filters, .. }, simd, .. } = *self;
        filters.prepare_cpu(sink.pool);
        self.tasks
            .run(batch, 0..batch.text().len(), sink, |range, limit| filters.scan(batch.text(), range, limit, simd))
    }
}

/// A length of text that shrinks when a buffer fills, and grows back while they stay mostly empty.
pub struct Step {
    pub len: usize,
    longest: usize,
}

impl Step {
    pub fn new(longest: usize) -> Self {
        Self { len: longest, longest }
    }

    pub fn overflowed(&mut self, tried: usize) {
        self.len = (self.len.min(tried) / 4).max(1);
    }

    pub fn fitted(&mut self, results: usize, capacity: usize) {
        if results <= capacity / 4 {
            self.len = self.longest.min(self.len * 2);
        }
    }
}

/// Spreads a range of starts over the pool, and sends their matches on in order and in bounded memory.
pub struct Tasks<'a> {
    pass: &'a Pass,
    step: Step,
}

impl<'a> Tasks<'a> {
    /// No task spans more than `longest` starts.
    pub fn new(pass: &'a Pass, longest: usize) -> Self {
        Self { pass, step: Step::new(longest) }
    }

    /// `candidates` gives those of a range, sorted, and may refuse if they are more than a limit.
    pub fn run(
        &mut self,
        batch: &Batch,
        mut range: Range<usize>,
        sink: &Sink<Vec<Match>>,
        candidates: impl Fn(Range<usize>, usize) -> Result<Vec<Candidate>, Full> + Sync,
    ) -> Result<()> {
        const TASKS_PER_THREAD: usize = 4;
        let Pass { probes, reach, capacity, .. } = self.pass;
        let task = |range: Range<usize>| {
            // One start cannot be split, and has no more matches than the probes have positions.
            let limit = if range.len() == 1 { usize::MAX } else { capacity.task };
            let (candidates, mut confirmer) = (candidates(range, limit)?, Confirmer::new(probes, limit));
            confirmer.confirm_batch(batch, *reach, &candidates)?;
            Ok((candidates.len().max(confirmer.matches.len()), confirmer.matches))
        };
        while !range.is_empty() {
            sink.stop.check()?;
            let starts = range.clone().step_by(self.step.len).take(sink.pool.current_num_threads() * TASKS_PER_THREAD);
            let ranges: Vec<_> = starts.map(|start| start..range.end.min(start + self.step.len)).collect();
            let outcomes: Vec<Result<_, Full>> = sink.pool.install(|| ranges.par_iter().cloned().map(task).collect());
            let (mut portion, mut fullest) = (Vec::new(), 0);
            for (done, outcome) in ranges.into_iter().zip(outcomes) {
                let Ok((results, mut matches)) = outcome else {
                    self.step.overflowed(done.len());
                    fullest = usize::MAX;
                    break;
                };
                (range.start, fullest) = (done.end, fullest.max(results));
                portion.append(&mut matches);
                if portion.len() >= capacity.task {
                    sink.send(std::mem::take(&mut portion))?;
                }
            }
            if !portion.is_empty() {
                sink.send(portion)?;
            }
            self.step.fitted(fullest, capacity.task);
        }
        Ok(())
    }
}
