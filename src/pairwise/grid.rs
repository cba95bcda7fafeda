//! Pairs of any size, tile by tile, in memory proportional to their lengths.
//!
//! A traceback fills the matrix once and keeps only the lines of a coarse grid. Each block that the path crosses is
//! then treated in the same way, down to single tiles. Every cell that the path sees has the value that it has in the
//! full matrix, so the path is the same.

use super::ends::End;
use super::tile::{self, Edge, MOST_ROWS, Task, Tile, Walk};
use super::{Alignment, Ends};
use crate::bio::scoring::Scoring;
use crate::device::Simd;
use crate::device::vector::dispatch;
use crate::error::Result;
use crate::stop::Stop;
use std::ops::Range;

/// The most blocks along each side. The lines take 8 bytes a cell, and filling again adds about one part in this.
pub(super) const BLOCKS: usize = 16;
const TILE_CELLS: usize = 1 << 18;

/// One pair on the CPU.
#[derive(Clone, Copy)]
pub struct Pair<'a> {
    pub query: &'a [u8],
    pub subject: &'a [u8],
    pub scoring: &'a Scoring,
    pub ends: Ends,
    pub simd: Simd,
    /// The only cause of an error.
    pub stop: Option<&'a Stop>,
}

/// A rectangle of the matrix with its borders, laid out as a [`Tile`]'s.
pub(super) struct Block {
    pub rows: Range<usize>,
    pub columns: Range<usize>,
    pub top: Vec<Edge>,
    pub left: Vec<Edge>,
}

/// The borders of the smaller blocks that a block is cut into.
pub(super) struct Lines {
    /// Rows and columns of a smaller block.
    pub step: (usize, usize),
    pub tops: Vec<Vec<Edge>>,
    pub lefts: Vec<Vec<Edge>>,
}

/// What fills blocks, which is nearly all of the work on a long pair.
pub(super) trait Filler {
    /// Turns the block's borders into the opposite ones, and gives its best cell if the alignment is local.
    fn fill(&mut self, pair: &Pair, block: &mut Block, lines: Option<&mut Lines>) -> Result<End>;
}

pub(super) struct OnCpu;

impl Filler for OnCpu {
    fn fill(&mut self, pair: &Pair, block: &mut Block, lines: Option<&mut Lines>) -> Result<End> {
        pair.fill(block, lines)
    }
}

impl Block {
    fn tile_columns(&self) -> usize {
        TILE_CELLS / self.rows.len().clamp(1, MOST_ROWS).next_multiple_of(64)
    }

    fn is_one_tile(&self) -> bool {
        (1..=MOST_ROWS).contains(&self.rows.len()) && (1..=self.tile_columns()).contains(&self.columns.len())
    }

    pub fn lines(&self) -> Lines {
        let step = |len: usize, tile: usize| len.div_ceil(BLOCKS).max(1).next_multiple_of(tile);
        let step = (step(self.rows.len(), MOST_ROWS), step(self.columns.len(), self.tile_columns()));
        Lines { step, tops: Vec::new(), lefts: vec![Vec::new(); self.columns.len().div_ceil(step.1)] }
    }
}

impl Pair<'_> {
    pub fn score(&self) -> Result<i32> {
        self.score_with(&mut OnCpu)
    }

    pub fn align(&self) -> Result<Alignment> {
        self.align_with(&mut OnCpu)
    }

    pub(super) fn score_with(&self, filler: &mut dyn Filler) -> Result<i32> {
        Ok(self.find_end(self.whole(), None, filler)?.score)
    }

    pub(super) fn align_with(&self, filler: &mut dyn Filler) -> Result<Alignment> {
        let (whole, mut walk) = (self.whole(), Walk::from(End::default()));
        if whole.is_one_tile() {
            self.run_tile(whole, Task::Solve(&mut walk));
        } else {
            let mut lines = whole.lines();
            walk = Walk::from(self.find_end(whole, Some(&mut lines), filler)?);
            self.trace_blocks((0, 0), &lines, &mut walk, filler)?;
        }
        Ok(Alignment::from_traceback(walk.end, (walk.row, walk.column), walk.ops, self.ends))
    }

    fn whole(&self) -> Block {
        let edge = |any: i32| Edge { any, gap: any - self.scoring.gap_open };
        Block {
            rows: 0..self.query.len(),
            columns: 0..self.subject.len(),
            top: (1..self.subject.len() + 1).map(|column| edge(self.ends.top_border(column, self.scoring))).collect(),
            left: (0..self.query.len() + 1).map(|row| edge(self.ends.left_border(row, self.scoring))).collect(),
        }
    }

    fn find_end(&self, mut whole: Block, lines: Option<&mut Lines>, filler: &mut dyn Filler) -> Result<End> {
        let best = filler.fill(self, &mut whole, lines)?;
        Ok(match self.ends {
            Ends::Local => best,
            _ => tile::end_on_borders(&whole.top, &whole.left, self.ends, self.scoring),
        })
    }

    fn fill(&self, block: &mut Block, mut lines: Option<&mut Lines>) -> Result<End> {
        let (Self { scoring, ends, .. }, width) = (*self, block.tile_columns());
        let (mut best, mut corner) = (End::default(), block.left[0]);
        block.left[0] = *block.top.last().unwrap_or(&corner);
        for (row, query) in (0..).step_by(MOST_ROWS).zip(self.query[block.rows.clone()].chunks(MOST_ROWS)) {
            if let Some(lines) = lines.as_mut().filter(|lines| row % lines.step.0 == 0) {
                lines.tops.push(block.top.clone());
            }
            // The strip's corner lies where the strip above has left its right border.
            let left = &mut block.left[row..=row + query.len()];
            let right_above = std::mem::replace(&mut left[0], corner);
            corner = left[query.len()];
            let tiles = self.subject[block.columns.clone()].chunks(width).zip(block.top.chunks_mut(width));
            for (column, (subject, top)) in (0..).step_by(width).zip(tiles) {
                self.stop.map_or(Ok(()), Stop::check)?;
                if let Some(lines) = lines.as_mut().filter(|lines| column % lines.step.1 == 0) {
                    lines.lefts[column / lines.step.1].extend(&left[usize::from(row > 0)..]);
                }
                let origin = (block.rows.start + row, block.columns.start + column);
                dispatch(
                    self.simd,
                    Tile { query, subject, origin, top, left, scoring, ends, taken: &[], task: Task::Fill(&mut best) },
                );
            }
            left[0] = right_above;
        }
        Ok(best)
    }

    /// Takes the walk through the block that starts at `origin` and was cut along `lines`.
    fn trace_blocks(
        &self,
        origin: (usize, usize),
        lines: &Lines,
        walk: &mut Walk,
        filler: &mut dyn Filler,
    ) -> Result<()> {
        while walk.row > origin.0 && walk.column > origin.1 && !walk.is_done(self.ends) {
            let (row, column) = (walk.row - origin.0, walk.column - origin.1);
            let (down, across) = ((row - 1) / lines.step.0, (column - 1) / lines.step.1);
            let (first_row, first_column) = (down * lines.step.0, across * lines.step.1);
            let mut block = Block {
                rows: origin.0 + first_row..walk.row,
                columns: origin.1 + first_column..walk.column,
                top: lines.tops[down][first_column..column].to_vec(),
                left: lines.lefts[across][first_row..=row].to_vec(),
            };
            if block.is_one_tile() {
                self.run_tile(block, Task::Trace(walk));
            } else {
                let mut finer = block.lines();
                filler.fill(self, &mut block, Some(&mut finer))?;
                self.trace_blocks((block.rows.start, block.columns.start), &finer, walk, filler)?;
            }
        }
        Ok(())
    }

    fn run_tile(&self, mut block: Block, task: Task) {
        let (Self { scoring, ends, .. }, origin) = (*self, (block.rows.start, block.columns.start));
        let (query, subject) = (&self.query[block.rows], &self.subject[block.columns]);
        dispatch(
            self.simd,
            Tile {
                query,
                subject,
                origin,
                top: &mut block.top,
                left: &mut block.left,
                scoring,
                ends,
                taken: &[],
                task,
            },
        );
    }
}
