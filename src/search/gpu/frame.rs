//! Fits a scoring scheme into a sweep's 16-bit cells, or finds that it does not fit.

use super::shapes::{Mode, Shape, WARP};
use crate::bio::scoring::Scoring;
use bytemuck::{Pod, Zeroable};

/// As in `kernels/search_sweep.cuh`.
const FRAME_STEPS: i32 = 256;
const POOL: i32 = 3;
const MOST_POOLS: usize = 16;
/// A profile byte holds the sum of two shifted scores.
const PROFILE_RANGE: std::ops::RangeInclusive<i32> = -64..=63;
/// As in `kernels/halves.cuh`.
const HIGHEST_CELL: i32 = 0x7bff;
/// With less room than this above 0, most real hits would overflow.
const LEAST_CEILING: i32 = 1000;

/// The tail of the kernel's `Sweep`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Constants {
    shift: i32,
    ceiling: u32,
    zero: u32,
    open: u32,
    extend: u32,
    minus_extend: u32,
    first_gap: u32,
    rise: [u32; MOST_POOLS],
    fall: [u32; MOST_POOLS],
}

#[derive(Clone, Copy)]
pub struct Frame {
    pub constants: Constants,
    /// How far below an alignment's score the value that the kernel tests may lie.
    slack: i32,
    /// No cell overflows before it has been seen above this.
    ceiling: i32,
}

impl Frame {
    /// The one predicate that says whether this shape is right for this scheme.
    pub fn new(shape: Shape, scoring: &Scoring) -> Option<Self> {
        let (open, extend) = (scoring.gap_open, scoring.gap_extend);
        let (shift, slack, climb) = match shape.mode {
            Mode::Exact => (0, 0, 0),
            Mode::Bound => {
                let rows_and_columns = (WARP * shape.rows) as i32 + 4 * (FRAME_STEPS + 2 * WARP as i32 + 4);
                (2 * extend - open, open + (POOL + 2) * extend, extend * rows_and_columns)
            }
        };
        let shifted = [scoring.matrix.lowest(), scoring.matrix.highest()].map(|score| score + shift);
        let zero = 2 * (open + 2 * extend) - PROFILE_RANGE.start();
        let one_step = 4 * scoring.matrix.highest().max(0) + 2 * slack;
        let low_weight = shape.stretches() as i32;
        let ceiling = HIGHEST_CELL / low_weight - zero - climb - one_step;
        if !shifted.iter().all(|score| PROFILE_RANGE.contains(score)) || ceiling < LEAST_CEILING {
            return None;
        }
        let packed = |value: i32| u32::from((value * low_weight) as u16) | u32::from(value as u16) << 16;
        let sampled = |k: usize| extend * (POOL * k as i32 + POOL + 2);
        let constants = Constants {
            shift,
            ceiling: packed(zero + ceiling),
            zero: packed(zero),
            open: packed(open),
            extend: packed(extend),
            minus_extend: packed(-extend),
            first_gap: packed(open + extend),
            rise: std::array::from_fn(|k| packed(sampled(k))),
            fall: std::array::from_fn(|k| packed(-sampled(k))),
        };
        Some(Self { constants, slack, ceiling })
    }

    /// The highest value that cannot belong to a score of `threshold`, if the kernel can tell any apart.
    /// A lower limit only reports more, so capping it is safe.
    pub fn limit(&self, threshold: i32) -> Option<u32> {
        (threshold - 1 - self.slack).min(self.ceiling).try_into().ok()
    }

    pub fn idle_limit(&self) -> u32 {
        self.ceiling as u32
    }
}
