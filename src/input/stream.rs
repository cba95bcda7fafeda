//! The producer stage: slices are parsed in parallel and handed on in order.

use super::parse::{Fault, Parsed, parse};
use super::slices::Slice;
use crate::error::{Error, Result};
use crate::stop::Stop;
use crossbeam_channel::{Receiver, Sender, bounded};
use std::ops::Range;
use std::path::PathBuf;

/// A place in the input, with the counts that lie before it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub struct Mark {
    pub file: u32,
    /// Bytes into the file's decompressed text.
    pub offset: u64,
    /// Lines of this file.
    pub lines: u64,
    /// Records begun, over all files.
    pub records: u64,
    /// Bytes on disk, over all files.
    pub bytes: u64,
}

type Outcome = Result<Parsed, Fault>;

pub struct Stream {
    paths: Vec<PathBuf>,
    slices: Receiver<(u32, Range<usize>, Receiver<Outcome>)>,
    at: Mark,
}

impl Stream {
    /// The threads are detached, and end when the stream is dropped: one may be stuck reading a silent pipe.
    pub(super) fn start(
        paths: Vec<PathBuf>,
        slices: impl Iterator<Item = Slice> + Send + 'static,
        at: Mark,
        producers: usize,
    ) -> Self {
        let (in_order, ordered) = bounded(4 * producers);
        let (to_producers, work) = bounded::<(Slice, Sender<Outcome>)>(4 * producers);
        for _ in 0..producers {
            let work = work.clone();
            std::thread::spawn(move || {
                work.iter().try_for_each(|(slice, done)| done.send(parse(&slice.map[slice.range])).ok())
            });
        }
        std::thread::spawn(move || {
            slices.into_iter().try_for_each(|slice| {
                let (done, outcome) = bounded(1);
                in_order.send((slice.file, slice.range.clone(), outcome)).ok()?;
                to_producers.send((slice, done)).ok()
            })
        });
        Self { paths, slices: ordered, at }
    }

    pub fn next(&mut self, stop: &Stop) -> Result<Option<Parsed>> {
        let Some((file, range, outcome)) = stop.receive(&self.slices)? else { return Ok(None) };
        if file != self.at.file {
            self.at = Mark { file, offset: 0, lines: 0, ..self.at };
        }
        let mut parsed = stop.receive(&outcome)?.ok_or(Error::Stopped)?.map_err(|fault| {
            let path = self.paths[file as usize].display();
            Error::Input(format!("{path}, line {}: {}", self.at.lines + fault.line + 1, fault.cause))
        })?;
        parsed.start = self.at;
        self.at.offset = range.end as u64;
        self.at.lines += parsed.lines;
        self.at.records += parsed.records.len() as u64 - u64::from(parsed.continues);
        self.at.bytes += range.len() as u64;
        parsed.bytes_done = self.at.bytes;
        Ok(Some(parsed))
    }
}
