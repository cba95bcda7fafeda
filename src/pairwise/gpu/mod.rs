//! Many pairs on a GPU. Short ones get a group of lanes each, and long ones the whole device.

mod maxima;
mod plan;
mod scheme;
mod spread;

pub use maxima::{TileMaxima, Windows};

use super::grid::BLOCKS;
use super::many::{Method, Pairing, Pairs};
use super::outcome::Detail;
use super::{Ends, Outcome};
use crate::bio::scoring::Scoring;
use crate::device::{DevicePointer, Grid, Slot};
use crate::error::{Error, Result};
use bytemuck::{Pod, Zeroable};
use plan::{Class, Limits, Plan, Sequence, WARP};
use rayon::prelude::*;
use scheme::{Arena, Costs, DeviceScheme};
use spread::{Spread, TILE, Workspace};
use std::sync::Mutex;

/// Cells between two looks at the stop flag: under a second on an H100, or half as many with traceback.
const MOST_CELLS: f64 = (1u64 << 41) as f64;
/// Keeps every offset of a launch within 32 bits, and the host's memory for long pairs modest.
const MOST_BYTES: usize = 1 << 30;
const LEAST_BUDGET: usize = 1 << 12;
/// Below this side, a block's launches take longer than the CPU does.
const LEAST_SPREAD_SIDE: usize = 4 * TILE;
/// What the driver adds to each block's shared memory.
const RESERVED_SHARED: usize = 1024;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Parameters {
    costs: Costs,
    text: DevicePointer,
    queries: DevicePointer,
    subjects: DevicePointer,
    classes: DevicePointer,
    likeness: DevicePointer,
    scratch: DevicePointer,
    results: DevicePointer,
    runs: DevicePointer,
    next_ticket: DevicePointer,
    runs_used: DevicePointer,
    scratch_per_warp: u64,
    tickets: u32,
    run_capacity: u32,
    results_per_query: u32,
    lead: i32,
    ends: u32,
    padding: u32,
}

#[derive(Default)]
struct Memory {
    text: Arena<u8>,
    sequences: Arena<Sequence>,
    classes: Arena<Class>,
    scratch: Arena<u64>,
    results: Arena<u32>,
    runs: Arena<u32>,
    /// The runs used, then each launch's next ticket.
    counters: Arena<u32>,
    workspaces: Mutex<Vec<Workspace>>,
}

/// Serves one scheme and one kind of alignment.
pub struct GpuAligner {
    slot: Slot,
    scheme: DeviceScheme,
    memory: Memory,
    /// Bytes for the scratch, and again for sequences and results. It shrinks when the device refuses.
    budget: usize,
    /// Room for paths. It grows when they need more.
    runs_per_pair: usize,
    limits: Limits,
    least_spread_side: usize,
}

impl GpuAligner {
    pub fn new(slot: Slot, scoring: &Scoring, ends: Ends) -> Result<Self> {
        let (scheme, gpu) = (DeviceScheme::new(&slot, scoring, ends)?, &slot.gpu);
        let block_warps = Self::block_warps(&scheme);
        let blocks = (gpu.shared_memory + RESERVED_SHARED) / (scheme.shared_bytes(block_warps) + RESERVED_SHARED);
        let warps = gpu.multiprocessors * blocks.max(1) * block_warps;
        let limits = Limits { warps, scratch: 0, spreads_for_speed: true };
        let (budget, memory) = ((gpu.memory / 16).min(gpu.allowance() / 8), Memory::default());
        Ok(Self { slot, scheme, memory, budget, runs_per_pair: 16, limits, least_spread_side: LEAST_SPREAD_SIDE })
    }

    /// For checks, whose pairs are few and small: plans as for a device of this size, and spreads what does not fit.
    pub(super) fn shrink(&mut self, warps: usize, budget: usize) {
        self.limits = Limits { warps, spreads_for_speed: false, ..self.limits };
        (self.budget, self.runs_per_pair, self.least_spread_side) = (budget, 1, TILE);
    }

    /// As many as fit the shared memory of any device.
    fn block_warps(scheme: &DeviceScheme) -> usize {
        4 / scheme.planes
    }

    pub fn solve<T: Outcome>(&mut self, pairs: Pairs, method: &Method) -> Result<Vec<T>> {
        loop {
            method.stop.check()?;
            if pairs.places() > 1 && self.is_too_much::<T>(&pairs) {
                let [first, second] = pairs.halves();
                let mut results = self.solve(first, method)?;
                results.extend(self.solve::<T>(second, method)?);
                return Ok(results);
            }
            match self.attempt(&pairs, method) {
                Err(Error::DeviceMemory) if self.budget > LEAST_BUDGET => {
                    (self.memory, self.budget) = (Memory::default(), self.budget / 2);
                }
                Ok(None) => {}
                outcome => return outcome.map(Option::unwrap_or_default),
            }
        }
    }

    fn run_capacity<T: Outcome>(&self, pairs: &Pairs) -> usize {
        if T::DETAIL == Detail::Path { pairs.places() * self.runs_per_pair } else { 0 }
    }

    fn is_too_much<T: Outcome>(&self, pairs: &Pairs) -> bool {
        let text: usize = pairs.queries.iter().chain(pairs.subjects).map(|residues| residues.len() + 16).sum();
        let bytes = text + 4 * (pairs.places() * T::WORDS + self.run_capacity::<T>(pairs));
        let most_cells = if T::DETAIL == Detail::Score { MOST_CELLS } else { MOST_CELLS / 2.0 };
        bytes > self.budget.min(MOST_BYTES) || pairs.cells() > most_cells
    }

    /// `None` if the paths needed more room, which the next attempt will have.
    fn attempt<T: Outcome>(&mut self, pairs: &Pairs, method: &Method) -> Result<Option<Vec<T>>> {
        let limits = Limits { scratch: (self.budget / 8).max(1), ..self.limits };
        let plan = method.pool.install(|| Plan::new(pairs, T::DETAIL, limits));
        let mut results = match plan.launches.is_empty() {
            true => vec![T::default(); pairs.places()],
            false => {
                let Some((words, runs)) = self.launch::<T>(&plan, pairs, method.ends)? else { return Ok(None) };
                let decoded = words.par_chunks(T::WORDS).map(|words| T::from_device(words, &runs, method.ends));
                method.pool.install(|| decoded.with_min_len(1 << 12).collect())
            }
        };
        // As many at once as their lines have room.
        let lines = if T::DETAIL == Detail::Score { 1 } else { 1 + BLOCKS };
        let bytes = |&(query, subject): &(usize, usize)| {
            8 * lines * (pairs.queries[query].len() + pairs.subjects[subject].len())
        };
        let at_once = self.budget.min(MOST_BYTES) / plan.long_pairs.iter().map(bytes).fold(1, usize::max);
        for some in plan.long_pairs.chunks(if at_once >= method.pool.current_num_threads() {
            usize::MAX
        } else {
            at_once.max(1)
        }) {
            let solve =
                |&(query, subject): &(usize, usize)| self.spread(pairs.queries[query], pairs.subjects[subject], method);
            let solved: Result<Vec<T>> = method.pool.install(|| some.par_iter().with_max_len(1).map(solve).collect());
            some.iter()
                .zip(solved?)
                .for_each(|(&(query, subject), found)| results[pairs.place(query, subject)] = found);
        }
        Ok(Some(results))
    }

    fn spread<T: Outcome>(&self, query: &[u8], subject: &[u8], method: &Method) -> Result<T> {
        let idle = || self.memory.workspaces.lock().expect("no panic under this lock");
        let spare = idle().pop();
        let mut workspace = spare.map_or_else(|| Slot::new(&self.slot.gpu).map(Workspace::new), Ok)?;
        let mut filler = Spread { workspace: &mut workspace, scheme: &self.scheme, least_side: self.least_spread_side };
        let found = method.solve_one(query, subject, &mut filler)?;
        idle().push(workspace);
        Ok(found)
    }

    /// Gives the results and the runs that they point into.
    fn launch<T: Outcome>(&mut self, plan: &Plan, pairs: &Pairs, ends: Ends) -> Result<Option<(Vec<u32>, Vec<u32>)>> {
        let (words, run_capacity) = (pairs.places() * T::WORDS, self.run_capacity::<T>(pairs));
        let Self { slot, scheme, memory, .. } = self;
        let classes: Vec<_> = plan.launches.iter().flat_map(|launch| &launch.classes).copied().collect();
        let block_warps = Self::block_warps(scheme);
        let grid_of = |warps: usize| {
            let threads = warps.min(block_warps);
            Grid { blocks: warps / threads, threads: threads * WARP, shared_bytes: scheme.shared_bytes(threads) }
        };
        let scratch = plan.launches.iter().map(|launch| launch.warps * launch.scratch_per_warp).fold(0, usize::max);
        let scratch = memory.scratch.with_room(slot, scratch)?;
        let text = memory.text.holding(slot, &plan.text)?;
        let sequences = memory.sequences.holding(slot, &plan.sequences)?;
        let classes = memory.classes.holding(slot, &classes)?;
        let counters = memory.counters.holding(slot, &vec![0; 1 + plan.launches.len()])?;
        let runs = memory.runs.with_room(slot, run_capacity)?;
        let results = memory.results.with_room(slot, words)?;
        slot.zero(results, 0..words)?;

        let task = if T::DETAIL == Detail::Score { "score" } else { "trace" };
        let kernel = scheme.kernel(slot, task, scheme.shared_bytes(block_warps))?;
        let mut first_class = 0;
        for (number, launch) in (1..).zip(&plan.launches) {
            let parameters = Parameters {
                costs: scheme.costs,
                text: text.pointer(),
                queries: sequences.pointer(),
                subjects: sequences.pointer_at(pairs.queries.len()),
                classes: classes.pointer_at(first_class),
                likeness: scheme.likeness.pointer(),
                scratch: scratch.pointer(),
                results: results.pointer(),
                runs: if T::DETAIL == Detail::Path { runs.pointer() } else { DevicePointer::default() },
                next_ticket: counters.pointer_at(number),
                runs_used: counters.pointer(),
                scratch_per_warp: launch.scratch_per_warp as u64,
                tickets: launch.classes.last().map_or(0, |class| class.end_ticket),
                run_capacity: run_capacity as u32,
                results_per_query: if pairs.pairing == Pairing::Zip { 0 } else { pairs.subjects.len() as u32 },
                lead: if let Pairing::From(lead) = pairs.pairing { lead as i32 } else { i32::MIN },
                ends: ends as u32,
                padding: 0,
            };
            // SAFETY: the plan's sequences lie in its text, and every warp of the grid has the scratch that it planned.
            unsafe { slot.launch(&kernel, grid_of(launch.warps), &parameters) }?;
            first_class += launch.classes.len();
        }

        let used = slot.download(counters, 0..1)?[0] as usize;
        if used > run_capacity {
            self.runs_per_pair = (used + used / 2).div_ceil(pairs.places());
            return Ok(None);
        }
        Ok(Some((slot.download(results, 0..words)?, slot.download(runs, 0..used)?)))
    }
}
