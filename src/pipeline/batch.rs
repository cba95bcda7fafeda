//! The unit that travels through the pipeline.

use super::room::Room;
use crate::bio::alphabet::WORD;
use crate::device::{Buffer, HostBuffer, Slot};
use crate::error::Result;
use crate::input::Mark;
use crossbeam_channel::Sender;
use std::mem::take;
use std::sync::Arc;

/// A record, or a stretch of a long one. Never empty.
#[derive(Clone, Copy, Debug)]
pub struct Piece {
    /// Where it starts in the batch's text: a multiple of four.
    pub start: u32,
    pub len: u32,
    /// The record's number from 0, over all files.
    pub record: u64,
    /// Where it starts in the record.
    pub offset: u64,
    /// How many of its first residues the previous piece held too.
    pub repeated: u32,
    /// The record ends here, so its length is `offset + len`.
    pub last: bool,
    pub(super) origin: u32,
    pub(super) title: (u32, u32),
}

impl Piece {
    pub fn is_whole_record(&self) -> bool {
        self.last && self.offset == 0 && self.repeated == 0
    }
}

/// How much of the database lies before some point.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub struct Totals {
    /// Finished records that have residues.
    pub records: u64,
    pub residues: u64,
}

/// Where a scan goes on after a batch. The default is the start.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub struct Position {
    /// A place at or before the start of `record`, from which the input can be read again.
    pub mark: Mark,
    pub record: u64,
    /// Residues of `record` that have been scanned.
    pub done: u64,
    pub totals: Totals,
}

impl Position {
    /// Whether one that was read from a file can lie in a database of this many files.
    pub(super) fn is_sound(&self, files: usize) -> bool {
        let Self { mark, record, done, totals } = *self;
        let Mark { file, offset, lines, records, earlier_records, bytes, flaws } = mark;
        let counts = [offset, lines, bytes, flaws.empty_records, flaws.dropped_bytes, record, done, totals.residues];
        (file as usize) < files
            && [earlier_records, records, record].is_sorted()
            && totals.records <= record
            && counts.iter().all(|&count| count < 1 << 60)
    }
}

impl std::fmt::Display for Position {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "record {}", indicatif::HumanCount(self.record.saturating_add(1)))?;
        if self.done > 0 { write!(f, ", after residue {}", indicatif::HumanCount(self.done)) } else { Ok(()) }
    }
}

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
    pub(super) bytes_done: u64,
    pub(super) origins: Vec<Origin>,
    pub(super) len: usize,
    pub(super) buffer: Option<HostBuffer>,
    pub(super) pool: Option<Sender<Room>>,
    /// Copies of the text that stay on GPUs.
    pub(super) on_devices: Vec<Buffer<u8>>,
    /// Where each piece starts and where the last ends, in words.
    pub word_starts: Vec<u32>,
}

impl Batch {
    /// A batch of these whole records without titles, for checking workers outside a scan.
    pub fn of_records(records: &[Vec<u8>]) -> Result<Self> {
        let mut buffer = HostBuffer::new(records.iter().map(|record| record.len() + 3).sum())?;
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
            // The packer may have finished, and then nobody wants the room.
            let _ = pool.send(Room { text, pieces: take(&mut self.pieces), word_starts: take(&mut self.word_starts) });
        }
    }
}
