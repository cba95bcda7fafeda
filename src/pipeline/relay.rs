//! One scan that feeds the reducers of several runs.

use super::scan::{Message, PORTIONS_AHEAD, Pending};
use super::{Job, Position, Reducer, Run, Totals};
use crate::error::{Error, Result};
use crate::input::Files;
use crossbeam_channel::{Receiver, Sender, bounded};

/// The scan's end of a line to one run.
pub struct Outlet<Found> {
    batches: Sender<Pending<Found>>,
    whole: Sender<()>,
}

/// The run's end.
pub struct Feed<Found> {
    batches: Receiver<Pending<Found>>,
    /// Tells the end of the database from a scan that broke off.
    whole: Receiver<()>,
}

pub fn line<Found>() -> (Outlet<Found>, Feed<Found>) {
    // A batch that waited in the line of a run that has ended would never be taken.
    let (batches, whole) = (bounded(0), bounded(1));
    (Outlet { batches: batches.0, whole: whole.0 }, Feed { batches: batches.1, whole: whole.1 })
}

impl Run {
    /// Scans the whole database. `share` cuts a portion of results into one for each outlet.
    /// The scan goes on as long as any outlet's run does.
    pub fn relay<J: Job>(
        &self,
        database: &Files,
        job: &J,
        outlets: Vec<&Outlet<J::Found>>,
        share: impl Fn(J::Found) -> Vec<J::Found>,
    ) -> Result<()> {
        self.scan_into(database, Position::default(), job, |pending, stop| {
            let mut totals = Totals::default();
            while let Some((batch, results)) = stop.receive(&pending)?.transpose()? {
                let announce = |outlet: &&Outlet<_>| {
                    let (sender, receiver) = bounded::<Message<_>>(PORTIONS_AHEAD);
                    outlet.batches.send(Ok((batch.clone(), receiver))).ok().map(|()| sender)
                };
                let senders: Vec<_> = outlets.iter().map(announce).collect();
                if senders.iter().all(Option::is_none) {
                    return Err(Error::Stopped);
                }
                while let Some(found) = stop.receive(&results)?.ok_or(Error::Stopped)?? {
                    for (sender, own) in senders.iter().zip(share(found)) {
                        let _ = sender.as_ref().map(|sender| sender.send(Ok(Some(own))));
                    }
                }
                senders.iter().flatten().for_each(|sender| _ = sender.send(Ok(None)));
                totals = batch.end.totals;
            }
            Ok(totals)
        })?;
        outlets.iter().for_each(|outlet| _ = outlet.whole.send(()));
        Ok(())
    }

    /// As [`Self::scan`] from the start, with another run's workers. If they fail, this gives [`Error::Stopped`].
    pub fn follow<J: Job>(
        &self,
        database: &Files,
        job: &J,
        feed: Feed<J::Found>,
        reducer: &mut dyn Reducer<J::Found>,
    ) -> Result<Totals> {
        self.measure_scan(database, Position::default(), job, || {
            let totals = self.reduce(feed.batches, Totals::default(), job.cells_per_residue(), reducer, &self.stop)?;
            feed.whole.recv().map(|()| totals).map_err(|_| Error::Stopped)
        })
    }
}
