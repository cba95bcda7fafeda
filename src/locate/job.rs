//! A pass as the pipeline runs it, and its CPU worker.

use super::confirm::Match;
use super::gpu::GpuWorker;
use super::pass::Pass;
use super::tasks::Tasks;
use crate::device::{Simd, Slot};
use crate::error::Result;
use crate::pipeline::{Batch, Job, Layout, Worker, WorkerContext};

impl Job for Pass {
    type Found = Vec<Match>;

    fn batch_size(&self, on_gpu: bool) -> usize {
        if on_gpu { 64 << 20 } else { self.threads.clamp(2, 8) << 20 }
    }

    fn layout(&self, _: bool, batch_size: usize) -> Layout {
        let overlap = self.reach.overlap();
        let piece = batch_size.min(1 << 20).max(4 * overlap);
        Layout { batch: batch_size, first_batch: 1 << 20, piece, overlap: Some(overlap) }
    }

    fn cells_per_residue(&self) -> u64 {
        0
    }

    fn nanoseconds_per_residue(&self) -> f64 {
        self.finder.cost().into()
    }

    fn cpu_worker(&self, simd: Simd) -> Box<dyn Worker<Self::Found> + '_> {
        const NANOSECONDS_PER_TASK: f32 = 2e7;
        let longest = ((NANOSECONDS_PER_TASK / self.finder.cost()) as usize).clamp(1 << 11, 1 << 17);
        Box::new(CpuWorker { pass: self, simd, tasks: Tasks::new(self, simd, longest) })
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
    fn scan(&mut self, batch: &Batch, context: &WorkerContext<Vec<Match>>) -> Result<()> {
        let Self { pass: Pass { finder, .. }, simd, .. } = *self;
        finder.prepare_cpu(context.pool);
        self.tasks
            .run(batch, 0..batch.text().len(), context, |range, limit| finder.scan(batch.text(), range, limit, simd))
    }
}
