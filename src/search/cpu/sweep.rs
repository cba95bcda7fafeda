//! Sweeps queries across lanes of subjects, four columns at a time (Rognes, BMC Bioinformatics 12:221, 2011).
//!
//! The exact recurrence takes 9 vector operations a cell. The bound of docs/exactness.md takes 5, of which only
//! 2.75 are maxima: the rest wrap instead of saturating, which more of a core's ports can do.

use super::lanes::Lanes;
use crate::bio::alphabet::{CODES, WORD};
use crate::bio::scoring::Scoring;
use crate::device::Simd;
use crate::device::vector::{self, Algorithm, Vector, Vectors};
use crate::error::Result;
use crate::search::pass::Scored;
use crate::stop::Stop;
use std::cell::Cell;
use std::marker::PhantomData;

/// The score of a pair that outgrew its cells.
pub const OVERFLOW: i32 = i32::MAX;

/// The size of a sweep's cells.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Width {
    Bits8,
    Bits16,
}

impl Width {
    pub fn lanes(self, simd: Simd) -> usize {
        if self == Self::Bits8 { vector::lanes::<i8>(simd) } else { vector::lanes::<i16>(simd) }
    }
}

/// A scheme whose numbers all fit in bytes.
pub struct ByteScoring {
    rows: [[i8; 32]; CODES],
    open: i32,
    extend: i32,
    lowest: i32,
    highest: i32,
}

impl ByteScoring {
    pub fn new(scoring: &Scoring) -> Option<Self> {
        let (open, extend) = (scoring.gap_open, scoring.gap_extend);
        let (lowest, highest) = (scoring.matrix.lowest(), scoring.matrix.highest());
        let rows = scoring.matrix.rows().map(|row| row.map(|score| score as i8));
        [lowest, highest, open + extend].iter().all(|&n| i8::try_from(n).is_ok()).then_some(Self {
            rows,
            open,
            extend,
            lowest,
            highest,
        })
    }

    /// How far the bound may lie above the score of an alignment with no gaps.
    pub fn slack(&self) -> i32 {
        self.open + 4 * self.extend
    }

    /// How far below its floor the bound's values may go.
    fn headroom(&self) -> i32 {
        4 * self.extend - self.lowest
    }

    /// Whether bytes leave the bound a useful range.
    pub fn suits_bound(&self) -> bool {
        self.headroom() + self.slack() + self.highest <= 127
    }
}

/// One letter's scores against the block under way.
type Scores<V> = [Cell<V>; WORD];

pub trait Recurrence {
    /// What stands for a score of 0.
    fn zero<V: Vector>(scoring: &ByteScoring) -> i32;

    /// Added to every score of the matrix in this column of a block.
    fn shift(column: usize, scoring: &ByteScoring) -> i32;

    fn score<V: Vector>(best: i32, scoring: &ByteScoring) -> i32;

    /// One row of a block. `left` is the row's H and gap state before the block, and after it on return.
    /// Rows come in pairs, and a row that is alone is both the first and the last of its pair.
    fn row<V: Vector>(block: &mut Block<V>, scores: &Scores<V>, left: [V; 2], first: bool, last: bool) -> [V; 2];
}

/// What one row of a block leaves for the next, and the costs.
pub struct Block<V> {
    diagonal: [V; WORD],
    above: [V; WORD],
    best: V,
    open: V,
    extend: V,
    first_gap: V,
    block_extend: V,
    floor: V,
}

/// Gotoh's recurrence. Zero is the lowest value, so saturation is the floor.
pub struct Exact;

impl Recurrence for Exact {
    fn zero<V: Vector>(_: &ByteScoring) -> i32 {
        V::MIN
    }

    fn shift(_: usize, _: &ByteScoring) -> i32 {
        0
    }

    fn score<V: Vector>(best: i32, _: &ByteScoring) -> i32 {
        if best == V::MAX { OVERFLOW } else { best - V::MIN }
    }

    #[inline(always)]
    fn row<V: Vector>(block: &mut Block<V>, scores: &Scores<V>, [mut h, mut gap]: [V; 2], _: bool, _: bool) -> [V; 2] {
        for (column, score) in scores.iter().enumerate() {
            let matched = std::mem::replace(&mut block.diagonal[column], h).saturating_add(score.get());
            h = matched.max(gap).max(block.above[column]);
            block.best = block.best.max(h);
            let opened = h.saturating_sub(block.first_gap);
            gap = gap.saturating_sub(block.extend).max(opened);
            block.above[column] = block.above[column].saturating_sub(block.extend).max(opened);
        }
        [h, gap]
    }
}

/// One gap state for both directions, which two columns share. The floor and the best value are taken once in two rows.
/// Each column of a block counts `extend` more than the one before, so that gaps extend along a row for free.
pub struct Bound;

impl Recurrence for Bound {
    /// In a block's last column.
    fn zero<V: Vector>(scoring: &ByteScoring) -> i32 {
        V::MIN + scoring.headroom()
    }

    fn shift(column: usize, scoring: &ByteScoring) -> i32 {
        if column == 0 { -3 * scoring.extend } else { scoring.extend }
    }

    /// A sum can wrap only after some cell came within one score of the top, and that cell shows in `best`.
    fn score<V: Vector>(best: i32, scoring: &ByteScoring) -> i32 {
        let overflowed = best + 2 * scoring.extend + scoring.highest > V::MAX;
        if overflowed { OVERFLOW } else { best + 4 * scoring.extend - Self::zero::<V>(scoring) }
    }

    #[inline(always)]
    fn row<V: Vector>(block: &mut Block<V>, scores: &Scores<V>, left: [V; 2], first: bool, last: bool) -> [V; 2] {
        // The gap state has not paid for opening yet.
        let [mut h, mut gap] = left;
        if first {
            gap = gap.max(block.floor);
        }
        for column in [0, 2] {
            let matched = std::mem::replace(&mut block.diagonal[column], h).add(scores[column].get());
            gap = gap.max(matched).max(block.above[column]);
            let closed = gap.sub(block.open);
            let next = std::mem::replace(&mut block.diagonal[column + 1], matched.max(closed));
            let matched = next.add(scores[column + 1].get());
            h = matched.max(closed);
            gap = gap.max(matched);
            block.above[column] = gap.sub(block.extend);
        }
        if last {
            block.best = block.best.max(gap);
        }
        [h, gap.sub(block.block_extend)]
    }
}

/// One query's rows across one block. `enter` is applied to what the block before left.
#[inline(always)]
fn sweep_block<R: Recurrence, V: Vector>(
    block: &mut Block<V>,
    query: &[&Scores<V>],
    column: &mut [[V; 2]],
    enter: impl Fn(V) -> V,
) {
    let ((pairs, odd), (left_pairs, left_odd)) = (query.as_chunks::<2>(), column.as_chunks_mut::<2>());
    for (scores, [upper, lower]) in pairs.iter().zip(left_pairs) {
        (*upper, *lower) = (
            R::row(block, scores[0], [enter(upper[0]), enter(upper[1])], true, false),
            R::row(block, scores[1], [enter(lower[0]), enter(lower[1])], false, true),
        );
    }
    if let ([scores], [left]) = (odd, left_odd) {
        *left = R::row(block, scores, [enter(left[0]), enter(left[1])], true, true);
    }
}

/// Gives, for each query, the pieces that reach its threshold.
pub struct Sweep<'a, R> {
    pub lanes: &'a Lanes,
    /// Each with its threshold.
    pub queries: &'a [(&'a [u8], i32)],
    pub scoring: &'a ByteScoring,
    pub stop: &'a Stop,
    pub width: Width,
    pub recurrence: PhantomData<R>,
}

impl<R: Recurrence> Algorithm for Sweep<'_, R> {
    type Output = Result<Vec<Vec<Scored>>>;

    #[inline(always)]
    fn run<Set: Vectors>(self) -> Self::Output {
        if self.width == Width::Bits8 { self.fill::<Set::I8>() } else { self.fill::<Set::I16>() }
    }
}

impl<R: Recurrence> Sweep<'_, R> {
    #[inline(always)]
    fn fill<V: Vector>(self) -> Result<Vec<Vec<Scored>>> {
        let Self { lanes, queries, scoring, stop, .. } = self;
        let zero_cell = R::zero::<V>(scoring);
        let zero = V::splat(zero_cell);
        let (open, extend) = (V::splat(scoring.open), V::splat(scoring.extend));
        let first_gap = V::splat(scoring.open + scoring.extend);
        let block_extend = V::splat(WORD as i32 * scoring.extend);
        let floor = V::splat(zero_cell + scoring.open + scoring.extend);
        let tables: [_; WORD] = std::array::from_fn(|column| {
            scoring.rows.map(|row| row.map(|score| score.wrapping_add(R::shift(column, scoring) as i8)))
        });

        let used = queries.iter().flat_map(|(query, _)| *query).fold(0u32, |used, code| used | 1 << code);
        let used: Vec<_> = (0..CODES).filter(|code| used >> code & 1 == 1).collect();
        let mut columns: Vec<_> = queries.iter().map(|(query, _)| vec![[zero; 2]; query.len()]).collect();
        let mut bests = vec![zero; queries.len()];
        let mut found = vec![Vec::new(); queries.len()];
        let profile: [Scores<V>; CODES] = std::array::from_fn(|_| [zero; WORD].map(Cell::new));
        // Indexing by letter would add a quarter to the loop's micro-operations, which tells where threads share a core.
        let rows: Vec<Vec<_>> =
            queries.iter().map(|(query, _)| query.iter().map(|&code| &profile[usize::from(code)]).collect()).collect();
        let mut ends = &lanes.ends[..];
        // Zero in the lanes where a piece has just ended, and the highest value elsewhere.
        let mut restart: Option<V> = None;

        for (index, codes) in lanes.codes.chunks_exact(WORD * V::LANES).enumerate() {
            stop.check()?;
            for &code in &used {
                for (column, scores) in profile[code].iter().enumerate() {
                    scores.set(V::of_codes(&tables[column][code], &codes[column * V::LANES..]));
                }
            }
            for ((query, column), best) in rows.iter().zip(&mut columns).zip(&mut bests) {
                let (diagonal, above) = ([zero; WORD], [zero; WORD]);
                let mut block = Block { diagonal, above, best: *best, open, extend, first_gap, block_extend, floor };
                if let Some(cap) = restart {
                    block.best = block.best.min(cap);
                    sweep_block::<R, V>(
                        &mut block,
                        query,
                        column,
                        #[inline(always)]
                        |cell| cell.min(cap),
                    );
                } else {
                    sweep_block::<R, V>(&mut block, query, column, |cell| cell);
                }
                *best = block.best;
            }

            restart = None;
            while let [end, later @ ..] = ends
                && end.block == index
            {
                ends = later;
                restart.get_or_insert(V::splat(V::MAX)).cells_mut()[end.lane] = zero.cells()[0];
                for (((_, threshold), best), found) in queries.iter().zip(&bests).zip(&mut found) {
                    let score = R::score::<V>(best.lane(end.lane), scoring);
                    if score >= *threshold {
                        found.push(Scored { piece: end.piece, score });
                    }
                }
            }
        }
        Ok(found)
    }
}
