//! What a scan needs before its first batch: a layout, and workers for it.

use super::job::{Job, Worker};
use crate::device::Slot;
use crate::error::{Error, Result};
use crate::pipeline::batch::{Batch, Layout, Position};
use crate::pipeline::database::Database;
use crate::pipeline::engine::Backend;
use crate::pipeline::run::Run;
use std::sync::Arc;

/// Two workers a device: one copies or finishes a batch while the other computes.
const WORKERS_PER_DEVICE: usize = 2;
const SMALLEST_RETRY: usize = 1 << 16;
/// A job that asks for far smaller batches than the resident ones is so heavy that reading anew costs it little.
const MOST_OVERSIZE: usize = 8;
/// A server's long job shows its progress between batches. On the CPU it gets this many, or one for each second or so.
const STEPS: u64 = 40;
const CELLS_PER_THREAD_SECOND: u64 = 20_000_000_000;
const SMALLEST_STEP: u64 = 1 << 18;

pub type Resident<'a> = &'a [Arc<Batch>];

pub struct Workers<'a, Found> {
    pub layout: Layout,
    pub list: Vec<Box<dyn Worker<Found> + 'a>>,
}

impl<'a, Found> Workers<'a, Found> {
    /// Halves the batches until they fit the GPU's memory.
    pub fn for_stream(job: &'a impl Job<Found = Found>, database: &Database, run: &Run) -> Result<Self> {
        let on_gpu = run.backend()?.is_gpu();
        let wanted = run
            .engine
            .batch_size
            .unwrap_or_else(|| job.batch_size(on_gpu).min(largest_step(job, database, on_gpu, run)));
        let most = database.files.most_residues().map_or(usize::MAX, |most| (most as usize).max(SMALLEST_RETRY));
        let mut batch_size = wanted.min(most);
        loop {
            match Self::new(job, job.layout(on_gpu, batch_size), run) {
                Err(Error::DeviceMemory) if batch_size > SMALLEST_RETRY => batch_size /= 2,
                other => return other,
            }
        }
    }

    /// Also gives the resident batches after `from`. `None` unless those suit the job and the GPU's memory.
    pub fn for_resident(
        job: &'a impl Job<Found = Found>,
        database: &'a Database,
        from: Position,
        run: &Run,
    ) -> Result<Option<(Self, Resident<'a>)>> {
        let Some(packed) = database.packed() else { return Ok(None) };
        let on_gpu = run.backend()?.is_gpu();
        let is_oversize = packed.batch_size() / MOST_OVERSIZE > job.batch_size(on_gpu)
            || packed.batch_size() > largest_step(job, database, on_gpu, run);
        if run.engine.batch_size.is_none() && is_oversize {
            return Ok(None);
        }
        let layout = job.layout(on_gpu, packed.batch_size());
        let Some(batches) = packed.after(from, &layout) else { return Ok(None) };
        match Self::new(job, layout, run) {
            Err(Error::DeviceMemory) => Ok(None),
            other => Ok(Some((other?, batches))),
        }
    }

    fn new(job: &'a impl Job<Found = Found>, layout: Layout, run: &Run) -> Result<Self> {
        // Scarce memory does more good in larger batches.
        let per_gpu = WORKERS_PER_DEVICE + usize::from(job.wants_third_worker() && run.engine.gpu_memory.is_none());
        let list = match run.backend()? {
            Backend::Cpu(simd) if job.is_sequential() => vec![job.cpu_worker(*simd)],
            Backend::Cpu(simd) => (0..WORKERS_PER_DEVICE).map(|_| job.cpu_worker(*simd)).collect(),
            Backend::Gpu(gpus) => (gpus.iter().cycle().take(gpus.len() * per_gpu))
                .map(|gpu| job.gpu_worker(Slot::new(gpu)?, &layout))
                .collect::<Result<_>>()?,
        };
        Ok(Self { layout, list })
    }
}

/// The largest batch with which a job's progress can be followed.
fn largest_step(job: &impl Job, database: &Database, on_gpu: bool, run: &Run) -> usize {
    let in_a_second = (CELLS_PER_THREAD_SECOND * run.engine.threads as u64).checked_div(job.cells_per_residue());
    match in_a_second.zip(database.files.most_residues()) {
        Some((in_a_second, residues)) if !on_gpu && run.supervision.yields_to.is_some() => {
            in_a_second.max(residues / STEPS).max(SMALLEST_STEP) as usize
        }
        _ => usize::MAX,
    }
}
