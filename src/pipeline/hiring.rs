//! What a scan needs before its first batch: a layout, workers and rooms.

use super::room::Room;
use super::{Backend, BackendChoice, Batch, Job, Layout, Position, Run, Worker};
use crate::device::{Gpu, Slot};
use crate::error::{Error, Result};
use crate::input::{Files, Stream};
use std::sync::Arc;

/// Two workers a device: one copies or finishes a batch while the other computes.
const WORKERS_PER_DEVICE: usize = 2;
/// For batches that are being filled or reduced. More are no quicker.
pub(super) const SPARE_BUFFERS: usize = 2;
/// About what one thread can clear while a GPU opens. A larger room would keep the scan waiting.
const MOST_READY_BYTES: usize = 384 << 20;
const SMALLEST_RETRY: usize = 1 << 16;
/// A job that asks for far smaller batches than the resident ones is so heavy that reading anew costs it little.
const MOST_OVERSIZE: usize = 8;

type Workers<'a, Found> = Vec<Box<dyn Worker<Found> + 'a>>;
type Hired<'a, Found> = (Layout, Workers<'a, Found>);
pub(super) type Resident<'a> = &'a [Arc<Batch>];

impl Run {
    fn wanted_batch_size(&self, job: &impl Job, database: &Files, on_gpu: bool) -> usize {
        let wanted = self.settings.batch_size.unwrap_or_else(|| job.batch_size(on_gpu));
        database.most_residues().map_or(wanted, |most| wanted.min((most as usize).max(SMALLEST_RETRY)))
    }

    /// Uses the time in which a GPU starts, if one does: the stream reads ahead, and rooms get their pages.
    /// Producers that meet a new huge page together would each clear a copy of it.
    pub(super) fn get_ahead(&self, job: &impl Job, database: &Files, stream: &mut Stream) -> Vec<Room> {
        let is_starting = || self.settings.backend != BackendChoice::Cpu && self.opened_backend().is_none();
        let Some(residues) = database.most_residues().filter(|_| is_starting() && Gpu::count().is_ok()) else {
            return Vec::new();
        };
        stream.give_head_start();
        let layout = job.layout(true, self.wanted_batch_size(job, database, true));
        let count = (MOST_READY_BYTES.min(residues as usize) / layout.capacity())
            .min(self.workers_per_gpu(job) + SPARE_BUFFERS);
        (0..count).take_while(|_| is_starting()).map_while(|_| Room::with_pages(&layout).ok()).collect()
    }

    /// Makes the workers, halving the batches until they fit the GPU's memory.
    pub(super) fn hire<'a, J: Job>(&self, job: &'a J, database: &Files) -> Result<Hired<'a, J::Found>> {
        let on_gpu = self.backend()?.is_gpu();
        let mut batch_size = self.wanted_batch_size(job, database, on_gpu);
        loop {
            let layout = job.layout(on_gpu, batch_size);
            match self.workers_for(job, &layout) {
                Err(Error::DeviceMemory) if batch_size > SMALLEST_RETRY => batch_size /= 2,
                other => return Ok((layout, other?)),
            }
        }
    }

    /// The resident batches after `from`, with workers for them, if they suit the job and the GPU's memory.
    pub(super) fn hire_for_resident<'a, J: Job>(
        &self,
        job: &'a J,
        from: Position,
    ) -> Result<Option<(Resident<'_>, Hired<'a, J::Found>)>> {
        let Some(packed) = self.host.as_ref().and_then(|host| host.packed.as_deref()) else { return Ok(None) };
        let on_gpu = self.backend()?.is_gpu();
        if self.settings.batch_size.is_none() && packed.batch_size() / MOST_OVERSIZE > job.batch_size(on_gpu) {
            return Ok(None);
        }
        let layout = job.layout(on_gpu, packed.batch_size());
        let Some(batches) = packed.after(from, &layout) else { return Ok(None) };
        match self.workers_for(job, &layout) {
            Err(Error::DeviceMemory) => Ok(None),
            other => Ok(Some((batches, (layout, other?)))),
        }
    }

    fn workers_for<'a, J: Job>(&self, job: &'a J, layout: &Layout) -> Result<Workers<'a, J::Found>> {
        match self.backend()? {
            Backend::Cpu(simd) if job.is_sequential() => Ok(vec![job.cpu_worker(*simd)]),
            Backend::Cpu(simd) => Ok((0..WORKERS_PER_DEVICE).map(|_| job.cpu_worker(*simd)).collect()),
            Backend::Gpu(gpus) => (gpus.iter().cycle().take(gpus.len() * self.workers_per_gpu(job)))
                .map(|gpu| job.gpu_worker(Slot::new(gpu)?, layout))
                .collect(),
        }
    }

    fn workers_per_gpu(&self, job: &impl Job) -> usize {
        // Scarce memory does more good in larger batches.
        WORKERS_PER_DEVICE + usize::from(job.wants_third_worker() && self.settings.gpu_memory.is_none())
    }
}
