//! One long pair on several threads: the blocks between the grid's lines, an antidiagonal at a time.

use super::Pair;
use super::ends::End;
use super::grid::{Block, Filler, Lines, OnCpu};
use crate::error::Result;
use rayon::prelude::*;

/// In a smaller block, the threads would mostly wait for each other.
const LEAST_CELLS: usize = 1 << 22;

/// Uses the current pool.
pub(super) struct OnThreads;

impl Filler for OnThreads {
    fn fill(&mut self, pair: &Pair, block: &mut Block, mut lines: Option<&mut Lines>) -> Result<End> {
        let (rows, columns, (height, width)) = (block.rows.len(), block.columns.len(), block.lines().step);
        if rows * columns < LEAST_CELLS || rows <= height || columns <= width {
            return OnCpu.fill(pair, block, lines);
        }
        let (down, across) = (rows.div_ceil(height), columns.div_ceil(width));
        let mut tops: Vec<_> = block.top.chunks(width).map(<[_]>::to_vec).collect();
        // Each with its corner.
        let mut lefts: Vec<_> =
            (0..rows).step_by(height).map(|row| block.left[row..=rows.min(row + height)].to_vec()).collect();
        let mut best = End::default();
        for diagonal in 0..down + across - 1 {
            let places = (diagonal.saturating_sub(across - 1)..down.min(diagonal + 1)).map(|row| (row, diagonal - row));
            let mut parts = Vec::new();
            for (row, column) in places.clone() {
                let (top, left) = (std::mem::take(&mut tops[column]), std::mem::take(&mut lefts[row]));
                if let Some(lines) = &mut lines {
                    lines.tops.resize(down, Vec::new());
                    lines.tops[row].extend(&top);
                    lines.lefts[column].extend(&left[usize::from(row > 0)..]);
                }
                let (row, column) = (block.rows.start + row * height, block.columns.start + column * width);
                parts.push(Block { rows: row..row + left.len() - 1, columns: column..column + top.len(), top, left });
            }
            let ends: Result<Vec<_>> = parts.par_iter_mut().map(|part| OnCpu.fill(pair, part, None)).collect();
            best = ends?.into_iter().fold(best, End::or);
            for ((row, column), part) in places.zip(parts) {
                (tops[column], lefts[row]) = (part.top, part.left);
            }
        }
        block.top = tops.concat();
        block.left = lefts[0][..1].iter().chain(lefts.iter().flat_map(|left| &left[1..])).copied().collect();
        Ok(best)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::device::Simd;
    use crate::pairwise::{Ends, cases, reference};

    #[test]
    fn a_block_whose_borders_are_past_16_bits_keeps_its_best_cell() {
        use crate::bio::{matrix::Matrix, scoring::Scoring};
        let scoring = &Scoring { matrix: Matrix::uniform(8, -8), gap_open: 5, gap_extend: 2 };
        for len in [4800, 5400, 6000] {
            let letters = &cases::sequence(&mut fastrand::Rng::with_seed(1), len);
            let pair =
                Pair { query: letters, subject: letters, scoring, ends: Ends::Local, simd: Simd::best(), stop: None };
            assert_eq!(pair.score_with(&mut OnThreads).unwrap(), 8 * len as i32);
        }
    }

    #[test]
    fn threads_trace_the_reference_path() {
        let random = &mut fastrand::Rng::with_seed(1);
        for (turn, scoring) in cases::schemes(random).iter().enumerate() {
            let (rows, columns) = [(2049, 2100), (1024, 4200), (8300, 513)][turn % 3];
            let query = &cases::sequence(random, rows);
            let (subject, ends) = (&cases::relative(random, query, columns), Ends::ALL[turn % 4]);
            let pair = Pair { query, subject, scoring, ends, simd: Simd::best(), stop: None };
            let expected = reference::align(query, subject, scoring, ends);
            assert_eq!(pair.score_with(&mut OnThreads).unwrap(), expected.score, "scheme {turn}");
            assert_eq!(pair.align_with(&mut OnThreads).unwrap(), expected, "scheme {turn}");
        }
    }
}
