//! For each tile of a matrix, the best score of an alignment that starts in it. It comes from the reversed sequences.

use crate::bio::alphabet::PAD;
use crate::bio::matrix::Matrix;
use crate::bio::scoring::Scoring;
use crate::device::Gpu;
use crate::device::vector::dispatch;
use crate::error::{Error, Result};
use crate::pairwise::ends::End;
use crate::pairwise::gpu::tile_maxima;
use crate::pairwise::taken::{Place, TILE, Taken};
use crate::pairwise::tile::{Edge, Task, Tile};
use crate::pairwise::{Alignment, Pair};
use crate::stop::Stop;
use rayon::prelude::*;
use std::sync::Arc;

/// Tiles of one row that a thread fills in one go.
const RUN: usize = 8;

pub struct Starts {
    pub down: usize,
    pub across: usize,
    /// Column by column.
    pub scores: Vec<i32>,
}

impl Starts {
    /// For a pair so small that filling all of it costs less than knowing better.
    pub fn anywhere(pair: &Pair) -> Self {
        let (down, across) = (pair.query.len().div_ceil(TILE), pair.subject.len().div_ceil(TILE));
        Self { down, across, scores: vec![i32::MAX / 2; down * across] }
    }

    /// Without the pairs of letters that `found` holds. The CPU's part runs on the current thread pool.
    pub fn of(pair: &Pair, found: &[Alignment], gpu: Option<&Arc<Gpu>>) -> Result<Self> {
        let (down, across) = (pair.query.len().div_ceil(TILE), pair.subject.len().div_ceil(TILE));
        // Padding makes the tiles of both directions coincide.
        let (rows, columns) = (if down > 1 || gpu.is_some() { down * TILE } else { pair.query.len() }, across * TILE);
        let matrix = match pair.scoring.matrix.profile() {
            Some(positions) => Matrix::of_profile(&reversed(positions, rows, [-1; 32])),
            None => pair.scoring.matrix.clone(),
        };
        let (query, subject) = (&reversed(pair.query, rows, PAD), &reversed(pair.subject, columns, PAD));
        let backwards = &Pair { query, subject, scoring: &Scoring { matrix, ..*pair.scoring }, ..*pair };
        let taken = &Taken::of(found, |row, column| (rows - 1 - row, columns - 1 - column));
        let mut scores = match gpu.map(|gpu| tile_maxima(gpu, backwards, taken)) {
            None | Some(Err(Error::DeviceMemory)) => on_cpu(backwards, taken)?,
            Some(scores) => scores?,
        };
        scores.reverse();
        Ok(Self { down, across, scores })
    }

    pub fn at(&self, (column, row): Place) -> Option<i32> {
        (column < self.across && row < self.down).then(|| self.scores[column * self.down + row])
    }

    /// The tiles of a column in which an alignment of this score can start.
    pub fn reaching(&self, column: usize, least: i32) -> impl Iterator<Item = Place> {
        (0..self.down).map(move |row| (column, row)).filter(move |&place| self.at(place) >= Some(least))
    }
}

fn reversed<T: Copy>(items: &[T], len: usize, padding: T) -> Vec<T> {
    std::iter::repeat_n(padding, len - items.len()).chain(items.iter().rev().copied()).collect()
}

/// The highest cell of each tile, or a little more. Runs of tiles are filled an antidiagonal at a time.
fn on_cpu(pair: &Pair, taken: &Taken) -> Result<Vec<i32>> {
    let &Pair { scoring, ends, simd, stop, .. } = pair;
    let (down, across) = (pair.query.len().div_ceil(TILE), pair.subject.len() / TILE);
    let (zero, runs) = (Edge::zero(scoring), across.div_ceil(RUN));
    let mut lefts: Vec<_> = pair.query.chunks(TILE).map(|rows| vec![zero; rows.len() + 1]).collect();
    let (mut tops, mut scores) = (vec![Vec::new(); runs], vec![0; down * across]);
    for diagonal in 0..down + runs - 1 {
        stop.map_or(Ok(()), Stop::check)?;
        let rows = diagonal.saturating_sub(runs - 1)..down.min(diagonal + 1);
        let own_tops = tops[diagonal + 1 - rows.end..=diagonal - rows.start].par_iter_mut().rev();
        let own_scores = scores.par_chunks_mut(across).skip(rows.start);
        let parts = (rows.clone(), &mut lefts[rows], own_tops, own_scores).into_par_iter();
        parts.for_each(|(row, left, tops, scores)| {
            let (first, query) = ((diagonal - row) * RUN, &pair.query[row * TILE..][..left.len() - 1]);
            tops.resize(RUN.min(across - first) * TILE, zero);
            for (column, top) in (first..).zip(tops.chunks_mut(TILE)) {
                // A cell inside a gap from above is no higher than the border.
                let highest = top.iter().map(|edge| edge.any).fold(0, i32::max);
                let (mut end, subject) =
                    (End { score: highest, ..End::default() }, &pair.subject[column * TILE..][..TILE]);
                let (origin, taken, task) =
                    ((row * TILE, column * TILE), taken.at((column, row)), Task::Fill(&mut end));
                dispatch(simd, Tile { query, subject, origin, top, left, scoring, ends, taken, task });
                scores[column] = end.score;
            }
            if row + 1 == down {
                *tops = Vec::new();
            }
        });
    }
    Ok((0..across).flat_map(|column| scores.iter().skip(column).step_by(across).copied()).collect())
}
