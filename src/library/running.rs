//! A job under way.

use super::Error;
use super::sinks::RowSink;
use crate::error::{Error as Inner, Result};
use crate::pipeline::{Supervision, Watch};
use crate::stop::Stop;
use crossbeam_channel::{Receiver, bounded, never};
use std::fmt;
use std::sync::Arc;
use std::thread::JoinHandle;

/// The rows of a running job, in the command line's order.
///
/// They are complete only if they end without an error. The job waits while they are not read, so they take little
/// memory. Dropping them cancels the job and waits for it to end.
#[must_use = "dropping the rows cancels the job"]
pub struct Rows<Row> {
    channel: Receiver<Vec<Row>>,
    received: std::vec::IntoIter<Row>,
    /// `None` once the job has ended.
    thread: Option<JoinHandle<Result<()>>>,
    control: Control,
}

/// Watches and cancels a job, from any thread.
#[derive(Clone)]
pub struct Control {
    stop: Stop,
    watch: Arc<Watch>,
}

impl Control {
    /// The finished share of the present pass, from 0 to 1. A search makes one pass for each block of queries.
    pub fn progress(&self) -> f64 {
        self.watch.fraction()
    }

    /// A few words on the present pass, such as its queries and its rate. Their wording may change.
    pub fn stage(&self) -> String {
        self.watch.stage()
    }

    /// The notes and warnings so far, which the command line prints to standard error. Their wording may change.
    pub fn messages(&self) -> Vec<String> {
        self.watch.messages()
    }

    /// Makes the rows end with [`ErrorKind::Cancelled`](super::ErrorKind::Cancelled), unless they have ended.
    pub fn cancel(&self) {
        self.stop.raise();
    }
}

impl<Row: Send + 'static> Rows<Row> {
    pub(super) fn start(job: impl FnOnce(&RowSink<Row>, Supervision) -> Result<()> + Send + 'static) -> Result<Self> {
        /// Lets the job go on while the caller works, and bounds the memory.
        const DELIVERIES_AHEAD: usize = 4;
        let (control, (sender, channel)) =
            (Control { stop: Stop::default(), watch: Arc::new(Watch::new()) }, bounded(DELIVERIES_AHEAD));
        let supervision =
            Supervision { stop: control.stop.clone(), watch: Some(control.watch.clone()), ..Supervision::default() };
        let thread =
            std::thread::Builder::new().name("seqsweep".into()).spawn(move || job(&RowSink::new(sender), supervision));
        let thread = thread.map_err(|source| Inner::Io { action: "cannot start the job".into(), source })?;
        Ok(Self { channel, received: Default::default(), thread: Some(thread), control })
    }
}

impl<Row> Rows<Row> {
    /// A handle that outlives the rows.
    pub fn control(&self) -> Control {
        self.control.clone()
    }

    /// `None` when the job has sent its last row.
    fn receive(&mut self) -> Result<Option<Row>> {
        loop {
            self.control.stop.check()?;
            if let Some(row) = self.received.next() {
                return Ok(Some(row));
            }
            let Some(rows) = self.control.stop.receive(&self.channel)? else { return Ok(None) };
            self.received = rows.into_iter();
        }
    }

    fn end(&mut self) -> Option<std::thread::Result<Result<()>>> {
        let thread = self.thread.take()?;
        self.control.cancel();
        // A job that waits to send its rows must learn that nobody takes them.
        self.channel = never();
        Some(thread.join())
    }
}

impl<Row> Iterator for Rows<Row> {
    type Item = Result<Row, Error>;

    fn next(&mut self) -> Option<Self::Item> {
        self.thread.as_ref()?;
        let received = match self.receive() {
            Ok(Some(row)) => return Some(Ok(row)),
            other => other.map(drop),
        };
        let outcome = self.end()?.unwrap_or_else(|panic| std::panic::resume_unwind(panic));
        received.and(outcome).err().map(|error| Err(Error(error)))
    }
}

impl<Row> std::iter::FusedIterator for Rows<Row> {}

impl<Row> Drop for Rows<Row> {
    fn drop(&mut self) {
        self.end();
    }
}

impl<Row> fmt::Debug for Rows<Row> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Rows").field("control", &self.control).finish_non_exhaustive()
    }
}

impl fmt::Debug for Control {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Control").field("progress", &self.progress()).finish_non_exhaustive()
    }
}
