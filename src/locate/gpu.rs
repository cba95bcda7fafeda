//! The GPU worker: the kernels of `kernels/locate.cu` filter a batch, and the CPU confirms their candidates.

use super::candidate::Candidate;
use super::confirm::Match;
use super::edits::EditFilters;
use super::filter::{Filters, Symbols};
use super::finder::Finder;
use super::gpu_tables::{Needles, Output, PlanesParameters, SeedParameters, SweepParameters, Tables, WalkParameters};
use super::pass::Pass;
use super::tasks::{Step, Tasks};
use crate::bio::alphabet::CODES;
use crate::device::{Buffer, DevicePointer, Grid, Kernel, Module, Simd, Slot};
use crate::error::Result;
use crate::pipeline::{Batch, Layout, Worker, WorkerContext};
use bytemuck::{Pod, Zeroable};
use std::ops::Range;
use std::sync::Arc;

static MODULE: Module = Module { name: "locate", fatbin: include_bytes!("../../kernels/locate.fatbin") };
// These five have twins in the kernels.
const THREADS: usize = 256;
const CODES_PER_THREAD: usize = 32;
const WALK: usize = 128;
const SEGMENT: usize = 256;
const PLANE_WORDS: usize = THREADS + 2;
/// Confirming is quick, so its tasks can span more text than those that filter too.
const LONGEST_TASK: usize = 1 << 18;
/// If so few starts overfill the buffer of candidates, the CPU filters them.
const FEWEST_STARTS: usize = 64;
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
    pass: &'a Pass,
    tasks: Tasks<'a>,
    step: Step,
    slot: Slot,
    tables: Arc<Tables>,
    pack: Kernel,
    walk: Kernel,
    planes: Kernel,
    edit_seeds: Kernel,
    edit_sweep: Kernel,
    text: Buffer<u8>,
    packed: Buffer<u64>,
    candidates: Buffer<Candidate>,
    count: Buffer<u32>,
}

const PLANES_SHARED: usize = CODES * PLANE_WORDS * size_of::<u32>();

impl<'a> GpuWorker<'a> {
    pub fn new(pass: &'a Pass, slot: Slot, layout: &Layout) -> Result<Self> {
        let (finder, tables) = (&pass.finder, pass.tables.on(&slot, || Tables::upload(&pass.finder, &slot))?);
        let groups = layout.capacity().div_ceil(CODES_PER_THREAD) + PACKED_SLACK;
        let candidates = pass.capacity.launch.min(layout.capacity());
        Ok(Self {
            pass,
            tasks: Tasks::new(pass, Simd::best(), LONGEST_TASK),
            step: Step::new(((CPU_NANOSECONDS_PER_LAUNCH / finder.cost()) as usize).clamp(1 << 13, 1 << 30)),
            tables,
            pack: slot.gpu.kernel(&MODULE, "locate_pack", 0)?,
            walk: slot.gpu.kernel(&MODULE, "locate_wu_manber", 0)?,
            planes: slot.gpu.kernel(&MODULE, "locate_planes", PLANES_SHARED)?,
            edit_seeds: slot.gpu.kernel(&MODULE, "locate_edit_seeds", 0)?,
            edit_sweep: slot.gpu.kernel(&MODULE, "locate_edit_sweep", 0)?,
            text: slot.allocate(layout.capacity())?,
            packed: slot.allocate(finder.symbols().map_or(1, |symbols| groups * symbols.bits / 2))?,
            candidates: slot.allocate(candidates)?,
            count: slot.allocate(1)?,
            slot,
        })
    }

    fn launch_pack(&self, symbols: &Symbols, len: usize) -> Result<()> {
        let groups = len.div_ceil(CODES_PER_THREAD) + PACKED_SLACK;
        let of_code = symbols.of_code;
        let parameters = PackParameters {
            text: self.text.pointer(),
            packed: self.packed.pointer(),
            len: len as u32,
            bits: symbols.bits as u32,
            groups: groups as u64,
            symbols: std::array::from_fn(|pair| of_code[2 * pair] | of_code[2 * pair + 1] << 4),
        };
        // SAFETY: the struct has its twin's layout, and both buffers have room for the largest batch.
        unsafe { self.slot.launch(&self.pack, grid(groups.div_ceil(THREADS), 0), &parameters) }
    }

    /// The candidates in `range` of a text of `len` codes, in any order; `None` if they do not fit.
    fn filter(&mut self, range: Range<usize>, len: usize) -> Result<Option<Vec<Candidate>>> {
        self.slot.zero(&mut self.count, 0..1)?;
        let output = Output {
            candidates: self.candidates.pointer(),
            count: self.count.pointer(),
            capacity: self.candidates.len() as u32,
            first: range.start as u32,
            end: range.end as u32,
            mismatches: self.pass.probes.mismatches.into(),
        };
        match &self.pass.finder {
            Finder::Substitutions(filters) => self.launch_filters(filters, output, range, len)?,
            Finder::Edits(filters) => self.launch_edit_filters(filters, output, range, len)?,
        }
        let count = self.slot.download(&self.count, 0..1)?[0] as usize;
        (count <= self.candidates.len()).then(|| self.slot.download(&self.candidates, 0..count)).transpose()
    }

    /// A short range has too few tiles to fill the device, so its items are shared out among blocks as well.
    fn blocks(&self, tiles: usize, items: usize) -> usize {
        tiles * (BLOCKS_PER_MULTIPROCESSOR * self.slot.gpu.multiprocessors / tiles).clamp(1, items)
    }

    fn launch_edit_filters(
        &self,
        filters: &EditFilters,
        output: Output,
        range: Range<usize>,
        len: usize,
    ) -> Result<()> {
        let needles = Needles { output, text: self.text.pointer(), len: len as u32, ..self.tables.needles };
        if filters.swept > 0 {
            let tiles = (range.len() + CODES_PER_THREAD).div_ceil(THREADS * SEGMENT);
            let parameters = SweepParameters { needles, tiles: tiles as u64 };
            // SAFETY: the struct has its twin's layout, the tables are live, and the text holds `len` codes.
            unsafe { self.slot.launch(&self.edit_sweep, grid(self.blocks(tiles, filters.swept), 0), &parameters) }?;
        }
        for (table, seeds) in filters.tables.iter().zip(&self.tables.seeds) {
            let places = table.places(&range, filters.edits, len);
            let (packed, first, end) = (self.packed.pointer(), places.start as u32, places.end as u32);
            let parameters = SeedParameters { needles, packed, first, end, ..*seeds };
            if !places.is_empty() {
                // SAFETY: likewise, and the text is packed past `end`.
                unsafe {
                    self.slot.launch(&self.edit_seeds, grid(places.len().div_ceil(WALK * THREADS), 0), &parameters)
                }?;
            }
        }
        Ok(())
    }

    fn launch_filters(&self, filters: &Filters, output: Output, range: Range<usize>, len: usize) -> Result<()> {
        for (buckets, walk) in filters.buckets.iter().zip(&self.tables.walks) {
            let end = len.min(range.end + buckets.greatest_offset);
            let parameters = WalkParameters { output, packed: self.packed.pointer(), end: end as u64, ..*walk };
            // SAFETY: the struct has its twin's layout, the tables are live, and the text is packed past `end`.
            unsafe {
                self.slot.launch(&self.walk, grid((end - range.start).div_ceil(WALK * THREADS), 0), &parameters)
            }?;
        }
        for (set, planes) in filters.planes.iter().zip(&self.tables.planes) {
            let (first, end) =
                ((range.start + set.nearest) / CODES_PER_THREAD * CODES_PER_THREAD, len.min(range.end + set.farthest));
            let tiles = end.saturating_sub(first).div_ceil(THREADS * CODES_PER_THREAD);
            if tiles > 0 {
                let blocks = self.blocks(tiles, set.entries.len());
                let (text, len, first_tile) = (self.text.pointer(), len as u32, first as u32);
                let parameters = PlanesParameters { output, text, len, first_tile, tiles: tiles as u32, ..*planes };
                // SAFETY: the struct has its twin's layout, the tables are live, and the text holds `len` codes.
                unsafe { self.slot.launch(&self.planes, grid(blocks, PLANES_SHARED), &parameters) }?;
            }
        }
        Ok(())
    }
}

fn grid(blocks: usize, shared_bytes: usize) -> Grid {
    Grid { blocks, threads: THREADS, shared_bytes }
}

impl Worker<Vec<Match>> for GpuWorker<'_> {
    fn scan(&mut self, batch: &Batch, context: &WorkerContext<Vec<Match>>) -> Result<()> {
        let (len, mut done) = (batch.text().len(), 0);
        batch.upload(&self.slot, &mut self.text)?;
        let pass = self.pass;
        pass.finder.symbols().map_or(Ok(()), |symbols| self.launch_pack(symbols, len))?;
        while done < len {
            context.stop.check()?;
            let starts = done..len.min(done + self.step.len);
            let places = pass.places(&starts, len);
            match self.filter(places.clone(), len)? {
                Some(candidates) => {
                    self.step.fitted(candidates.len(), self.candidates.len());
                    if !candidates.is_empty() || pass.near_ambiguous.is_some() {
                        let bins = Bins::new(&candidates, places);
                        self.tasks.run(batch, starts.clone(), context, |places, _| Ok(bins.sorted(places)))?;
                    }
                }
                None if starts.len() > FEWEST_STARTS => {
                    self.step.overflowed(starts.len());
                    continue;
                }
                None => {
                    pass.finder.prepare_cpu(context.pool);
                    let scan = |places, limit| pass.finder.scan(batch.text(), places, limit, Simd::best());
                    self.tasks.run(batch, starts.clone(), context, scan)?;
                }
            }
            done = starts.end;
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
