//! Sweeps queries across lanes of subjects, four columns at a time (Rognes, BMC Bioinformatics 12:221, 2011).
//!
//! The exact recurrence takes 9 vector operations a cell. The bound of docs/exactness.md takes 6.5, of which only
//! 3.5 are maxima: the rest wrap instead of saturating, which more of a core's ports can do.

use super::lanes::Lanes;
use super::vector::{Kernel, Vector};
use crate::bio::alphabet::{CODES, WORD};
use crate::bio::scoring::Scoring;
use crate::error::Result;
use crate::search::pass::Scored;
use crate::stop::Stop;
use std::marker::PhantomData;

/// The score of a pair that outgrew its cells.
pub const OVERFLOW: i32 = i32::MAX;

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

    /// How far below an alignment's score the bound's samples may lie.
    pub fn slack(&self) -> i32 {
        self.open + 4 * self.extend
    }

    /// How far below 0 the bound's values may go.
    fn headroom(&self) -> i32 {
        self.open + self.extend - self.lowest
    }

    /// Whether bytes leave the bound a useful range.
    pub fn suits_bound(&self) -> bool {
        self.headroom() + self.slack() + self.highest <= 127
    }
}

pub trait Recurrence {
    /// What stands for a score of 0.
    fn zero<V: Vector>(scoring: &ByteScoring) -> i32;

    fn score<V: Vector>(best: i32, scoring: &ByteScoring) -> i32;

    /// One row of a block. `left` is the row's H and gap state before the block, and after it on return.
    fn row<V: Vector>(block: &mut Block<V>, scores: &[V; WORD], left: [V; 2]) -> [V; 2];
}

/// What one row of a block leaves for the next, and the costs.
pub struct Block<V> {
    diagonal: [V; WORD],
    above: [V; WORD],
    best: V,
    open: V,
    extend: V,
    first_gap: V,
    floor: V,
}

/// Gotoh's recurrence. Zero is the lowest value, so saturation is the floor.
pub struct Exact;

impl Recurrence for Exact {
    fn zero<V: Vector>(_: &ByteScoring) -> i32 {
        V::MIN
    }

    fn score<V: Vector>(best: i32, _: &ByteScoring) -> i32 {
        if best == V::MAX { OVERFLOW } else { best - V::MIN }
    }

    #[inline(always)]
    fn row<V: Vector>(block: &mut Block<V>, scores: &[V; WORD], [mut h, mut gap]: [V; 2]) -> [V; 2] {
        for (column, &score) in scores.iter().enumerate() {
            let matched = std::mem::replace(&mut block.diagonal[column], h).saturating_add(score);
            h = matched.max(gap).max(block.above[column]);
            block.best = block.best.max(h);
            let opened = h.saturating_sub(block.first_gap);
            gap = gap.saturating_sub(block.extend).max(opened);
            block.above[column] = block.above[column].saturating_sub(block.extend).max(opened);
        }
        [h, gap]
    }
}

/// One gap state for both directions, with the floor and the best value taken once a row of a block.
pub struct Bound;

impl Recurrence for Bound {
    fn zero<V: Vector>(scoring: &ByteScoring) -> i32 {
        V::MIN + scoring.headroom()
    }

    /// A sum can wrap only after some cell came within one score of the top, and that cell shows in `best`.
    fn score<V: Vector>(best: i32, scoring: &ByteScoring) -> i32 {
        let highest_cell = best + scoring.slack();
        if highest_cell + scoring.highest > V::MAX { OVERFLOW } else { highest_cell - Self::zero::<V>(scoring) }
    }

    #[inline(always)]
    fn row<V: Vector>(block: &mut Block<V>, scores: &[V; WORD], [mut h, gap]: [V; 2]) -> [V; 2] {
        let mut gap = gap.max(block.floor);
        for (column, &score) in scores.iter().enumerate() {
            let matched = std::mem::replace(&mut block.diagonal[column], h).wrapping_add(score);
            let arriving = gap.max(block.above[column]);
            h = matched.max(arriving);
            gap = arriving.max(matched.wrapping_sub(block.open)).wrapping_sub(block.extend);
            block.above[column] = gap;
        }
        block.best = block.best.max(gap);
        [h, gap]
    }
}

/// Gives, for each query, the pieces that reach its threshold.
pub struct Sweep<'a, R> {
    pub lanes: &'a Lanes,
    /// Each with its threshold.
    pub queries: &'a [(&'a [u8], i32)],
    pub scoring: &'a ByteScoring,
    pub stop: &'a Stop,
    pub recurrence: PhantomData<R>,
}

impl<R: Recurrence> Kernel for Sweep<'_, R> {
    type Output = Result<Vec<Vec<Scored>>>;

    #[inline(always)]
    fn run<V: Vector>(self) -> Self::Output {
        let Self { lanes, queries, scoring, stop, .. } = self;
        let zero_cell = R::zero::<V>(scoring);
        let mut zero = V::splat(zero_cell);
        let (open, extend) = (V::splat(scoring.open), V::splat(scoring.extend));
        let first_gap = V::splat(scoring.open + scoring.extend);
        let floor = V::splat(zero_cell + (WORD as i32 - 1) * scoring.extend);

        let used = queries.iter().flat_map(|(query, _)| *query).fold(0u32, |used, code| used | 1 << code);
        let used: Vec<_> = (0..CODES).filter(|code| used >> code & 1 == 1).collect();
        let mut columns: Vec<_> = queries.iter().map(|(query, _)| vec![[zero; 2]; query.len()]).collect();
        let mut bests = vec![zero; queries.len()];
        let mut found = vec![Vec::new(); queries.len()];
        let mut profile = [[zero; WORD]; 32];
        let mut ends = &lanes.ends[..];
        // Zero in the lanes where a piece has just ended, and the highest value elsewhere.
        let mut restart: Option<V> = None;

        for (index, codes) in lanes.codes.chunks_exact(WORD * V::LANES).enumerate() {
            stop.check()?;
            for &code in &used {
                for column in 0..WORD {
                    profile[code][column] = V::look_up(&scoring.rows[code], &codes[column * V::LANES..]);
                }
            }
            for (((query, _), column), best) in queries.iter().zip(&mut columns).zip(&mut bests) {
                let mut block =
                    Block { diagonal: [zero; WORD], above: [zero; WORD], best: *best, open, extend, first_gap, floor };
                let rows = query.iter().map(|&code| &profile[usize::from(code & 31)]).zip(column);
                if let Some(cap) = restart {
                    block.best = block.best.min(cap);
                    for (scores, left) in rows {
                        *left = R::row(&mut block, scores, [left[0].min(cap), left[1].min(cap)]);
                    }
                } else {
                    for (scores, left) in rows {
                        *left = R::row(&mut block, scores, *left);
                    }
                }
                *best = block.best;
            }

            restart = None;
            while let [end, later @ ..] = ends
                && end.block == index
            {
                ends = later;
                restart.get_or_insert(V::splat(V::MAX)).cells()[end.lane] = zero.cells()[0];
                for (((_, threshold), best), found) in queries.iter().zip(&mut bests).zip(&mut found) {
                    let score = R::score::<V>(best.cells()[end.lane].into(), scoring);
                    if score >= *threshold {
                        found.push(Scored { piece: end.piece, score });
                    }
                }
            }
        }
        Ok(found)
    }
}
