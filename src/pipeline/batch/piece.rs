//! Places in a database.

use crate::input::Mark;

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
    /// The start of the record that it lies in.
    pub fn record_start(self) -> Self {
        Self { done: 0, totals: Totals { residues: self.totals.residues - self.done, ..self.totals }, ..self }
    }

    /// Whether one that was read from a file can lie in a database of this many files.
    pub fn is_sound(&self, files: usize) -> bool {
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
