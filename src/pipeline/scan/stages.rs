//! Starts the stages of a scan, and reduces on the calling thread.

use super::job::{Job, Reducer, WorkerContext};
use super::workers::{Resident, Workers};
use crate::error::{Error, Result};
use crate::input::Stream;
use crate::pipeline::batch::{Batch, Position, Totals, pack};
use crate::pipeline::database::Database;
use crate::pipeline::run::Run;
use crate::pipeline::stored::Checkpoint;
use crate::stop::Stop;
use crossbeam_channel::{Receiver, Sender, bounded, unbounded};
use std::sync::Arc;
use std::time::Instant;

/// Messages that a worker may be ahead of the reducer, within one batch.
pub(super) const MESSAGES_AHEAD: usize = 64;
/// For batches that are being filled or reduced. More are no quicker.
const SPARE_BUFFERS: usize = 2;

/// Some of a batch's results, or `None` when the batch is done.
pub(super) type Message<Found> = Result<Option<Found>>;
pub(super) type Pending<Found> = Result<(Arc<Batch>, Receiver<Message<Found>>)>;

enum Supply<'a> {
    Streamed(Box<Stream>),
    Resident(Resident<'a>),
}

/// A job's pass over a database, from a position on.
pub struct Scan<'a, J> {
    pub job: &'a J,
    pub database: &'a Database,
    pub from: Position,
    pub run: &'a Run,
}

impl<J: Job> Scan<'_, J> {
    /// Gives the size of the whole database.
    pub fn reduce(&self, reducer: &mut dyn Reducer<J::Found>) -> Result<Totals> {
        self.start(|pending, stop| self.reduce_pending(pending, reducer, stop))
    }

    /// `consume` is the last stage.
    pub(super) fn start(
        &self,
        consume: impl FnOnce(Receiver<Pending<J::Found>>, &Stop) -> Result<Totals>,
    ) -> Result<Totals> {
        let Self { job, database, from, run } = *self;
        if !from.is_sound(database.files.paths().len()) {
            return Err(Checkpoint::of(run).damaged());
        }
        run.expect_work(self.residues_left(), job.nanoseconds_per_residue());
        let started = Instant::now();
        let (supply, Workers { layout, list: workers }) = match Workers::for_resident(job, database, from, run)? {
            Some((workers, batches)) => (Supply::Resident(batches), workers),
            None => {
                let stream = database.files.stream(from.mark, run.engine.threads)?;
                (Supply::Streamed(stream.into()), Workers::for_stream(job, database, run)?)
            }
        };
        run.stats.add_time("start_workers", started.elapsed());
        let (stop, yields_to) = (&run.stop.child(), run.supervision.yields_to.as_deref());
        run.stats.count("batch_size", layout.batch as u64);

        // The second channel bounds the first.
        let (to_workers, work) = unbounded::<(Arc<Batch>, Sender<Message<J::Found>>)>();
        let (to_reducer, pending) = bounded::<Pending<J::Found>>(workers.len());
        let buffers = workers.len() + SPARE_BUFFERS;
        self.measured(|| {
            std::thread::scope(|scope| {
                for mut worker in workers {
                    let work = work.clone();
                    scope.spawn(move || {
                        for (batch, channel) in work {
                            let deliver = &|found| channel.send(Ok(Some(found))).map_err(|_| Error::Stopped);
                            let context = WorkerContext { deliver, stop, pool: &run.pool, yields_to };
                            context.give_way();
                            let outcome =
                                stop.check().and_then(|()| run.stats.time("compute", || worker.scan(&batch, &context)));
                            drop(batch);
                            let _ = channel.send(outcome.map(|()| None));
                        }
                    });
                }
                drop(work);
                scope.spawn(move || {
                    let deliver = |batch: Arc<Batch>| {
                        let (sender, receiver) = bounded(MESSAGES_AHEAD);
                        to_workers.send((batch.clone(), sender)).map_err(|_| Error::Stopped)?;
                        to_reducer.send(Ok((batch, receiver))).map_err(|_| Error::Stopped)
                    };
                    let delivered = match supply {
                        Supply::Resident(batches) => batches.iter().cloned().try_for_each(deliver),
                        Supply::Streamed(stream) => pack(scope, (*stream, from), (layout, buffers), &run.stats, stop)
                            .try_for_each(|batch| deliver(Arc::new(batch?))),
                    };
                    if let Err(error) = delivered {
                        let _ = to_reducer.send(Err(error));
                    }
                });
                let totals = consume(pending, stop);
                stop.raise();
                totals
            })
        })
    }

    /// Roughly. `None` for a pipe.
    fn residues_left(&self) -> Option<u64> {
        let bytes = self.database.files.bytes()?;
        let left = bytes.saturating_sub(self.from.mark.bytes) as f64 / bytes.max(1) as f64;
        let shards = self.run.options.shard.map_or(1, |shard| shard.count);
        Some((self.database.expected_residues()? as f64 * left) as u64 / u64::from(shards))
    }

    /// Shows the progress of `scan`, and counts its work.
    pub(super) fn measured(&self, scan: impl FnOnce() -> Result<Totals>) -> Result<Totals> {
        let (Run { progress, stats, .. }, started) = (self.run, Instant::now());
        progress.begin_at(self.from.mark.bytes, self.database.files.bytes());
        let totals = scan();
        progress.end();
        stats.add_time("scan", started.elapsed());
        let totals = totals?;
        let residues = totals.residues - self.from.totals.residues;
        stats.add_work(residues, residues as f64 * self.job.cells_per_residue() as f64);
        stats.set_totals(totals);
        Ok(totals)
    }

    /// Every stage's error arrives here in database order, so the one reported does not depend on timing.
    pub(super) fn reduce_pending(
        &self,
        pending: Receiver<Pending<J::Found>>,
        reducer: &mut dyn Reducer<J::Found>,
        stop: &Stop,
    ) -> Result<Totals> {
        let (Run { progress, stats, .. }, cells_per_residue) = (self.run, self.job.cells_per_residue());
        let mut totals = self.from.totals;
        while let Some((batch, results)) = stop.receive(&pending)?.transpose()? {
            while let Some(found) = stop.receive(&results)?.ok_or(Error::Stopped)?? {
                stats.time("reduce", || reducer.take(&batch, found))?;
            }
            stats.time("reduce", || reducer.end_batch(&batch))?;
            totals = batch.end.totals;
            let residues = totals.residues - self.from.totals.residues;
            progress.advance(batch.bytes_done, u128::from(residues) * u128::from(cells_per_residue));
        }
        Ok(totals)
    }
}
