//! The border between the pipeline and a job.

use crate::device::{Simd, Slot};
use crate::error::{Error, Result};
use crate::pipeline::batch::{Batch, Layout};
use crate::pipeline::run::Priority;
use crate::stop::Stop;

/// What to compute during one pass over the database.
pub trait Job: Sync {
    /// A portion of a batch's results.
    type Found: Send;

    /// Residues in a batch, unless the user says otherwise.
    fn batch_size(&self, on_gpu: bool) -> usize;

    fn layout(&self, on_gpu: bool, batch_size: usize) -> Layout;

    /// Matrix cells that each database residue costs, for the rate; 0 if the job fills no matrix.
    fn cells_per_residue(&self) -> u64;

    /// Roughly what each database residue takes on one thread of the CPU, for choosing the back end.
    fn nanoseconds_per_residue(&self) -> f64;

    /// Whether one worker must see all batches, in order. Only the CPU back end heeds it.
    fn is_sequential(&self) -> bool {
        false
    }

    /// Whether a GPU often stands idle with two workers, because both are between their long kernels.
    fn wants_third_worker(&self) -> bool {
        false
    }

    /// The worker should spread each batch over [`WorkerContext::pool`].
    fn cpu_worker(&self, simd: Simd) -> Box<dyn Worker<Self::Found> + '_>;

    /// Allocates what the largest batch needs. After [`Error::DeviceMemory`] the pipeline tries smaller batches.
    fn gpu_worker(&self, slot: Slot, layout: &Layout) -> Result<Box<dyn Worker<Self::Found> + '_>>;
}

pub trait Worker<Found>: Send {
    fn scan(&mut self, batch: &Batch, context: &WorkerContext<Found>) -> Result<()>;
}

/// What a worker has during one batch. Its results reach the reducer in the order sent.
pub struct WorkerContext<'a, Found> {
    pub(super) deliver: &'a (dyn Fn(Found) -> Result<()> + Sync),
    /// Workers poll this at least every few tenths of a second.
    pub stop: &'a Stop,
    /// The run's threads. Never send from inside the pool: a blocked send there could starve the batch before.
    pub pool: &'a rayon::ThreadPool,
    pub(super) yields_to: Option<&'a Priority>,
}

impl<Found> WorkerContext<'_, Found> {
    /// In a server, lets quicker jobs go first. The pipeline calls it between batches. Hold no GPU's turn meanwhile.
    pub fn give_way(&self) {
        self.yields_to.into_iter().for_each(|priority| priority.wait_for_quick_jobs(self.stop));
    }

    /// Whether [`Self::give_way`] would wait.
    pub fn is_in_the_way(&self) -> bool {
        self.yields_to.is_some_and(Priority::has_quick_jobs)
    }

    /// For a worker inside this one, whose results go to `deliver`.
    pub fn with<'b, Other>(&'b self, deliver: &'b (dyn Fn(Other) -> Result<()> + Sync)) -> WorkerContext<'b, Other> {
        WorkerContext { deliver, stop: self.stop, pool: self.pool, yields_to: self.yields_to }
    }

    /// Blocks while the reducer is behind, which bounds the memory of a job with many results.
    pub fn send(&self, found: Found) -> Result<()> {
        (self.deliver)(found)
    }
}

impl<Found: Send> dyn Worker<Found> + '_ {
    /// Scans one batch outside a pipeline and gives all that was found, for checks.
    pub fn collect(&mut self, batch: &Batch, pool: &rayon::ThreadPool) -> Result<Vec<Found>> {
        let (channel, results) = crossbeam_channel::unbounded();
        let deliver = &|found| channel.send(found).map_err(|_| Error::Stopped);
        self.scan(batch, &WorkerContext { deliver, stop: &Stop::default(), pool, yields_to: None })?;
        Ok(results.try_iter().collect())
    }
}

/// Gathers results, batch after batch in database order, on the thread that called `scan`.
pub trait Reducer<Found> {
    fn take(&mut self, batch: &Batch, found: Found) -> Result<()>;

    /// All of the batch's results have been taken.
    fn end_batch(&mut self, batch: &Batch) -> Result<()>;
}
