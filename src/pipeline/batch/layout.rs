//! The sizes of batches and pieces.

/// How records are packed.
#[derive(Clone, Copy, Debug)]
pub struct Layout {
    /// Residues in a full batch.
    pub batch: usize,
    /// Residues in the first batch. Each later one is four times as large, up to `batch`.
    pub first_batch: usize,
    /// Longer records are cut into pieces of this length.
    pub piece: usize,
    /// Residues that a piece repeats from the one before; less than `piece`. `None` refuses longer records.
    pub overlap: Option<usize>,
}

impl Layout {
    /// A batch of shorter records holds fewer residues.
    pub const LEAST_MEAN_PIECE: usize = 64;

    /// No batch holds more bytes.
    pub fn capacity(&self) -> usize {
        self.batch.max(self.piece).next_multiple_of(64)
    }

    /// No batch holds more pieces.
    pub fn most_pieces(&self) -> usize {
        (self.capacity() / Self::LEAST_MEAN_PIECE).max(1024)
    }
}
