//! The border between the pipeline and a job.

use super::{Batch, Host};
use crate::device::{Simd, Slot};
use crate::error::{Error, Result};
use crate::stop::Stop;
use crossbeam_channel::Sender;

/// What to compute during one pass over the database.
pub trait Job: Sync {
    /// A portion of a batch's results.
    type Found: Send;

    /// Residues in a batch, unless the user says otherwise.
    fn batch_size(&self, on_gpu: bool) -> usize;

    fn layout(&self, on_gpu: bool, batch_size: usize) -> Layout;

    /// Matrix cells that each database residue costs, for the rate; 0 if the job fills no matrix.
    fn cells_per_residue(&self) -> u64;

    /// Whether one worker must see all batches, in order. Only the CPU back end heeds it.
    fn is_sequential(&self) -> bool {
        false
    }

    /// Whether a GPU often stands idle with two workers, because both are between their long kernels.
    fn wants_third_worker(&self) -> bool {
        false
    }

    /// The worker should spread each batch over [`Sink::pool`].
    fn cpu_worker(&self, simd: Simd) -> Box<dyn Worker<Self::Found> + '_>;

    /// Allocates what the largest batch needs. After [`Error::DeviceMemory`] the pipeline tries smaller batches.
    fn gpu_worker(&self, slot: Slot, layout: &Layout) -> Result<Box<dyn Worker<Self::Found> + '_>>;
}

/// How records are packed.
#[derive(Clone, Copy, Debug)]
pub struct Layout {
    /// Residues in a full batch.
    pub batch: usize,
    /// Residues in the first batch. Each later one is four times as large, up to `batch`.
    pub first_batch: usize,
    /// Longer records are cut into pieces of this length.
    pub piece: usize,
    /// Residues that a piece repeats from the one before; less than `piece`. `None` refuses longer records.
    pub overlap: Option<usize>,
}

impl Layout {
    /// No batch holds more bytes.
    pub fn capacity(&self) -> usize {
        self.batch.max(self.piece).next_multiple_of(64)
    }

    /// No batch holds more pieces.
    pub fn most_pieces(&self) -> usize {
        (self.capacity() / 64).max(1024)
    }
}

pub trait Worker<Found>: Send {
    fn scan(&mut self, batch: &Batch, sink: &Sink<Found>) -> Result<()>;
}

/// Takes a batch's results to the reducer, in the order sent.
pub struct Sink<'a, Found> {
    pub(super) channel: &'a Sender<Result<Option<Found>>>,
    /// Workers poll this at least every few tenths of a second.
    pub stop: &'a Stop,
    /// The run's threads. Never send from inside the pool: a blocked send there could starve the batch before.
    pub pool: &'a rayon::ThreadPool,
    pub(super) host: Option<&'a Host>,
}

impl<Found> Sink<'_, Found> {
    /// In a server, lets quicker jobs go first. The pipeline calls it between batches. Hold no GPU's turn meanwhile.
    pub fn give_way(&self) {
        self.host.into_iter().for_each(Host::give_way);
    }

    /// Whether [`Self::give_way`] would wait.
    pub fn is_in_the_way(&self) -> bool {
        self.host.is_some_and(Host::is_in_the_way)
    }

    /// Blocks while the reducer is behind, which bounds the memory of a job with many results.
    pub fn send(&self, found: Found) -> Result<()> {
        self.channel.send(Ok(Some(found))).map_err(|_| Error::Stopped)
    }
}

impl<Found> dyn Worker<Found> + '_ {
    /// Scans one batch outside a pipeline and gives all that was found, for checks.
    pub fn collect(&mut self, batch: &Batch, pool: &rayon::ThreadPool) -> Result<Vec<Found>> {
        let (channel, results) = crossbeam_channel::unbounded();
        self.scan(batch, &Sink { channel: &channel, stop: &Stop::default(), pool, host: None })?;
        results.try_iter().filter_map(Result::transpose).collect()
    }
}

/// Gathers results, batch after batch in database order, on the thread that called `scan`.
pub trait Reducer<Found> {
    fn take(&mut self, batch: &Batch, found: Found) -> Result<()>;

    /// All of the batch's results have been taken.
    fn end_batch(&mut self, batch: &Batch) -> Result<()>;
}
