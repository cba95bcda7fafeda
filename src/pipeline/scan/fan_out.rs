//! One scan that feeds the reducers of several runs.

use super::job::{Job, Reducer};
use super::stages::{MESSAGES_AHEAD, Message, Pending, Scan};
use crate::error::{Error, Result};
use crate::pipeline::batch::Totals;
use crossbeam_channel::{Receiver, Sender, bounded};

/// The scan's end of the channel to one run.
pub struct FanOutSender<Found> {
    batches: Sender<Pending<Found>>,
    whole: Sender<()>,
}

/// The run's end.
pub struct FanOutReceiver<Found> {
    batches: Receiver<Pending<Found>>,
    /// Tells the end of the database from a scan that broke off.
    whole: Receiver<()>,
}

pub fn fan_out_channel<Found>() -> (FanOutSender<Found>, FanOutReceiver<Found>) {
    // A batch that waited in the channel of a run that has ended would never be taken.
    let (batches, whole) = (bounded(0), bounded(1));
    (FanOutSender { batches: batches.0, whole: whole.0 }, FanOutReceiver { batches: batches.1, whole: whole.1 })
}

impl<J: Job> Scan<'_, J> {
    /// `share` cuts a message of results into one for each run. The scan goes on as long as any of them does.
    pub fn fan_out(&self, runs: Vec<&FanOutSender<J::Found>>, share: impl Fn(J::Found) -> Vec<J::Found>) -> Result<()> {
        self.start(|pending, stop| {
            let mut totals = Totals::default();
            while let Some((batch, results)) = stop.receive(&pending)?.transpose()? {
                let announce = |run: &&FanOutSender<_>| {
                    let (sender, receiver) = bounded::<Message<_>>(MESSAGES_AHEAD);
                    run.batches.send(Ok((batch.clone(), receiver))).ok().map(|()| sender)
                };
                let senders: Vec<_> = runs.iter().map(announce).collect();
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
        runs.iter().for_each(|run| _ = run.whole.send(()));
        Ok(())
    }

    /// As [`Self::reduce`] from the start, with another run's workers. If they fail, this gives [`Error::Stopped`].
    pub fn follow(&self, shared: FanOutReceiver<J::Found>, reducer: &mut dyn Reducer<J::Found>) -> Result<Totals> {
        self.measured(|| {
            let totals = self.reduce_pending(shared.batches, reducer, &self.run.stop)?;
            shared.whole.recv().map(|()| totals).map_err(|_| Error::Stopped)
        })
    }
}
