//! One pass over a database: starts the stages, and reduces on the calling thread.

use super::hiring::{Resident, SPARE_BUFFERS};
use super::packer::Packer;
use super::room::{Room, Rooms};
use super::{Batch, Job, Position, Reducer, Run, Sink, Totals};
use crate::error::{Error, Result};
use crate::input::{Files, Stream};
use crate::stop::Stop;
use crossbeam_channel::{Receiver, Sender, bounded, unbounded};
use std::sync::Arc;
use std::time::Instant;

/// Portions of results that a worker may be ahead of the reducer, within one batch.
pub(super) const PORTIONS_AHEAD: usize = 64;

/// A portion of results, or `None` when the batch is done.
pub(super) type Message<Found> = Result<Option<Found>>;
pub(super) type Pending<Found> = Result<(Arc<Batch>, Receiver<Message<Found>>)>;

enum Supply<'a> {
    Streamed(Box<Stream>, Vec<Room>),
    Resident(Resident<'a>),
}

impl Run {
    /// Runs `job` over the database from a position on, and gives the size of the whole database.
    pub fn scan<J: Job>(
        &self,
        database: &Files,
        from: Position,
        job: &J,
        reducer: &mut dyn Reducer<J::Found>,
    ) -> Result<Totals> {
        self.scan_into(database, from, job, |pending, stop| {
            self.reduce(pending, from.totals, job.cells_per_residue(), reducer, stop)
        })
    }

    /// `consume` is the last stage.
    pub(super) fn scan_into<J: Job>(
        &self,
        database: &Files,
        from: Position,
        job: &J,
        consume: impl FnOnce(Receiver<Pending<J::Found>>, &Stop) -> Result<Totals>,
    ) -> Result<Totals> {
        if !from.is_sound(database.paths().len()) {
            return Err(self.damaged_checkpoint());
        }
        let (supply, (layout, workers)) = match self.hire_for_resident(job, from)? {
            Some((batches, hired)) => (Supply::Resident(batches), hired),
            None => {
                let mut stream = database.stream(from.mark, self.settings.threads)?;
                let (hired, ready) = std::thread::scope(|scope| {
                    let ready = scope.spawn(|| self.get_ahead(job, database, &mut stream));
                    (self.hire(job, database), ready.join().expect("making rooms does not panic"))
                });
                (Supply::Streamed(stream.into(), ready), hired?)
            }
        };
        let stop = &self.stop.child();
        self.stats.count("batch_size", layout.batch as u64);

        // The second channel bounds the first.
        let (to_workers, work) = unbounded::<(Arc<Batch>, Sender<Message<J::Found>>)>();
        let (to_reducer, pending) = bounded::<Pending<J::Found>>(workers.len());
        let rooms = workers.len() + SPARE_BUFFERS;
        let stages = || {
            std::thread::scope(|scope| {
                for mut worker in workers {
                    let work = work.clone();
                    scope.spawn(move || {
                        for (batch, channel) in work {
                            let sink = Sink { channel: &channel, stop, pool: &self.pool, host: self.host.as_ref() };
                            sink.give_way();
                            let outcome =
                                stop.check().and_then(|()| self.stats.time("compute", || worker.scan(&batch, &sink)));
                            drop(batch);
                            let _ = channel.send(outcome.map(|()| None));
                        }
                    });
                }
                drop(work);
                scope.spawn(move || {
                    let deliver = |batch: Arc<Batch>| {
                        let (sender, receiver) = bounded(PORTIONS_AHEAD);
                        to_workers.send((batch.clone(), sender)).map_err(|_| Error::Stopped)?;
                        to_reducer.send(Ok((batch, receiver))).map_err(|_| Error::Stopped)
                    };
                    let delivered = match supply {
                        Supply::Resident(batches) => batches.iter().cloned().try_for_each(deliver),
                        Supply::Streamed(stream, ready) => {
                            let rooms = Rooms::new(layout, rooms, ready);
                            self.keep_if_left_to_exit(&rooms);
                            (self.batches(scope, *stream, rooms, from, stop))
                                .try_for_each(|batch| deliver(Arc::new(batch?)))
                        }
                    };
                    if let Err(error) = delivered {
                        let _ = to_reducer.send(Err(error));
                    }
                });
                let totals = consume(pending, stop);
                stop.raise();
                totals
            })
        };
        self.measure_scan(database, from, job, stages)
    }

    pub(super) fn measure_scan(
        &self,
        database: &Files,
        from: Position,
        job: &impl Job,
        scan: impl FnOnce() -> Result<Totals>,
    ) -> Result<Totals> {
        let started = Instant::now();
        self.progress.begin_at(from.mark.bytes, database.bytes());
        let totals = scan();
        self.progress.end();
        self.stats.add_time("scan", started.elapsed());
        let totals = totals?;
        let residues = totals.residues - from.totals.residues;
        self.stats.add_work(residues, residues as f64 * job.cells_per_residue() as f64);
        self.stats.set_totals(totals);
        Ok(totals)
    }

    /// Every stage's error arrives here in database order, so the one reported does not depend on timing.
    pub(super) fn reduce<Found>(
        &self,
        pending: Receiver<Pending<Found>>,
        before: Totals,
        cells_per_residue: u64,
        reducer: &mut dyn Reducer<Found>,
        stop: &Stop,
    ) -> Result<Totals> {
        let mut totals = before;
        while let Some((batch, results)) = stop.receive(&pending)?.transpose()? {
            while let Some(found) = stop.receive(&results)?.ok_or(Error::Stopped)?? {
                self.stats.time("reduce", || reducer.take(&batch, found))?;
            }
            self.stats.time("reduce", || reducer.end_batch(&batch))?;
            totals = batch.end.totals;
            self.progress.advance(
                batch.bytes_done,
                u128::from(totals.residues - before.residues) * u128::from(cells_per_residue),
            );
        }
        Ok(totals)
    }

    /// Starts the packer.
    pub(super) fn batches<'scope>(
        &'scope self,
        scope: &'scope std::thread::Scope<'scope, '_>,
        mut stream: Stream,
        rooms: Rooms,
        from: Position,
        stop: &'scope Stop,
    ) -> impl Iterator<Item = Result<Batch>> {
        let (sender, planned) = bounded(1);
        scope.spawn(move || {
            if let Err(error) = Packer::new(self, rooms, from, stop, &sender).pack(&mut stream) {
                let _ = sender.send(Err(error));
            }
        });
        planned.into_iter().map(|planned| planned?.wait(self, stop))
    }
}
