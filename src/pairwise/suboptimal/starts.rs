//! For each tile of a matrix, the best score of an alignment that starts in it. It comes from the reversed sequences.

use crate::bio::alphabet::PAD;
use crate::bio::matrix::Matrix;
use crate::bio::scoring::Scoring;
use crate::device::vector::dispatch;
use crate::error::{Error, Result};
use crate::pairwise::ends::End;
use crate::pairwise::gpu::TileMaxima;
use crate::pairwise::taken::{Place, Taken};
use crate::pairwise::tile::{Edge, MOST_ROWS, Task, Tile};
use crate::pairwise::{Alignment, Pair};
use crate::stop::Stop;
use rayon::prelude::*;
use std::borrow::Cow;
use std::ops::Range;
use std::sync::Mutex;

/// Tiles of one row that a thread fills in one go.
const RUN: usize = 8;
/// Smaller tiles follow an alignment more closely, which spares the CPU half of its cells. They pay when a GPU
/// does the sweep, and if their scores take little memory.
const SMALL_SIDE: usize = 256;
const MOST_SMALL_TILES: usize = 1 << 24;

/// Sections take turns with it.
pub type SharedGpu<'a> = Option<&'a Mutex<TileMaxima>>;

pub struct Starts<'a> {
    /// Of a tile.
    pub side: usize,
    pub down: usize,
    pub across: usize,
    /// Those that are searched.
    pub columns: Range<usize>,
    /// Column by column: of those, and of the one after them if there is one.
    pub scores: Cow<'a, [i32]>,
}

impl Starts<'_> {
    /// For a pair so small that filling all of it costs less than knowing better.
    pub fn anywhere(pair: &Pair) -> Self {
        let (down, across) = (pair.query.len().div_ceil(MOST_ROWS), pair.subject.len().div_ceil(MOST_ROWS));
        Self { side: MOST_ROWS, down, across, columns: 0..across, scores: vec![i32::MAX / 2; down * across].into() }
    }

    /// The CPU's part runs on the current thread pool.
    pub fn of(pair: &Pair, gpu: SharedGpu) -> Result<Self> {
        let are_few =
            pair.query.len().div_ceil(SMALL_SIDE) * pair.subject.len().div_ceil(SMALL_SIDE) <= MOST_SMALL_TILES;
        let side = if gpu.is_some() && are_few { SMALL_SIDE } else { MOST_ROWS };
        let (down, across) = (pair.query.len().div_ceil(side), pair.subject.len().div_ceil(side));
        Ok(Self { side, down, across, columns: 0..across, scores: sweep(pair, side, 0..across, &[], gpu)?.into() })
    }

    /// Its scores are copied only if it leaves something out.
    pub fn section(&self, columns: Range<usize>) -> Starts<'_> {
        let scores = self.of_columns(columns.start..self.across.min(columns.end + 1)).into();
        Starts { side: self.side, down: self.down, across: self.across, columns, scores }
    }

    pub fn of_columns(&self, columns: Range<usize>) -> &[i32] {
        &self.scores[(columns.start - self.columns.start) * self.down..][..columns.len() * self.down]
    }

    /// Leaves out the pairs of letters of `found`, of which the first `known` are left out already. Only the columns
    /// from which an alignment can reach one of the others are swept again.
    pub fn leave_out(&mut self, pair: &Pair, found: &[Alignment], known: usize, gpu: SharedGpu) -> Result<()> {
        let subjects = found[known..].iter().map(|alignment| alignment.subject.clone());
        let Some(taken) = subjects.reduce(|a, b| a.start.min(b.start)..a.end.max(b.end)) else { return Ok(()) };
        let span = pair.scoring.longest_span(pair.query).map_or(self.across, |span| span.div_ceil(self.side));
        let (first, end) =
            ((taken.start / self.side).saturating_sub(span).max(self.columns.start), taken.end.div_ceil(self.side));
        let swept = sweep(pair, self.side, first..self.across.min(end + span), found, gpu)?;
        let (skipped, len) = ((first - self.columns.start) * self.down, (end - first) * self.down);
        self.scores.to_mut()[skipped..][..len].copy_from_slice(&swept[..len]);
        Ok(())
    }

    pub fn at(&self, (column, row): Place) -> Option<i32> {
        (column < self.across && row < self.down).then(|| self.of_columns(column..column + 1)[row])
    }

    /// The tiles of a column in which an alignment of this score can start.
    pub fn reaching(&self, column: usize, least: i32) -> impl Iterator<Item = Place> {
        let scores = self.of_columns(column..column + 1);
        // Most columns have none, and this look is vectorised.
        let scores = if scores.iter().copied().fold(0, i32::max) < least { &[] } else { scores };
        (0..).zip(scores).filter(move |(_, score)| **score >= least).map(move |(row, _)| (column, row))
    }
}

/// The scores of these columns of tiles, as if the subject ended with them, without the pairs of letters of `found`.
fn sweep(pair: &Pair, side: usize, tiles: Range<usize>, found: &[Alignment], gpu: SharedGpu) -> Result<Vec<i32>> {
    // Padding makes the tiles of both directions coincide.
    let is_padded = pair.query.len() > side || gpu.is_some();
    let rows = if is_padded { pair.query.len().next_multiple_of(side) } else { pair.query.len() };
    let columns = tiles.start * side..tiles.end * side;
    let matrix = match pair.scoring.matrix.profile() {
        Some(positions) => Matrix::of_profile(&reversed(positions, rows, [-1; 32])),
        None => pair.scoring.matrix.clone(),
    };
    let subject = &pair.subject[columns.start..columns.end.min(pair.subject.len())];
    let (query, subject) = (&reversed(pair.query, rows, PAD), &reversed(subject, columns.len(), PAD));
    let backwards = &Pair { query, subject, scoring: &Scoring { matrix, ..*pair.scoring }, ..*pair };
    let turned = |row, column| columns.contains(&column).then(|| (rows - 1 - row, columns.end - 1 - column));
    let taken = &Taken::moved(found, side, turned);
    let mut scores = match gpu.map(|gpu| gpu.lock().expect("no panic under this lock").sweep(backwards, taken, side)) {
        None | Some(Err(Error::DeviceMemory)) => on_cpu(backwards, taken, side)?,
        Some(scores) => scores?,
    };
    scores.reverse();
    Ok(scores)
}

fn reversed<T: Copy>(items: &[T], len: usize, padding: T) -> Vec<T> {
    std::iter::repeat_n(padding, len - items.len()).chain(items.iter().rev().copied()).collect()
}

/// The highest cell of each tile, or a little more. Runs of tiles are filled an antidiagonal at a time.
fn on_cpu(pair: &Pair, taken: &Taken, side: usize) -> Result<Vec<i32>> {
    let &Pair { scoring, ends, simd, stop, .. } = pair;
    let (down, across) = (pair.query.len().div_ceil(side), pair.subject.len() / side);
    let (zero, runs) = (Edge::zero(scoring), across.div_ceil(RUN));
    let mut lefts: Vec<_> = pair.query.chunks(side).map(|rows| vec![zero; rows.len() + 1]).collect();
    let (mut tops, mut scores) = (vec![Vec::new(); runs], vec![0; down * across]);
    for diagonal in 0..down + runs - 1 {
        stop.map_or(Ok(()), Stop::check)?;
        let rows = diagonal.saturating_sub(runs - 1)..down.min(diagonal + 1);
        let own_tops = tops[diagonal + 1 - rows.end..=diagonal - rows.start].par_iter_mut().rev();
        let own_scores = scores.par_chunks_mut(across).skip(rows.start);
        let parts = (rows.clone(), &mut lefts[rows], own_tops, own_scores).into_par_iter();
        parts.for_each(|(row, left, tops, scores)| {
            let (first, query) = ((diagonal - row) * RUN, &pair.query[row * side..][..left.len() - 1]);
            tops.resize(RUN.min(across - first) * side, zero);
            for (column, top) in (first..).zip(tops.chunks_mut(side)) {
                // A cell inside a gap from above is no higher than the border.
                let highest = top.iter().map(|edge| edge.any).fold(0, i32::max);
                let (mut end, subject) =
                    (End { score: highest, ..End::default() }, &pair.subject[column * side..][..side]);
                let (origin, taken, task) =
                    ((row * side, column * side), taken.at((column, row)), Task::Fill(&mut end));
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

#[cfg(test)]
mod tests {
    use super::*;
    use crate::device::Simd;
    use crate::pairwise::{Ends, Suboptimal, cases};

    #[test]
    fn sweeping_only_the_columns_near_an_alignment_gives_what_a_whole_sweep_gives() {
        let random = &mut fastrand::Rng::with_seed(1);
        for scoring in &cases::schemes(random) {
            let len = random.usize(20..700);
            let (query, mut subject) = (&cases::sequence(random, len), Vec::new());
            for _ in 0..5 {
                let between = random.usize(..8000);
                subject.extend(cases::sequence(random, between));
                subject.extend(cases::relative(random, query, len));
            }
            let pair = &Pair { query, subject: &subject, scoring, ends: Ends::Local, simd: Simd::best(), stop: None };
            let found = Suboptimal::new(*pair, &[]).alignments(1, 6).unwrap();
            let mut starts = Starts::of(pair, None).unwrap();
            for known in 0..found.len() {
                starts.leave_out(pair, &found[..=known], known, None).unwrap();
                assert_eq!(starts.scores, sweep(pair, starts.side, 0..starts.across, &found[..=known], None).unwrap());
            }
        }
    }
}
