//! A job under way.

use super::Error;
use super::rows::{Cells, Reading};
use crate::error::{Error as Inner, Result};
use crate::pipeline::Watch;
use crate::stop::Stop;
use std::fmt;
use std::io::{self, BufRead, BufReader, PipeReader};
use std::sync::Arc;
use std::thread::JoinHandle;

/// The rows of a running job, in the command line's order.
///
/// They are complete only if they end without an error. The job waits while they are not read, so they take little
/// memory. Dropping them cancels the job and waits for it to end.
#[must_use = "dropping the rows cancels the job"]
pub struct Rows<Row> {
    output: BufReader<PipeReader>,
    reading: Reading<Row>,
    line: Vec<u8>,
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

    /// The notes and warnings so far, which the command line prints to standard error. Their wording may change.
    pub fn messages(&self) -> Vec<String> {
        self.watch.messages()
    }

    /// Makes the rows end with [`ErrorKind::Cancelled`](super::ErrorKind::Cancelled), unless they have ended.
    pub fn cancel(&self) {
        self.stop.raise();
    }
}

impl<Row> Rows<Row> {
    pub(super) fn new(
        output: PipeReader,
        reading: Reading<Row>,
        thread: JoinHandle<Result<()>>,
        stop: Stop,
        watch: Arc<Watch>,
    ) -> Self {
        let control = Control { stop, watch };
        Self { output: BufReader::new(output), reading, line: Vec::new(), thread: Some(thread), control }
    }

    /// A handle that outlives the rows.
    pub fn control(&self) -> Control {
        self.control.clone()
    }

    /// `None` at the end of the output. A job that fails may leave half a line.
    fn read_row(&mut self) -> Result<Option<Row>> {
        loop {
            self.line.clear();
            self.output.read_until(b'\n', &mut self.line).map_err(Inner::writing)?;
            self.control.stop.check()?;
            let Some(line) = self.line.strip_suffix(b"\n") else { return Ok(None) };
            if !std::mem::take(&mut self.reading.has_header) {
                return Ok(Some((self.reading.row)(&mut Cells::of(&String::from_utf8_lossy(line)))));
            }
        }
    }

    /// Closing the pipe instead would raise SIGPIPE, which not every program ignores.
    fn end(&mut self) -> Option<std::thread::Result<Result<()>>> {
        let thread = self.thread.take()?;
        self.control.cancel();
        let _ = io::copy(&mut self.output, &mut io::sink());
        Some(thread.join())
    }
}

impl<Row> Iterator for Rows<Row> {
    type Item = Result<Row, Error>;

    fn next(&mut self) -> Option<Self::Item> {
        self.thread.as_ref()?;
        let read = match self.read_row() {
            Ok(Some(row)) => return Some(Ok(row)),
            other => other.map(drop),
        };
        let outcome = self.end()?.unwrap_or_else(|panic| std::panic::resume_unwind(panic));
        read.and(outcome).err().map(|error| Err(Error(error)))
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
