//! Finds word hits on a GPU: the index in device memory, and the launches of `kernels/words.cu`.

use super::bases::{BaseQueries, WordHit};
use super::planes::{Bases, Planes};
use crate::device::{Buffer, DevicePointer, Grid, Kernel, Module, PerGpu, Slot};
use crate::error::Result;
use crate::pipeline::{Batch, Layout};
use bytemuck::{Pod, Zeroable};
use std::ops::Range;
use std::sync::Arc;

static MODULE: Module = Module { name: "words", fatbin: include_bytes!("../../../kernels/words.fatbin") };

const THREADS: usize = 256;
const BLOCKS_PER_MULTIPROCESSOR: usize = 8;
/// The two tables of steps.
const SHARED_BYTES: usize = 2 * 256 * 4;
const MOST_RUNS: usize = 8;
const FIRST_CAPACITY: usize = 1 << 16;
/// A launch that finds more is done again in shorter ranges.
const USUAL_CAPACITY: usize = 1 << 24;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Pack {
    text: DevicePointer,
    planes: DevicePointer,
    len: u32,
    groups: u32,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Find {
    text: DevicePointer,
    piece_starts: DevicePointer,
    queries: DevicePointer,
    steps: DevicePointer,
    occurring: DevicePointer,
    starts: DevicePointer,
    places: DevicePointer,
    indexed: DevicePointer,
    hits: DevicePointer,
    count: DevicePointer,
    masks: [u32; MOST_RUNS],
    shifts: [u32; MOST_RUNS],
    runs: u32,
    shape: u32,
    weight: u32,
    stride: u32,
    trigger: i32,
    pieces: u32,
    from: u32,
    to: u32,
    capacity: u64,
}

/// The queries on one GPU.
pub struct Tables {
    planes: Buffer<Bases>,
    steps: Buffer<[[i16; 2]; 256]>,
    /// For each index its four lists, in the order of [`Find`].
    indexes: Vec<[Buffer<u32>; 4]>,
}

impl Tables {
    fn upload(queries: &BaseQueries, slot: &Slot) -> Result<Self> {
        let indexes = queries.indexes.iter().map(|index| {
            let copy = |list: &[u32]| slot.buffer_of(list);
            Ok([
                copy(index.occurring.as_flattened())?,
                copy(&index.starts)?,
                copy(&index.places)?,
                copy(&index.indexed)?,
            ])
        });
        let (planes, steps) = (slot.buffer_of(&queries.planes.0)?, slot.buffer_of(&queries.steps)?);
        Ok(Self { planes, steps, indexes: indexes.collect::<Result<_>>()? })
    }
}

pub struct GpuScanner<'a> {
    queries: &'a BaseQueries<'a>,
    slot: Slot,
    tables: Arc<Tables>,
    pack: Kernel,
    find: Kernel,
    text: Buffer<u8>,
    planes: Buffer<Bases>,
    piece_starts: Buffer<u32>,
    pieces: usize,
    hits: Buffer<WordHit>,
    count: Buffer<u64>,
}

impl<'a> GpuScanner<'a> {
    pub fn new(queries: &'a BaseQueries, shared: &PerGpu<Tables>, slot: Slot, layout: &Layout) -> Result<Self> {
        Ok(Self {
            queries,
            tables: shared.on(&slot, || Tables::upload(queries, &slot))?,
            pack: slot.gpu.kernel(&MODULE, "pack_bases", 0)?,
            find: slot.gpu.kernel(&MODULE, "find_words", SHARED_BYTES)?,
            text: slot.allocate(layout.capacity())?,
            planes: slot.allocate(Planes::groups_for(layout.capacity()))?,
            piece_starts: slot.allocate(layout.most_pieces() + 1)?,
            pieces: 0,
            hits: slot.allocate(FIRST_CAPACITY)?,
            count: slot.allocate(1)?,
            slot,
        })
    }

    fn grid(&self, threads: usize, shared_bytes: usize) -> Grid {
        let blocks = threads.div_ceil(THREADS).clamp(1, BLOCKS_PER_MULTIPROCESSOR * self.slot.gpu.multiprocessors);
        Grid { blocks, threads: THREADS, shared_bytes }
    }

    pub fn load(&mut self, batch: &Batch) -> Result<()> {
        self.slot.upload(&batch.word_starts, &mut self.piece_starts)?;
        batch.upload(&self.slot, &mut self.text)?;
        self.pieces = batch.pieces.len();
        let (len, groups) = (batch.text().len(), Planes::groups_for(batch.text().len()));
        let parameters =
            Pack { text: self.text.pointer(), planes: self.planes.pointer(), len: len as u32, groups: groups as u32 };
        // SAFETY: the text was just uploaded into a buffer of whole groups, and the planes have room for any batch.
        unsafe { self.slot.launch(&self.pack, self.grid(groups, 0), &parameters) }
    }

    /// As the CPU's, in any order. `None` if they are very many and the caller can try a shorter range.
    pub fn hits(&mut self, index: usize, range: Range<usize>, can_shorten: bool) -> Result<Option<Vec<WordHit>>> {
        let (shape, rule) = (&self.queries.indexes[index].shape, self.queries.rule);
        let [occurring, starts, places, indexed] = self.tables.indexes[index].each_ref().map(Buffer::pointer);
        let run = |at: usize| shape.runs.get(at).copied().unwrap_or_default();
        loop {
            self.slot.zero(&mut self.count, 0..1)?;
            let parameters = Find {
                text: self.planes.pointer(),
                piece_starts: self.piece_starts.pointer(),
                queries: self.tables.planes.pointer(),
                steps: self.tables.steps.pointer(),
                occurring,
                starts,
                places,
                indexed,
                hits: self.hits.pointer(),
                count: self.count.pointer(),
                masks: std::array::from_fn(|at| run(at).1 as u32),
                shifts: std::array::from_fn(|at| run(at).0),
                runs: shape.runs.len() as u32,
                shape: shape.bits,
                weight: shape.weight,
                stride: rule.stride as u32,
                trigger: rule.trigger,
                pieces: self.pieces as u32,
                from: range.start as u32,
                to: range.end as u32,
                capacity: self.hits.len() as u64,
            };
            // SAFETY: the range lies in the loaded batch, the tables are one index's, and hits past the capacity are only counted.
            unsafe { self.slot.launch(&self.find, self.grid(range.len(), SHARED_BYTES), &parameters) }?;
            match self.slot.download(&self.count, 0..1)?[0] as usize {
                count if count <= self.hits.len() => return self.slot.download(&self.hits, 0..count).map(Some),
                count if count > USUAL_CAPACITY && can_shorten => return Ok(None),
                count => self.hits = self.slot.allocate(count.next_power_of_two())?,
            }
        }
    }
}
