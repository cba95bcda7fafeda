//! The pairs of letters that some alignments of one query and one subject hold.

use crate::pairwise::Alignment;
use std::collections::BTreeMap;
use std::ops::Range;

/// Runs are cut at multiples of this many subject positions, so that those near a cell are neighbours in the map.
const BLOCK: usize = 256;

/// The end of each run of pairs, by its block, its diagonal and its first subject position.
#[derive(Default)]
pub struct Paths(BTreeMap<(usize, isize, usize), usize>);

fn diagonal((row, column): (usize, usize)) -> isize {
    column as isize - row as isize
}

impl Paths {
    pub fn add(&mut self, alignment: &Alignment) {
        for (cell, len) in alignment.pair_runs() {
            for block in cell.1 / BLOCK..(cell.1 + len).div_ceil(BLOCK) {
                self.0.insert(
                    (block, diagonal(cell), cell.1.max(block * BLOCK)),
                    (cell.1 + len).min((block + 1) * BLOCK),
                );
            }
        }
    }

    /// Whether they pass this cell's subject position within so many diagonals of it.
    pub fn pass_near(&self, cell: (usize, usize), diagonals: isize) -> bool {
        let (block, own) = (cell.1 / BLOCK, diagonal(cell));
        let mut runs = self.0.range((block, own - diagonals, 0)..=(block, own + diagonals, usize::MAX));
        runs.any(|(&(.., start), &end)| (start..end).contains(&cell.1))
    }

    /// From the first to the last subject position at which a run of pairs is part of these alignments.
    pub fn shared(&self, cell: (usize, usize), len: usize) -> Option<Range<usize>> {
        let (own, columns) = (diagonal(cell), cell.1..cell.1 + len);
        let blocks = columns.start / BLOCK..columns.end.div_ceil(BLOCK);
        let runs = blocks.flat_map(|block| self.0.range((block, own, 0)..(block, own, columns.end)));
        let parts = runs.map(|(&(.., start), &end)| start.max(columns.start)..end.min(columns.end));
        parts.filter(|part| !part.is_empty()).reduce(|first, last| first.start..last.end)
    }
}
