//! The unit that travels through the pipeline.

use super::buffer::BatchBuffer;
use super::{Piece, Position, Totals};
use crate::bio::alphabet::WORD;
use crate::device::{Buffer, HostBuffer, Slot};
use crate::error::{Error, Result};
use crossbeam_channel::Sender;
use std::mem::take;
use std::sync::Arc;

/// The titles of one parsed slice, and their file.
#[derive(Clone)]
pub(super) struct Origin {
    pub file: u32,
    pub titles: Arc<Vec<u8>>,
}

/// Pieces end to end in database order, each padded with zeros to a multiple of four. Never empty.
pub struct Batch {
    pub pieces: Vec<Piece>,
    pub end: Position,
    pub bytes_done: u64,
    /// Whether the packer saw the input end before it let this batch go.
    pub ends_input: bool,
    pub(super) origins: Vec<Origin>,
    pub(super) len: usize,
    pub(super) buffer: Option<HostBuffer>,
    pub(super) pool: Option<Sender<BatchBuffer>>,
    /// Copies of the text that stay on GPUs.
    pub(super) on_devices: Vec<Buffer<u8>>,
    /// Where each piece starts and where the last ends, in words.
    pub word_starts: Vec<u32>,
}

impl Batch {
    /// A batch of these whole records without titles, for a worker outside a scan.
    pub fn of_records(records: &[impl AsRef<[u8]>]) -> Result<Self> {
        let records = records.iter().map(AsRef::as_ref);
        let mut buffer = HostBuffer::new(records.clone().map(|record| record.len() + 3).sum())?;
        let (mut pieces, mut start, mut totals) = (Vec::new(), 0, Totals::default());
        for (record, residues) in (0..).zip(records) {
            buffer[start..][..residues.len()].copy_from_slice(residues);
            let len = residues.len() as u32;
            pieces.push(Piece {
                start: start as u32,
                len,
                record,
                offset: 0,
                repeated: 0,
                last: true,
                origin: 0,
                title: (0, 0),
            });
            start += residues.len().next_multiple_of(WORD);
            totals = Totals { records: record + 1, residues: totals.residues + u64::from(len) };
        }
        let end = Position { record: totals.records, totals, ..Position::default() };
        let origins = vec![Origin { file: 0, titles: Arc::default() }];
        let starts = pieces.iter().map(|piece| piece.start).chain([start as u32]);
        Ok(Self {
            word_starts: starts.map(|start| start / WORD as u32).collect(),
            pieces,
            end,
            bytes_done: 0,
            ends_input: false,
            origins,
            len: start,
            buffer: Some(buffer),
            pool: None,
            on_devices: Vec::new(),
        })
    }

    fn buffer(&self) -> &HostBuffer {
        self.buffer.as_ref().expect("the buffer leaves only on drop")
    }

    /// All codes, padding included.
    pub fn text(&self) -> &[u8] {
        &self.buffer()[..self.len]
    }

    pub fn residues(&self, piece: &Piece) -> &[u8] {
        &self.text()[piece.start as usize..][..piece.len as usize]
    }

    /// The header line without its `>`.
    pub fn title(&self, piece: &Piece) -> &[u8] {
        &self.origins[piece.origin as usize].titles[piece.title.0 as usize..piece.title.1 as usize]
    }

    pub fn file(&self, piece: &Piece) -> u32 {
        self.origins[piece.origin as usize].file
    }

    /// The host memory that it holds on to, after giving up spare capacity.
    pub fn shrink(&mut self) -> usize {
        self.pieces.shrink_to_fit();
        self.word_starts.shrink_to_fit();
        let titles: usize = self.pieces.iter().map(|piece| (piece.title.1 - piece.title.0) as usize).sum();
        self.len + titles + self.pieces.capacity() * (size_of::<Piece>() + size_of::<u32>())
    }

    /// Leaves a copy of the text on each of these GPUs, or on none if one of them is full.
    pub fn keep_on(&mut self, slots: &[Slot]) -> Result<bool> {
        match slots.iter().map(|slot| slot.buffer_of(self.text())).collect() {
            Err(Error::DeviceMemory) => return Ok(false),
            copies => self.on_devices = copies?,
        }
        Ok(true)
    }

    /// Copies the text to the device.
    pub fn upload(&self, slot: &Slot, target: &mut Buffer<u8>) -> Result<()> {
        match self.on_devices.iter().find(|copy| slot.reaches(copy)) {
            Some(copy) => slot.copy(copy, target),
            None => slot.upload_pinned(self.buffer(), self.len, target),
        }
    }
}

impl Drop for Batch {
    fn drop(&mut self) {
        if let (Some(pool), Some(text)) = (&self.pool, self.buffer.take()) {
            // The packer may have finished, and then nobody wants the buffer.
            let _ = pool.send(BatchBuffer {
                text,
                pieces: take(&mut self.pieces),
                word_starts: take(&mut self.word_starts),
            });
        }
    }
}
