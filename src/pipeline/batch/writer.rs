//! Carries out the packer's plan as it is made: each slice is written to its batch by the producer that parsed it.

use super::buffer::{BatchBuffer, BufferPool, Filled, OpenBuffer};
use super::records::Origin;
use super::{Batch, Piece, Position};
use crate::bio::alphabet::{PAD, WORD};
use crate::error::{Error, Result};
use crate::input::{Parsed, ParsedRecord};
use crate::pipeline::run::Stats;
use crate::stop::Stop;
use crossbeam_channel::Receiver;
use std::ops::Range;
use std::sync::Arc;

/// Residues of a parsed slice, and the padding that follows them in the batch.
pub struct Fragment {
    pub parsed: Arc<Parsed>,
    pub range: Range<usize>,
    pub padding: usize,
}

/// A piece, and any whole records that follow it both in the batch and in the slice where it ends.
pub struct Series {
    pub first: Piece,
    pub followers: Range<usize>,
}

/// What one slice adds to the batch: a piece is listed with its last residues.
struct SliceCopy {
    parsed: Arc<Parsed>,
    /// Ranges of residues, each with its padding.
    copies: Vec<(Range<usize>, usize)>,
    series: Vec<Series>,
}

/// A batch that producers may still be writing.
pub struct Planned {
    batch: Batch,
    filled: Receiver<Filled>,
}

pub struct BatchWriter<'a> {
    buffers: BufferPool,
    stop: &'a Stop,
    open: Option<OpenBuffer>,
    pending: Option<SliceCopy>,
}

impl<'a> BatchWriter<'a> {
    pub fn new(buffers: BufferPool, stop: &'a Stop) -> Self {
        Self { buffers, stop, open: None, pending: None }
    }

    pub fn copy(&mut self, Fragment { parsed, range, padding }: Fragment) -> Result<()> {
        if self.pending.as_ref().is_some_and(|pending| !Arc::ptr_eq(&pending.parsed, &parsed)) {
            self.dispatch()?;
        }
        let pending = self.pending.get_or_insert_with(|| SliceCopy { parsed, copies: Vec::new(), series: Vec::new() });
        match pending.copies.last_mut() {
            Some(last @ (_, 0)) if last.0.end == range.start => *last = (last.0.start..range.end, padding),
            _ => pending.copies.push((range, padding)),
        }
        Ok(())
    }

    /// Lists pieces whose residues were just copied.
    pub fn list(&mut self, series: Series) {
        self.pending.as_mut().expect("a piece has residues").series.push(series);
    }

    /// Has a producer write what was asked for so far.
    pub fn dispatch(&mut self) -> Result<()> {
        let Some(SliceCopy { parsed, copies, series }) = self.pending.take() else { return Ok(()) };
        let mut open = self.open.take().map_or_else(|| self.buffers.begin_batch(self.stop), Ok)?;
        let bytes = copies.iter().map(|(range, padding)| range.len() + padding).sum();
        let region = open.region(bytes, series.iter().map(|series| 1 + series.followers.len()).sum());
        self.open = Some(open);
        parsed.on_its_thread(move |parsed| {
            let write_text = |mut rest: &mut [u8]| {
                for (range, padding) in copies {
                    let (residues, after) = rest.split_at_mut(range.len());
                    parsed.write_codes(range, residues);
                    after[..padding].fill(PAD);
                    rest = &mut after[padding..];
                }
            };
            region.write(write_text, series.into_iter().flat_map(|series| series.pieces(parsed)));
        });
        Ok(())
    }

    pub fn end_batch(
        &mut self,
        len: usize,
        origins: Vec<Origin>,
        end: Position,
        bytes_done: u64,
        ends_input: bool,
    ) -> Result<Planned> {
        self.dispatch()?;
        let (pieces, word_starts, buffer, on_devices) = Default::default();
        let pool = Some(self.buffers.give_back.clone());
        let batch = Batch { pieces, end, bytes_done, ends_input, origins, len, buffer, pool, on_devices, word_starts };
        Ok(Planned { batch, filled: self.open.take().expect("no batch is empty").close() })
    }
}

impl Series {
    fn pieces(self, parsed: &Parsed) -> impl Iterator<Item = Piece> {
        let (first, records) = (self.first, &parsed.records[self.followers]);
        let after_first = first.start + first.len.next_multiple_of(WORD as u32);
        let followers = (first.record + 1..).zip(records).map(move |(record, &ParsedRecord { start, len, title })| {
            Piece { start: after_first + (start - records[0].start), len, record, title, ..first }
        });
        std::iter::once(first).chain(followers)
    }
}

impl Planned {
    pub fn wait(self, stats: &Stats, stop: &Stop) -> Result<Batch> {
        let Self { mut batch, filled } = self;
        let (BatchBuffer { text, pieces, mut word_starts }, time) = stop.receive(&filled)?.ok_or(Error::Stopped)?;
        stats.add_time("copy_to_batches", time);
        word_starts.push((batch.len / WORD) as u32);
        (batch.buffer, batch.pieces, batch.word_starts) = (Some(text), pieces, word_starts);
        Ok(batch)
    }
}
