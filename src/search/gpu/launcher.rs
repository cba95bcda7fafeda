//! One slot's device memory, and the launches of `kernels/search.cu`.

use super::frame::Constants;
use super::pace::Pace;
use super::shapes::WARP;
use super::tiles::{NO_OVERLAP, Strip, Tile};
use crate::bio::alphabet::{CODES, WORD};
use crate::bio::scoring::Scoring;
use crate::device::{Buffer, DevicePointer, Gpu, Grid, Kernel, Module, Slot};
use crate::error::Result;
use crate::pipeline::{Batch, Layout};
use bytemuck::{Pod, Zeroable};
use std::collections::HashMap;
use std::collections::hash_map::Entry;

pub static MODULE: Module = Module { name: "search", fatbin: include_bytes!("../../../kernels/search.fatbin") };

/// A table entry whose pair needs [`Launcher::rescore`].
pub const RESCORE: u32 = u32::MAX;
pub const RESCORE_BAND: usize = 256;
const SMALL_BLOCK: usize = 128;
/// For each thread its part of a profile, and two seats.
pub const RESCORE_SHARED: usize = SMALL_BLOCK * (CODES * 16 + 2 * 20);
/// For each multiprocessor.
const RESCORE_WARPS: usize = 12;
/// Cells between two rests: less than a tenth of a second on an H100.
const RESCORED_AT_ONCE: usize = 1 << 38;
const TILES_AT_ONCE: usize = 64;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Sweep {
    text: DevicePointer,
    starts: DevicePointer,
    queries: DevicePointer,
    matrix: DevicePointer,
    strips: DevicePointer,
    carry: DevicePointer,
    table: DevicePointer,
    list: DevicePointer,
    listed: DevicePointer,
    pieces: u32,
    lead: u32,
    group: u32,
    reads_carry: u32,
    writes_carry: u32,
    constants: Constants,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Harvest {
    table: DevicePointer,
    list: DevicePointer,
    values: DevicePointer,
    listed: u64,
}

/// Offsets into the query letters and the batch's text.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Pair {
    pub query: u32,
    pub query_len: u32,
    pub subject: u32,
    pub subject_len: u32,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Rescore {
    pub text: DevicePointer,
    pub queries: DevicePointer,
    pub matrix: DevicePointer,
    pub pairs: DevicePointer,
    pub scores: DevicePointer,
    pub borders: DevicePointer,
    pub next_pair: DevicePointer,
    /// 0 if all pairs share one matrix.
    pub rows_per_pair: u64,
    pub pair_count: u32,
    pub border_len: u32,
    pub first_gap: i32,
    pub extend: i32,
}

pub struct Launcher<'a> {
    scoring: &'a Scoring,
    slot: Slot,
    /// For the short work after a sweep, which would otherwise wait behind the sweeps of all other slots.
    urgent: Slot,
    kernels: HashMap<String, Kernel>,
    /// For each position of the queries, its row of the matrix.
    queries: Buffer<u32>,
    matrix: Buffer<i16>,
    text: Buffer<u8>,
    starts: Buffer<u32>,
    strips: Buffer<[Strip; 2]>,
    /// Two cells for each column of the text. Rescoring borrows it for its borders.
    carry: Buffer<u64>,
    table: Buffer<u32>,
    list: Buffer<u32>,
    values: Buffer<u32>,
    pairs: Buffer<Pair>,
    counter: Buffer<u32>,
    pieces: usize,
    words: usize,
}

impl<'a> Launcher<'a> {
    pub fn new(slot: Slot, layout: &Layout, letters: &[u8], queries: usize, scoring: &'a Scoring) -> Result<Self> {
        let entries = (queries * layout.most_pieces()).min(layout.capacity() / 2).max(layout.most_pieces());
        let mut table = slot.allocate(entries)?;
        slot.zero(&mut table, 0..entries)?;
        let rows = [scoring.matrix.rows(), scoring.matrix.profile().unwrap_or(&[])].concat();
        let row_of_each: Vec<_> = match scoring.matrix.profile() {
            Some(_) => (CODES as u32..rows.len() as u32).collect(),
            None => letters.iter().map(|&code| code.into()).collect(),
        };
        Ok(Self {
            scoring,
            kernels: HashMap::new(),
            queries: slot.buffer_of(&row_of_each)?,
            matrix: slot.buffer_of(rows.as_flattened())?,
            text: slot.allocate(layout.capacity())?,
            starts: slot.allocate(layout.most_pieces() + 1)?,
            strips: slot.allocate(TILES_AT_ONCE * WARP)?,
            carry: slot.allocate(layout.capacity())?,
            table,
            list: slot.allocate(entries)?,
            values: slot.allocate(entries)?,
            pairs: slot.allocate(layout.most_pieces())?,
            counter: slot.allocate(1)?,
            pieces: 0,
            words: 0,
            urgent: Slot::urgent(&slot.gpu)?,
            slot,
        })
    }

    pub fn load(&mut self, batch: &Batch) -> Result<()> {
        (self.pieces, self.words) = (batch.pieces.len(), batch.text().len() / WORD);
        self.slot.upload(&batch.word_starts, &mut self.starts)?;
        batch.upload(&self.slot, &mut self.text)
    }

    /// The slot, and the text of the loaded batch.
    pub fn loaded(&self) -> (&Slot, &Buffer<u8>) {
        (&self.slot, &self.text)
    }

    /// How many queries the table has rows for, with the loaded batch.
    pub fn table_rows(&self) -> usize {
        self.table.len() / self.pieces
    }

    pub fn words_per_multiprocessor(&self) -> f64 {
        self.words as f64 / self.slot.gpu.multiprocessors as f64
    }

    /// Loads a kernel on first use: most runs need few of them.
    fn kernel(&mut self, name: String, shared_bytes: usize) -> Result<Kernel> {
        Ok(match self.kernels.entry(name) {
            Entry::Occupied(known) => known.get().clone(),
            Entry::Vacant(place) => {
                let kernel = self.slot.gpu.kernel(&MODULE, place.key(), shared_bytes)?;
                place.insert(kernel).clone()
            }
        })
    }

    /// Runs the tiles over the loaded batch, and gives each reported table entry with its value.
    /// The turn is passed on halfway, so that the next slot's sweep covers what follows this one.
    pub fn sweep(&mut self, tiles: &[Tile], pace: &mut Pace) -> Result<Vec<(u32, u32)>> {
        self.slot.zero(&mut self.counter, 0..1)?;
        for (part, some) in tiles.chunks(TILES_AT_ONCE).enumerate() {
            let strips: Vec<_> = some.iter().flat_map(|tile| &tile.strips).copied().collect();
            self.slot.upload(&strips, &mut self.strips)?;
            let mut first_strip = 0;
            for (index, tile) in (part * TILES_AT_ONCE..).zip(some) {
                if index == tiles.len() / 2 && pace.has_turn_to_pass() {
                    self.slot.wait()?;
                    pace.pass_turn();
                }
                pace.before_launch(tile.seconds(self.words * WORD), &self.slot)?;
                self.sweep_tile(tile, first_strip, tiles.get(index + 1).is_some_and(Tile::continues))?;
                first_strip += tile.strips.len();
            }
        }
        self.harvest()
    }

    fn sweep_tile(&mut self, tile: &Tile, first_strip: usize, writes_carry: bool) -> Result<()> {
        let (group, shape) = (tile.strips.len(), tile.shape);
        // Stretches that overlapped would share their places in the carry.
        let lead = if writes_carry || tile.continues() { NO_OVERLAP } else { tile.lead };
        let stretches_per_block = shape.warps * (WARP / group) * shape.stretches();
        let most_stretches = self.pieces + self.words / lead as usize;
        let blocks = most_stretches.div_ceil(stretches_per_block).min(self.slot.gpu.multiprocessors);
        let parameters = Sweep {
            text: self.text.pointer(),
            starts: self.starts.pointer(),
            queries: self.queries.pointer(),
            matrix: self.matrix.pointer(),
            strips: self.strips.pointer_at(first_strip),
            carry: self.carry.pointer(),
            table: self.table.pointer(),
            list: self.list.pointer(),
            listed: self.counter.pointer(),
            pieces: self.pieces as u32,
            lead,
            group: group as u32,
            reads_carry: tile.continues().into(),
            writes_carry: writes_carry.into(),
            constants: tile.frame.constants,
        };
        let grid = Grid { blocks, threads: shape.warps * WARP, shared_bytes: shape.shared_bytes() };
        let kernel = self.kernel(shape.kernel_name(self.scoring), grid.shared_bytes)?;
        // SAFETY: the carry is as long as the text, the list as long as the table, and strips name rows of the table.
        unsafe { self.slot.launch(&kernel, grid, &parameters) }
    }

    fn harvest(&mut self) -> Result<Vec<(u32, u32)>> {
        let listed = self.slot.download(&self.counter, 0..1)?[0] as usize;
        if listed == 0 {
            return Ok(Vec::new());
        }
        let (table, list, values) = (self.table.pointer(), self.list.pointer(), self.values.pointer());
        let blocks = listed.div_ceil(8 * SMALL_BLOCK).min(8 * self.slot.gpu.multiprocessors);
        let grid = Grid { blocks, threads: SMALL_BLOCK, shared_bytes: 0 };
        let kernel = self.kernel("harvest".into(), grid.shared_bytes)?;
        // SAFETY: the sweeps listed this many entries of the table, and `values` is as long as the list.
        unsafe { self.urgent.launch(&kernel, grid, &Harvest { table, list, values, listed: listed as u64 }) }?;
        let entries = self.urgent.download(&self.list, 0..listed)?;
        Ok(entries.into_iter().zip(self.urgent.download(&self.values, 0..listed)?).collect())
    }

    /// The exact score of each pair of the loaded batch. The costliest should come first.
    pub fn rescore(&mut self, mut pairs: &[Pair], pace: &mut Pace) -> Result<Vec<u32>> {
        // The text may still be on its way.
        self.slot.wait()?;
        let mut scores = Vec::with_capacity(pairs.len());
        while !pairs.is_empty() {
            pace.rest()?;
            let some = take_launch(&mut pairs, RESCORE_WARPS * self.slot.gpu.multiprocessors, self.pairs.len());
            let (grid, border_len) = rescore_grid(some, self.carry.len(), &self.slot.gpu);
            self.urgent.upload(some, &mut self.pairs)?;
            self.urgent.zero(&mut self.counter, 0..1)?;
            let parameters = Rescore {
                text: self.text.pointer(),
                queries: self.queries.pointer(),
                matrix: self.matrix.pointer(),
                pairs: self.pairs.pointer(),
                scores: self.values.pointer(),
                borders: self.carry.pointer(),
                next_pair: self.counter.pointer(),
                rows_per_pair: 0,
                pair_count: some.len() as u32,
                border_len,
                first_gap: self.scoring.gap_open + self.scoring.gap_extend,
                extend: self.scoring.gap_extend,
            };
            let kernel = self.kernel("rescore".into(), grid.shared_bytes)?;
            // SAFETY: the pairs lie in the letters and the text, and the carry has a border for each warp.
            unsafe { self.urgent.launch(&kernel, grid, &parameters) }?;
            scores.extend(self.urgent.download(&self.values, 0..some.len())?);
        }
        Ok(scores)
    }
}

/// The next pairs: one for each warp, and beyond that no more than can be rescored between two rests.
fn take_launch<'a>(pairs: &mut &'a [Pair], warps: usize, most: usize) -> &'a [Pair] {
    let mut cells = 0;
    let in_time = pairs.iter().take_while(|pair| {
        cells += pair.query_len as usize * pair.subject_len as usize;
        cells <= RESCORED_AT_ONCE
    });
    let count = in_time.take(most).count().max(warps);
    pairs.split_off(..count.min(most).min(pairs.len())).expect("no more than there are")
}

/// A warp for each pair, as far as `borders` columns give each one a border, and the length of a border in twos.
pub fn rescore_grid(pairs: &[Pair], borders: usize, gpu: &Gpu) -> (Grid, u32) {
    let border_len = pairs.iter().map(|pair| pair.subject_len.div_ceil(2)).fold(1, u32::max);
    let warps = pairs.len().min(borders / 2 / border_len as usize).min(RESCORE_WARPS * gpu.multiprocessors);
    let threads = (warps * WARP).min(SMALL_BLOCK);
    (Grid { blocks: warps * WARP / threads, threads, shared_bytes: RESCORE_SHARED }, border_len)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_launch_fills_the_device_and_otherwise_ends_in_time_for_a_rest() {
        let square = |len| Pair { query_len: len, subject_len: len, ..Pair::zeroed() };
        let all = [vec![square(1 << 20); 3], vec![square(1 << 18); 9], vec![square(100); 12]].concat();
        let mut rest = &all[..];
        let launches = std::iter::from_fn(|| (!rest.is_empty()).then(|| take_launch(&mut rest, 2, 10).len()));
        assert_eq!(launches.collect::<Vec<_>>(), [2, 2, 4, 4, 10, 2]);
    }
}
