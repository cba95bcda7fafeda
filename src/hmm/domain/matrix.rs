//! Forward's whole matrix in bounded memory: one block of rows at a time, and the row before each block.

use crate::device::vector::FloatLanes;
use crate::error::Result;
use crate::hmm::score::{Flanks, Forward, Profile, Specials};
use crate::stop::Stop;
use std::ops::Range;

/// Vectors of nodes in a block, unless the rows before the blocks would then take more.
const BLOCK: usize = 1 << 17;

/// One thread's working memory for envelopes and regions.
pub struct Matrix {
    /// From row 0.
    pub specials: Vec<Specials>,
    /// Of the block in hand, at the start. Decoding writes over them.
    pub rows: Vec<[FloatLanes; 3]>,
    /// Room for decoding's own rows.
    pub accuracies: Vec<[FloatLanes; 2]>,
    first_rows: Vec<[FloatLanes; 3]>,
    row: Vec<[FloatLanes; 3]>,
    vectors_in_block: usize,
    rows_in_block: usize,
}

impl Default for Matrix {
    fn default() -> Self {
        Self::with_blocks_of(BLOCK)
    }
}

impl Matrix {
    /// The size of blocks changes no result.
    pub fn with_blocks_of(vectors_in_block: usize) -> Self {
        let (specials, rows, accuracies, first_rows, row) = Default::default();
        Self { specials, rows, accuracies, first_rows, row, vectors_in_block, rows_in_block: 0 }
    }

    /// Fills all blocks, and gives their number. The last is then in hand.
    pub fn fill(&mut self, profile: &Profile, flanks: Flanks, residues: &[u8], stop: &Stop) -> Result<usize> {
        let (vectors, len) = (profile.odds.vectors, residues.len());
        self.rows_in_block = (self.vectors_in_block / vectors).max(len.isqrt()).min(len);
        if self.rows.len() < self.rows_in_block * vectors {
            self.rows.resize(self.rows_in_block * vectors, Default::default());
            self.accuracies.resize(self.rows.len(), Default::default());
        }
        self.specials.clear();
        self.specials.resize(len + 1, flanks.start());
        self.first_rows.clear();
        self.first_rows.resize(vectors, Default::default());
        let blocks = len.div_ceil(self.rows_in_block);
        for block in 0..blocks {
            self.refill(block, profile, flanks, residues, stop)?;
            self.first_rows.extend_from_slice(&self.row);
        }
        Ok(blocks)
    }

    /// The residues of a block.
    pub fn span(&self, block: usize) -> Range<usize> {
        block * self.rows_in_block..((block + 1) * self.rows_in_block).min(self.specials.len() - 1)
    }

    /// Brings a block in hand. The other arguments are as they were for [`Self::fill`].
    pub fn refill(
        &mut self,
        block: usize,
        profile: &Profile,
        flanks: Flanks,
        residues: &[u8],
        stop: &Stop,
    ) -> Result<()> {
        let (span, Profile { odds, simd, .. }) = (self.span(block), profile);
        self.row.clear();
        self.row.extend_from_slice(&self.first_rows[block * odds.vectors..][..odds.vectors]);
        let (specials, residues) = (&mut self.specials[span.start..], &residues[span]);
        Forward { odds, flanks, residues, row: &mut self.row, specials, kept: &mut self.rows }.fill(*simd);
        stop.check()
    }
}
