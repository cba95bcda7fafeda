//! Seeding on a GPU: the table in device memory, and the launch of `kernels/seed.cu`.

use super::rule::{BEFORE, WINDOW};
use super::survivors::{Survivors, is_seeded, row_len};
use super::table::Table;
use crate::bio::alphabet::PAD;
use crate::device::{Buffer, DevicePointer, Grid, Kernel, Module, Slot};
use crate::error::Result;
use crate::pipeline::{Batch, Layout};
use crate::stop::Stop;
use bytemuck::{Pod, Zeroable};

static MODULE: Module = Module { name: "seed", fatbin: include_bytes!("../../../kernels/seed.fatbin") };

const THREADS: usize = 256;
const BLOCKS_PER_MULTIPROCESSOR: usize = 3;
/// The scores, the digits, and for each thread two waiting hits.
const SHARED_BYTES: usize = 32 * 32 + 32 + THREADS * 2 * 12;
const STRETCH: usize = 256;
/// Between two looks at the stop flag.
const STRETCHES_PER_LAUNCH: usize = 1 << 17;

/// A warp's task: the words that start at up to [`STRETCH`] residues of a piece.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Stretch {
    piece: u32,
    start: u32,
    len: u32,
    from: u32,
    handicap: i32,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Seed {
    text: DevicePointer,
    stretches: DevicePointer,
    scores_and_digits: DevicePointer,
    starts: DevicePointer,
    places: DevicePointer,
    windows: DevicePointer,
    letters: DevicePointer,
    owners: DevicePointer,
    needs: DevicePointer,
    seeded: DevicePointer,
    next_stretch: DevicePointer,
    stretch_count: u32,
    row_len: u32,
    word_size: u32,
    radix: u32,
    window_score: i32,
    drop: i32,
}

pub struct GpuSeeder<'a> {
    table: &'a Table,
    kernel: Kernel,
    scores_and_digits: Buffer<u8>,
    starts: Buffer<u32>,
    places: Buffer<u32>,
    /// For each place its window, so that a hit reads one aligned sector.
    windows: Buffer<[u8; WINDOW]>,
    letters: Buffer<u8>,
    owners: Buffer<u32>,
    needs: Buffer<i32>,
    stretches: Buffer<Stretch>,
    seeded: Buffer<u32>,
    counter: Buffer<u32>,
}

impl<'a> GpuSeeder<'a> {
    pub fn new(table: &'a Table, slot: &Slot, layout: &Layout) -> Result<Self> {
        let mut windows = vec![[PAD; WINDOW]; BEFORE];
        windows.extend(table.letters.windows(WINDOW).filter_map(<[u8]>::first_chunk::<WINDOW>));
        let needs: Vec<_> = table.needs.iter().map(|need| need.unwrap_or(0)).collect();
        Ok(Self {
            table,
            kernel: slot.gpu.kernel(&MODULE, "seed", SHARED_BYTES)?,
            scores_and_digits: slot.buffer_of(&[bytemuck::bytes_of(&table.scores), &table.digits].concat())?,
            starts: slot.buffer_of(&table.starts)?,
            places: slot.buffer_of(&table.places)?,
            windows: slot.buffer_of(&windows)?,
            letters: slot.buffer_of(&table.letters)?,
            owners: slot.buffer_of(&table.owners)?,
            needs: slot.buffer_of(&needs)?,
            stretches: slot.allocate(layout.most_pieces().min(STRETCHES_PER_LAUNCH))?,
            seeded: slot.allocate(needs.len() * row_len(layout.most_pieces()))?,
            counter: slot.allocate(1)?,
        })
    }

    /// `text` holds the batch. `None` if every pair must be scored.
    pub fn survivors(
        &mut self,
        (slot, text): (&Slot, &Buffer<u8>),
        batch: &Batch,
        stop: &Stop,
    ) -> Result<Option<Survivors<'a>>> {
        let (rule, row_len) = (&self.table.rule, row_len(batch.pieces.len()));
        let mut stretches = Vec::new();
        for (index, piece) in (0..).zip(&batch.pieces).filter(|(_, piece)| is_seeded(piece)) {
            let handicap = rule.handicap(piece.len as usize);
            let stretch = |from| Stretch { piece: index, start: piece.start, len: piece.len, from, handicap };
            stretches.extend((0..piece.len).step_by(STRETCH).map(stretch));
        }
        if stretches.is_empty() {
            return Ok(None);
        }
        let in_use = 0..self.needs.len() * row_len;
        slot.zero(&mut self.seeded, in_use.clone())?;
        for some in stretches.chunks(self.stretches.len()) {
            slot.wait()?;
            stop.check()?;
            slot.upload(some, &mut self.stretches)?;
            slot.zero(&mut self.counter, 0..1)?;
            let parameters = Seed {
                text: text.pointer(),
                stretches: self.stretches.pointer(),
                scores_and_digits: self.scores_and_digits.pointer(),
                starts: self.starts.pointer(),
                places: self.places.pointer(),
                windows: self.windows.pointer(),
                letters: self.letters.pointer(),
                owners: self.owners.pointer(),
                needs: self.needs.pointer(),
                seeded: self.seeded.pointer(),
                next_stretch: self.counter.pointer(),
                stretch_count: some.len() as u32,
                row_len: row_len as u32,
                word_size: rule.word_size as u32,
                radix: rule.letters().len() as u32,
                window_score: rule.window_score,
                drop: rule.drop,
            };
            let blocks = some.len().div_ceil(THREADS / 32).min(BLOCKS_PER_MULTIPROCESSOR * slot.gpu.multiprocessors);
            let grid = Grid { blocks, threads: THREADS, shared_bytes: SHARED_BYTES };
            // SAFETY: the stretches lie in the text, every place has a window, and `seeded` has a row for each query.
            unsafe { slot.launch(&self.kernel, grid, &parameters) }?;
        }
        Ok(Some(Survivors::new(self.table, batch, slot.download(&self.seeded, in_use)?)))
    }
}
