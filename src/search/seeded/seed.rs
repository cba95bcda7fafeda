//! What workers find, and which piece answers for each part of a record.

use crate::pipeline::Piece;
use std::ops::Range;

/// A place that an alignment of a probe and a record is likely to pass.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Seed {
    pub probe: u32,
    /// For a translated record, whether the seed is on its reverse strand.
    pub reverse: bool,
    /// Seeds are extended from the highest down.
    pub score: i16,
    /// The number of the probe's residues before it.
    pub row: u32,
    /// The number of the record's letters before it, on the forward strand.
    pub column: u64,
}

/// Each seed with its record.
pub type Seeds = Vec<(u64, Seed)>;

/// Records are divided into windows of one size, and each window belongs to one piece that has the letters round it.
#[derive(Clone, Copy)]
pub struct Windows {
    pub size: usize,
    /// Letters on either side of a window that its seeds depend on.
    pub reach: usize,
}

impl Windows {
    /// What pieces must overlap by.
    pub fn overlap(self) -> usize {
        2 * self.reach + self.size
    }

    /// Counted from the piece's start.
    pub fn owned(self, piece: &Piece) -> Range<usize> {
        let border = |end: u32| {
            let in_record = (piece.offset + u64::from(end)).saturating_sub(self.reach as u64);
            (in_record - in_record % self.size as u64).saturating_sub(piece.offset) as usize
        };
        border(piece.repeated)..if piece.last { piece.len as usize } else { border(piece.len) }
    }
}
