//! The sweep kernels of `kernels/search.cu`, and how long each takes.

use crate::bio::alphabet::CODES;
use crate::bio::scoring::Scoring;
use crate::device::Gpu;

pub const WARP: usize = 32;
/// Shared memory for a warp's seats.
const SEAT_BYTES: usize = 2 * WARP * 48;
/// Fewer leave some of a multiprocessor's schedulers idle.
const FEWEST_WARPS: usize = 4;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mode {
    Bound,
    Exact,
}

/// What the two halves of a register hold.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Halves {
    TwoQueries,
    TwoSubjects,
}

#[derive(Clone, Copy, Debug)]
pub struct Shape {
    pub mode: Mode,
    pub halves: Halves,
    /// Query rows in a lane.
    pub rows: usize,
    /// Rows that have a whole word in the profile.
    wide_rows: usize,
    pub warps: usize,
    /// Of full tiles on this GPU, roughly.
    pub tcups: f64,
}

/// Takes a kernel's TCUPS on an H100, with its three-way maxima and without. The second of each is the first, divided
/// by how much longer the hot loop is for sm_80.
fn speed_on(gpu: &Gpu) -> impl Fn([f64; 2]) -> f64 + use<> {
    const H100_MULTIPROCESSORS: f64 = 132.0;
    let (lacks_maxima, size) = (!(90..120).contains(&gpu.architecture), gpu.multiprocessors as f64);
    move |rates| rates[usize::from(lacks_maxima)] * size / H100_MULTIPROCESSORS
}

/// The time for a cell, as a share of an exact sweep's.
#[derive(Clone, Copy)]
pub struct Costs {
    pub bound: f64,
    pub rescore: f64,
}

impl Costs {
    /// By the quickest kernels that this GPU can hold.
    pub fn on(gpu: &Gpu) -> Self {
        let rescore = speed_on(gpu)([2.8, 1.6]);
        let best = |mode| {
            Shape::all_for(gpu).filter(|shape| shape.mode == mode).map(|shape| shape.tcups).fold(rescore, f64::max)
        };
        Self { bound: best(Mode::Exact) / best(Mode::Bound), rescore: best(Mode::Exact) / rescore }
    }
}

impl Shape {
    /// Those that this GPU's shared memory can hold, with as many warps as it has room for.
    pub fn all_for(gpu: &Gpu) -> impl Iterator<Item = Self> + use<> {
        use {Halves::*, Mode::*};
        let (shared_memory, speed) = (gpu.shared_memory, speed_on(gpu));
        let shapes = [
            (Bound, TwoQueries, 24, 0, 16, [12.9, 8.4]),
            (Bound, TwoQueries, 36, 28, 16, [14.1, 9.1]),
            (Bound, TwoQueries, 48, 32, 12, [14.3, 9.1]),
            (Bound, TwoSubjects, 24, 0, 16, [9.5, 6.8]),
            (Bound, TwoSubjects, 30, 0, 16, [9.4, 6.7]),
            (Bound, TwoSubjects, 48, 0, 12, [10.0, 7.0]),
            (Exact, TwoQueries, 16, 8, 16, [6.5, 4.4]),
            (Exact, TwoQueries, 32, 32, 12, [6.9, 4.7]),
            (Exact, TwoSubjects, 16, 0, 16, [5.1, 3.7]),
        ];
        shapes.into_iter().filter_map(move |(mode, halves, rows, wide_rows, warps, rates)| {
            let tcups = speed(rates);
            let shape = Self { mode, halves, rows, wide_rows, warps, tcups };
            let warps = (shared_memory.checked_sub(shape.profile_bytes())? / SEAT_BYTES).min(warps);
            (warps >= FEWEST_WARPS).then_some(Self { warps, ..shape })
        })
    }

    pub fn kernel_name(&self, scoring: &Scoring) -> String {
        let mode = if self.mode == Mode::Bound { "bound" } else { "exact" };
        let halves = if self.halves == Halves::TwoQueries { "queries" } else { "subjects" };
        let gaps = if (scoring.gap_open, scoring.gap_extend) == (11, 1) { "_usual" } else { "" };
        format!("sweep_{mode}_{halves}_{}{gaps}", self.rows)
    }

    /// Stretches of text that one group of lanes sweeps at once.
    pub fn stretches(&self) -> usize {
        if self.halves == Halves::TwoQueries { 1 } else { 2 }
    }

    fn profile_bytes(&self) -> usize {
        let loads = self.wide_rows / 4 + (self.rows - self.wide_rows).div_ceil(8 * self.stretches());
        CODES * loads * WARP * 16
    }

    pub fn shared_bytes(&self) -> usize {
        self.profile_bytes() + self.warps * SEAT_BYTES
    }

    /// Time for one tile over `words` of text for each multiprocessor, in arbitrary units.
    pub fn tile_time(&self, group: usize, words: f64) -> f64 {
        // Most stretches end on piece borders, and a warp takes as long as its longest.
        const UNEVEN_WORDS: f64 = 100.0;
        // Refilling the seats, as a share of a step.
        const REFILL: f64 = 0.3;
        let (warps, stretches) = (self.warps as f64, (WARP / group * self.stretches()) as f64);
        let steps = words / (warps * stretches) + group as f64 + UNEVEN_WORDS * (1.0 + stretches.log2());
        warps * steps * (1.0 + REFILL / group as f64) * self.rows as f64 / self.tcups
    }
}
