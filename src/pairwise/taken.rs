//! The pairs of letters that earlier alignments hold, by the tile of the matrix that they lie in.

use super::alignment::Alignment;
use foldhash::HashMap;

/// A tile's column and row, in tiles.
pub type Place = (usize, usize);

/// A cell, counted from its tile's first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub struct Mark {
    pub column: u16,
    pub row: u16,
}

/// Each tile's marks are in order.
pub struct Taken(pub HashMap<Place, Vec<Mark>>);

impl Taken {
    /// `side` is that of a tile, a power of two.
    pub fn of(alignments: &[Alignment], side: usize) -> Self {
        Self::moved(alignments, side, |row, column| Some((row, column)))
    }

    /// `to` says where each row and column goes, if anywhere.
    pub fn moved(alignments: &[Alignment], side: usize, to: impl Fn(usize, usize) -> Option<(usize, usize)>) -> Self {
        let mut tiles = HashMap::<_, Vec<_>>::default();
        for ((row, column), len) in alignments.iter().flat_map(Alignment::pair_runs) {
            for (row, column) in (0..len).filter_map(|at| to(row + at, column + at)) {
                let mark = Mark { column: (column & (side - 1)) as u16, row: (row & (side - 1)) as u16 };
                tiles.entry((column >> side.ilog2(), row >> side.ilog2())).or_default().push(mark);
            }
        }
        tiles.values_mut().for_each(|marks| marks.sort());
        Self(tiles)
    }

    pub fn at(&self, place: Place) -> &[Mark] {
        self.0.get(&place).map_or(&[], Vec::as_slice)
    }
}
