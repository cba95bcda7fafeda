//! The GPU worker: the kernels of `kernels/locate.cu` filter a batch, and the CPU confirms their candidates.

use super::candidate::Candidate;
use super::confirm::Match;
use super::filter::Filters;
use super::gpu_tables::{Output, PlanesParameters, Tables, WalkParameters};
use super::pass::Pass;
use super::tasks::{Step, Tasks};
use crate::bio::alphabet::CODES;
use crate::device::{Buffer, DevicePointer, Grid, Kernel, Module, Slot};
use crate::error::Result;
use crate::pipeline::{Batch, Layout, Worker, WorkerContext};
use bytemuck::{Pod, Zeroable};
use std::ops::Range;
use std::sync::Arc;

static MODULE: Module = Module { name: "locate", fatbin: include_bytes!("../../kernels/locate.fatbin") };
// These four have twins in the kernels.
const THREADS: usize = 256;
const CODES_PER_THREAD: usize = 32;
const WALK: usize = 128;
const PLANE_WORDS: usize = THREADS + 2;
/// Confirming is quick, so its tasks can span more text than those that filter too.
const LONGEST_TASK: usize = 1 << 18;
const BLOCKS_PER_MULTIPROCESSOR: usize = 8;
/// Groups of packed text past the last residue, where keys may still begin.
const PACKED_SLACK: usize = 8;
/// A launch may do as much as one CPU thread would in this time, which keeps it near a tenth of a second.
const CPU_NANOSECONDS_PER_LAUNCH: f32 = 2e10;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct PackParameters {
    text: DevicePointer,
    packed: DevicePointer,
    len: u32,
    bits: u32,
    /// Of [`CODES_PER_THREAD`] codes.
    groups: u64,
    /// Four bits for each code.
    symbols: [u8; 16],
}

pub struct GpuWorker<'a> {
    filters: &'a Filters,
    tasks: Tasks<'a>,
    step: Step,
    slot: Slot,
    tables: Arc<Tables>,
    pack: Kernel,
    walk: Kernel,
    planes: Kernel,
    text: Buffer<u8>,
    packed: Buffer<u64>,
    candidates: Buffer<Candidate>,
    count: Buffer<u32>,
}

const PLANES_SHARED: usize = CODES * PLANE_WORDS * size_of::<u32>();

impl<'a> GpuWorker<'a> {
    pub fn new(pass: &'a Pass, slot: Slot, layout: &Layout) -> Result<Self> {
        let filters = &pass.filters;
        let tables = pass.tables.on(&slot, filters)?;
        let groups = layout.capacity().div_ceil(CODES_PER_THREAD) + PACKED_SLACK;
        let candidates = pass.capacity.launch.min(layout.capacity()).max(filters.most_at_one_start());
        Ok(Self {
            filters,
            tasks: Tasks::new(pass, LONGEST_TASK),
            step: Step::new(((CPU_NANOSECONDS_PER_LAUNCH / filters.cost) as usize).clamp(1 << 13, 1 << 30)),
            tables,
            pack: slot.gpu.kernel(&MODULE, "locate_pack", 0)?,
            walk: slot.gpu.kernel(&MODULE, "locate_wu_manber", 0)?,
            planes: slot.gpu.kernel(&MODULE, "locate_planes", PLANES_SHARED)?,
            text: slot.allocate(layout.capacity())?,
            packed: slot.allocate(groups * filters.symbols.bits / 2)?,
            candidates: slot.allocate(candidates)?,
            count: slot.allocate(1)?,
            slot,
        })
    }

    fn launch_pack(&self, len: usize) -> Result<()> {
        let groups = len.div_ceil(CODES_PER_THREAD) + PACKED_SLACK;
        let of_code = self.filters.symbols.of_code;
        let parameters = PackParameters {
            text: self.text.pointer(),
            packed: self.packed.pointer(),
            len: len as u32,
            bits: self.filters.symbols.bits as u32,
            groups: groups as u64,
            symbols: std::array::from_fn(|pair| of_code[2 * pair] | of_code[2 * pair + 1] << 4),
        };
        // SAFETY: the struct has its twin's layout, and both buffers have room for the largest batch.
        unsafe { self.slot.launch(&self.pack, grid(groups.div_ceil(THREADS), 0), &parameters) }
    }

    /// The candidates that start in `range` of a text of `len` codes, in any order; `None` if they do not fit.
    fn filter(&mut self, range: Range<usize>, len: usize) -> Result<Option<Vec<Candidate>>> {
        self.slot.zero(&mut self.count, 0..1)?;
        let output = Output {
            candidates: self.candidates.pointer(),
            count: self.count.pointer(),
            capacity: self.candidates.len() as u32,
            first: range.start as u32,
            end: range.end as u32,
            mismatches: self.filters.mismatches.into(),
        };
        for (buckets, walk) in self.filters.buckets.iter().zip(&self.tables.walks) {
            let end = len.min(range.end + buckets.greatest_offset);
            let parameters = WalkParameters { output, packed: self.packed.pointer(), end: end as u64, ..*walk };
            // SAFETY: the struct has its twin's layout, the tables are live, and the text is packed past `end`.
            unsafe {
                self.slot.launch(&self.walk, grid((end - range.start).div_ceil(WALK * THREADS), 0), &parameters)
            }?;
        }
        for (set, planes) in self.filters.planes.iter().zip(&self.tables.planes) {
            let (first, end) =
                ((range.start + set.nearest) / CODES_PER_THREAD * CODES_PER_THREAD, len.min(range.end + set.farthest));
            let tiles = end.saturating_sub(first).div_ceil(THREADS * CODES_PER_THREAD);
            // A short range has too few tiles to fill the device, so its sieves are shared out as well.
            if let Some(shares) = (BLOCKS_PER_MULTIPROCESSOR * self.slot.gpu.multiprocessors).checked_div(tiles) {
                let shares = shares.clamp(1, set.entries.len());
                let (text, len, first_tile) = (self.text.pointer(), len as u32, first as u32);
                let parameters = PlanesParameters { output, text, len, first_tile, tiles: tiles as u32, ..*planes };
                // SAFETY: the struct has its twin's layout, the tables are live, and the text holds `len` codes.
                unsafe { self.slot.launch(&self.planes, grid(tiles * shares, PLANES_SHARED), &parameters) }?;
            }
        }
        let count = self.slot.download(&self.count, 0..1)?[0] as usize;
        (count <= self.candidates.len()).then(|| self.slot.download(&self.candidates, 0..count)).transpose()
    }
}

fn grid(blocks: usize, shared_bytes: usize) -> Grid {
    Grid { blocks, threads: THREADS, shared_bytes }
}

impl Worker<Vec<Match>> for GpuWorker<'_> {
    fn scan(&mut self, batch: &Batch, context: &WorkerContext<Vec<Match>>) -> Result<()> {
        let (len, mut done) = (batch.text().len(), 0);
        batch.upload(&self.slot, &mut self.text)?;
        if !self.filters.buckets.is_empty() {
            self.launch_pack(len)?;
        }
        while done < len {
            context.stop.check()?;
            let range = done..len.min(done + self.step.len);
            let Some(candidates) = self.filter(range.clone(), len)? else {
                assert!(range.len() > 1, "the buffer holds all candidates of one start");
                self.step.overflowed(range.len());
                continue;
            };
            self.step.fitted(candidates.len(), self.candidates.len());
            done = range.end;
            if !candidates.is_empty() {
                let bins = Bins::new(&candidates, range.clone());
                self.tasks.run(batch, range, context, |range, _| Ok(bins.sorted(range)))?;
            }
        }
        Ok(())
    }
}

/// Candidates grouped by stretches of text, which leaves the sorting to the tasks.
struct Bins {
    first: usize,
    /// Where each bin begins, and then where the last one ends.
    borders: Vec<usize>,
    candidates: Vec<Candidate>,
}

impl Bins {
    const STARTS: usize = 1 << 12;

    fn new(unordered: &[Candidate], range: Range<usize>) -> Self {
        let bin = |candidate: &Candidate| (candidate.start() - range.start) / Self::STARTS;
        let mut borders = vec![0; range.len().div_ceil(Self::STARTS) + 1];
        unordered.iter().for_each(|candidate| borders[bin(candidate)] += 1);
        (1..borders.len()).for_each(|at| borders[at] += borders[at - 1]);
        let mut candidates = vec![Candidate::zeroed(); unordered.len()];
        for candidate in unordered {
            borders[bin(candidate)] -= 1;
            candidates[borders[bin(candidate)]] = *candidate;
        }
        Self { first: range.start, borders, candidates }
    }

    fn sorted(&self, range: Range<usize>) -> Vec<Candidate> {
        let bins = (range.start - self.first) / Self::STARTS..(range.end - self.first).div_ceil(Self::STARTS);
        let mut sorted = Vec::with_capacity(self.borders[bins.end] - self.borders[bins.start]);
        for bin in bins {
            let (before, members) = (sorted.len(), &self.candidates[self.borders[bin]..self.borders[bin + 1]]);
            sorted.extend(members.iter().filter(|candidate| range.contains(&candidate.start())));
            sorted[before..].sort_unstable();
        }
        sorted
    }
}
