//! The pairs of one batch that must be scored.

use super::rule::LONGEST_SEEDED;
use super::table::Table;
use crate::pipeline::{Batch, Piece};

pub struct Survivors<'a> {
    table: &'a Table,
    /// For each query a row, with a bit for each piece in which it has a seed.
    seeded: Vec<u32>,
    /// A row with the pieces that every query is scored against.
    exempt: Vec<u32>,
}

pub fn is_seeded(piece: &Piece) -> bool {
    piece.is_whole_record() && piece.len as usize <= LONGEST_SEEDED
}

/// Words in a row of bits.
pub fn row_len(pieces: usize) -> usize {
    pieces.div_ceil(32)
}

impl<'a> Survivors<'a> {
    pub(super) fn new(table: &'a Table, batch: &Batch, seeded: Vec<u32>) -> Self {
        let bits = |pieces: &[Piece]| pieces.iter().rfold(0, |bits, piece| bits << 1 | u32::from(!is_seeded(piece)));
        Self { table, seeded, exempt: batch.pieces.chunks(32).map(bits).collect() }
    }

    /// Whether the query is scored against some pieces only.
    pub fn limits(&self, query: usize) -> bool {
        self.table.needs[query].is_some()
    }

    fn row(&self, query: usize) -> impl Iterator<Item = u32> {
        self.seeded[query * self.exempt.len()..].iter().zip(&self.exempt).map(|(seeded, exempt)| seeded | exempt)
    }

    /// How many those pieces are.
    pub fn count(&self, query: usize) -> usize {
        self.row(query).filter(|&bits| bits != 0).map(|bits| bits.count_ones() as usize).sum()
    }

    /// Those pieces, in order.
    pub fn of(&self, query: usize) -> Vec<u32> {
        let mut pieces = Vec::new();
        for (first, mut bits) in (0..).step_by(32).zip(self.row(query)) {
            while bits != 0 {
                pieces.push(first + bits.trailing_zeros());
                bits &= bits - 1;
            }
        }
        pieces
    }
}
