//! The GPU worker. `kernels/hmm.cu` runs the two integer filters, and the CPU's threads take the candidates on.
//!
//! So every decision and every sum of floats is made by the same code on any back end.

mod tables;

pub use tables::Tables;

use super::filters::Known;
use super::job::{Pair, Pass, Survivor};
use crate::bio::alphabet::CODES;
use crate::device::{Buffer, DevicePointer, Grid, Kernel, Module, Slot};
use crate::error::Result;
use crate::pipeline::{Batch, Layout, Worker, WorkerContext};
use crate::stop::Stop;
use bytemuck::{Pod, Zeroable};
use rayon::prelude::*;
use tables::{RUNS, Run, Target};

static MODULE: Module = Module { name: "hmm", fatbin: include_bytes!("../../../kernels/hmm.fatbin") };

/// Threads in a block, and blocks on a multiprocessor.
const UNGAPPED_BLOCKS: (usize, usize) = (256, 3);
const VITERBI_BLOCKS: (usize, usize) = (128, 4);
/// The Viterbi kernel leaves a longer target of a long model to the CPU, with this score.
const BORDER: usize = 4096;
const UNKNOWN: i32 = -(1 << 30);
const PAIRS_PER_TASK: usize = 32;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Candidate {
    model: u32,
    piece: u32,
    segment: i32,
    alignment: i32,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Ungapped {
    text: DevicePointer,
    targets: DevicePointer,
    scores: DevicePointer,
    runs: DevicePointer,
    candidates: DevicePointer,
    counters: DevicePointer,
    first_piece: u32,
    pieces: u32,
    tiles: u32,
    capacity: u32,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Viterbi {
    text: DevicePointer,
    targets: DevicePointer,
    models: DevicePointer,
    table: DevicePointer,
    candidates: DevicePointer,
    tickets: DevicePointer,
    borders: DevicePointer,
    count: u64,
}

pub struct GpuWorker<'a> {
    pass: &'a Pass<'a>,
    tables: &'a Tables,
    slot: Slot,
    ungapped: (Kernel, Grid),
    viterbi: (Kernel, Grid),
    scores: Buffer<i16>,
    runs: Buffer<Run>,
    models: Buffer<[u32; 2]>,
    table: Buffer<[i16; 8]>,
    text: Buffer<u8>,
    targets: Buffer<Target>,
    candidates: Buffer<Candidate>,
    counters: Buffer<u32>,
    borders: Buffer<u32>,
    /// It shrinks when the candidates outgrow their buffer.
    pieces_per_launch: usize,
}

impl<'a> GpuWorker<'a> {
    pub fn new(pass: &'a Pass<'a>, slot: Slot, layout: &Layout) -> Result<Self> {
        let (tables, gpu) = (pass.gpu_tables(), &slot.gpu);
        let grid =
            |(threads, blocks), shared_bytes| Grid { blocks: blocks * gpu.multiprocessors, threads, shared_bytes };
        let ungapped = grid(UNGAPPED_BLOCKS, CODES * RUNS * tables.run_length * size_of::<i16>() + size_of::<u32>());
        let viterbi = grid(VITERBI_BLOCKS, 0);
        let viterbi = Grid { blocks: viterbi.blocks.min(layout.capacity() / BORDER), ..viterbi };
        Ok(Self {
            ungapped: (
                gpu.kernel(&MODULE, &format!("hmm_ungapped_{}", tables.run_length), ungapped.shared_bytes)?,
                ungapped,
            ),
            viterbi: (gpu.kernel(&MODULE, "hmm_viterbi", 0)?, viterbi),
            scores: slot.buffer_of(&tables.scores)?,
            runs: slot.buffer_of(&tables.runs)?,
            models: slot.buffer_of(&tables.models)?,
            table: slot.buffer_of(&tables.viterbi)?,
            text: slot.allocate(layout.capacity())?,
            targets: slot.allocate(layout.most_pieces())?,
            // One piece gives no more candidates than there are runs.
            candidates: slot.allocate((layout.capacity() / 8).min(1 << 21).max(tables.runs.len()))?,
            counters: slot.allocate(2 + tables.runs.len() / RUNS)?,
            borders: slot.allocate(viterbi.blocks * viterbi.threads / 32 * BORDER)?,
            // The count of candidates must fit its 32 bits.
            pieces_per_launch: u32::MAX as usize / tables.runs.len(),
            pass,
            tables,
            slot,
        })
    }

    /// Every pair that can pass the first filter, and a few more, in the order of the models and then of the pieces.
    pub fn candidates(&mut self, batch: &Batch, stop: &Stop) -> Result<Vec<Pair>> {
        let targets = batch.pieces.iter().zip(&batch.word_starts).map(|(piece, &word)| Target::new(word, piece.len));
        self.slot.upload(&targets.collect::<Vec<_>>(), &mut self.targets)?;
        batch.upload(&self.slot, &mut self.text)?;
        let (mut all, mut first) = (Vec::new(), 0);
        while first < batch.pieces.len() {
            stop.check()?;
            let pieces = self.pieces_per_launch.min(batch.pieces.len() - first);
            match self.filter(first, pieces)? {
                Some(candidates) => {
                    all.extend(candidates);
                    first += pieces;
                }
                None => self.pieces_per_launch = pieces.div_ceil(2),
            }
        }
        all.sort_unstable_by_key(|own| u64::from(own.model) << 32 | u64::from(own.piece));
        all.dedup_by_key(|own| (own.model, own.piece));
        let pair = |Candidate { model, piece, segment, alignment }| {
            let is_exact = self.tables.fits_a_tile(self.pass.filters[model as usize].profile.model.len());
            (
                model,
                piece,
                Known { segment: is_exact.then_some(segment), alignment: (alignment != UNKNOWN).then_some(alignment) },
            )
        };
        Ok(all.into_iter().map(pair).collect())
    }

    /// `None` if these pieces have too many candidates.
    fn filter(&mut self, first: usize, pieces: usize) -> Result<Option<Vec<Candidate>>> {
        let (slot, counters) = (&self.slot, self.counters.len());
        let [text, targets, candidates] = [self.text.pointer(), self.targets.pointer(), self.candidates.pointer()];
        slot.zero(&mut self.counters, 0..counters)?;
        let ungapped = Ungapped {
            text,
            targets,
            scores: self.scores.pointer(),
            runs: self.runs.pointer(),
            candidates,
            counters: self.counters.pointer(),
            first_piece: first as u32,
            pieces: pieces as u32,
            tiles: (self.runs.len() / RUNS) as u32,
            capacity: self.candidates.len() as u32,
        };
        // SAFETY: the struct is the kernel's, the pieces are among those uploaded, and it heeds the capacity.
        unsafe { slot.launch(&self.ungapped.0, self.ungapped.1, &ungapped) }?;
        let count = slot.download(&self.counters, 0..1)?[0] as usize;
        if count == 0 || count > self.candidates.len() {
            return Ok((count == 0).then(Vec::new));
        }
        let (models, table, borders) = (self.models.pointer(), self.table.pointer(), self.borders.pointer());
        let tickets = self.counters.pointer_at(1);
        let viterbi = Viterbi { text, targets, models, table, candidates, tickets, borders, count: count as u64 };
        // SAFETY: the struct is the kernel's, so many candidates have been written, and each warp has its border.
        unsafe { slot.launch(&self.viterbi.0, self.viterbi.1, &viterbi) }?;
        slot.download(&self.candidates, 0..count).map(Some)
    }
}

impl Worker<Vec<Survivor>> for GpuWorker<'_> {
    fn scan(&mut self, batch: &Batch, context: &WorkerContext<Vec<Survivor>>) -> Result<()> {
        let pairs = self.candidates(batch, context.stop)?;
        self.pass.compare(pairs.par_chunks(PAIRS_PER_TASK).map(|pairs| pairs.iter().copied()), batch, context)
    }
}
