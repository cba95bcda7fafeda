//! The sweep kernels of `kernels/search.cu`, and how long each takes.

use crate::bio::alphabet::CODES;
use crate::device::Gpu;

pub const WARP: usize = 32;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Mode {
    Bound,
    Exact,
}

/// What the two halves of a register hold.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Halves {
    TwoQueries,
    TwoSubjects,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Shape {
    pub mode: Mode,
    pub halves: Halves,
    /// Query rows in a lane.
    pub rows: usize,
    pub threads: usize,
}

impl Shape {
    pub fn all() -> impl Iterator<Item = Self> {
        let sizes = [(16, 512), (32, 512), (48, 384), (64, 256)];
        [Mode::Bound, Mode::Exact].into_iter().flat_map(move |mode| {
            [Halves::TwoQueries, Halves::TwoSubjects]
                .into_iter()
                .flat_map(move |halves| sizes.map(|(rows, threads)| Self { mode, halves, rows, threads }))
        })
    }

    pub fn kernel_name(&self) -> String {
        let mode = if self.mode == Mode::Bound { "bound" } else { "exact" };
        let halves = if self.halves == Halves::TwoQueries { "queries" } else { "subjects" };
        format!("sweep_{mode}_{halves}_{}", self.rows)
    }

    /// Stretches of text that one group of lanes sweeps at once.
    pub fn stretches(&self) -> usize {
        if self.halves == Halves::TwoQueries { 1 } else { 2 }
    }

    pub fn shared_bytes(&self) -> usize {
        CODES * WARP * self.rows * 2 / self.stretches()
    }

    pub fn fits(&self, gpu: &Gpu) -> bool {
        self.shared_bytes() <= gpu.shared_memory
    }

    /// Rows between the bound's samples.
    pub fn lattice(&self) -> usize {
        4
    }

    /// Time for one tile over `words` of text for each multiprocessor, in arbitrary units.
    pub fn tile_time(&self, group: usize, words: f64) -> f64 {
        // Work around the cells, as rows, and the time of one row; both measured on an H100.
        const OVERHEAD_ROWS: f64 = 5.0;
        let row_time = match (self.mode, self.halves) {
            (Mode::Bound, Halves::TwoQueries) => 1.0,
            (Mode::Bound, Halves::TwoSubjects) => 1.3,
            (Mode::Exact, Halves::TwoQueries) => 2.0,
            (Mode::Exact, Halves::TwoSubjects) => 2.3,
        };
        // Stretches end on piece borders, and a warp takes as long as its longest.
        const UNEVEN_WORDS: f64 = 100.0;
        let (warps, stretches) = ((self.threads / WARP) as f64, (WARP / group * self.stretches()) as f64);
        let steps = words / (warps * stretches) + group as f64 + UNEVEN_WORDS * (1.0 + stretches.log2());
        warps * steps * row_time * (self.rows as f64 + OVERHEAD_ROWS)
    }
}
