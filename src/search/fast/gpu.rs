//! Seeding on a GPU: the table in device memory, and the launches of `kernels/seed.cu`.

use super::rule::{BEFORE, WINDOW};
use super::survivors::{Survivors, is_seeded, row_len};
use super::table::Table;
use crate::bio::alphabet::PAD;
use crate::device::{Buffer, DevicePointer, Grid, Kernel, Module, PerGpu, Slot};
use crate::error::Result;
use crate::pipeline::{Batch, Layout};
use crate::stop::Stop;
use bytemuck::{Pod, Zeroable};
use std::sync::Arc;

static MODULE: Module = Module { name: "seed", fatbin: include_bytes!("../../../kernels/seed.fatbin") };

const THREADS: usize = 256;
const SITES_PER_BLOCK: usize = THREADS;
/// The scores, and for each thread a window and two waiting hits.
const SHARED_BYTES: usize = 32 * 32 + THREADS * (WINDOW + 2 * 8);
const STRETCH: usize = 256;
/// Between two looks at the stop flag.
const STRETCHES_PER_LAUNCH: usize = 1 << 17;

/// Up to [`STRETCH`] sites of a piece.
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
    next_of_word: DevicePointer,
    sites: DevicePointer,
    seeded: DevicePointer,
    site_count: u32,
    row_len: u32,
    word_size: u32,
    radix: u32,
    window_score: i32,
    drop: i32,
}

/// A [`Table`] on one GPU.
pub struct DeviceTable {
    scores_and_digits: Buffer<u8>,
    starts: Buffer<u32>,
    places: Buffer<u32>,
    /// For each place its window, so that a hit reads one aligned sector.
    windows: Buffer<[u8; WINDOW]>,
    /// Each with its discount.
    letters: Buffer<[u8; 2]>,
    owners: Buffer<u32>,
    needs: Buffer<i32>,
}

impl DeviceTable {
    fn upload(table: &Table, slot: &Slot) -> Result<Self> {
        let mut windows = vec![[PAD; WINDOW]; BEFORE];
        windows
            .extend(table.letters.windows(WINDOW).map(|window| <[u8; WINDOW]>::try_from(window).expect("that length")));
        let letters: Vec<_> =
            table.letters.iter().zip(&table.discounts).map(|(&code, &discount)| [code, discount]).collect();
        let needs: Vec<_> = table.needs.iter().map(|need| need.unwrap_or(0)).collect();
        Ok(Self {
            scores_and_digits: slot.buffer_of(&[bytemuck::bytes_of(&table.scores), &table.digits].concat())?,
            starts: slot.buffer_of(&table.starts)?,
            places: slot.buffer_of(&table.places)?,
            windows: slot.buffer_of(&windows)?,
            letters: slot.buffer_of(&letters)?,
            owners: slot.buffer_of(&table.owners)?,
            needs: slot.buffer_of(&needs)?,
        })
    }
}

pub struct GpuSeeder<'a> {
    table: &'a Table,
    on_device: Arc<DeviceTable>,
    sort: Kernel,
    seed: Kernel,
    stretches: Buffer<Stretch>,
    next_of_word: Buffer<u32>,
    sites: Buffer<u32>,
    seeded: Buffer<u32>,
}

impl<'a> GpuSeeder<'a> {
    pub fn new(table: &'a Table, shared: &PerGpu<DeviceTable>, slot: &Slot, layout: &Layout) -> Result<Self> {
        Ok(Self {
            table,
            on_device: shared.on(slot, || DeviceTable::upload(table, slot))?,
            sort: slot.gpu.kernel(&MODULE, "seed_sort", 0)?,
            seed: slot.gpu.kernel(&MODULE, "seed", SHARED_BYTES)?,
            stretches: slot.allocate(layout.most_pieces().min(STRETCHES_PER_LAUNCH))?,
            next_of_word: slot.allocate(table.rule.words())?,
            sites: slot.allocate(layout.capacity().min(STRETCHES_PER_LAUNCH * STRETCH))?,
            seeded: slot.allocate(table.needs.len() * row_len(layout.most_pieces()))?,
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
        let in_use = 0..self.table.needs.len() * row_len;
        slot.zero(&mut self.seeded, in_use.clone())?;
        for some in stretches.chunks(self.stretches.len()) {
            slot.wait()?;
            stop.check()?;
            slot.upload(some, &mut self.stretches)?;
            slot.zero(&mut self.next_of_word, 0..rule.words())?;
            let mut parameters = Seed {
                text: text.pointer(),
                stretches: self.stretches.pointer(),
                scores_and_digits: self.on_device.scores_and_digits.pointer(),
                starts: self.on_device.starts.pointer(),
                places: self.on_device.places.pointer(),
                windows: self.on_device.windows.pointer(),
                letters: self.on_device.letters.pointer(),
                owners: self.on_device.owners.pointer(),
                needs: self.on_device.needs.pointer(),
                next_of_word: self.next_of_word.pointer(),
                sites: DevicePointer::default(),
                seeded: self.seeded.pointer(),
                site_count: 0,
                row_len: row_len as u32,
                word_size: rule.word_size as u32,
                radix: rule.letters().len() as u32,
                window_score: rule.window_score,
                drop: rule.drop,
            };
            let each_stretch = Grid { blocks: some.len(), threads: STRETCH, shared_bytes: 0 };
            // SAFETY: the stretches lie in the text, and every word has a counter.
            unsafe { slot.launch(&self.sort, each_stretch, &parameters) }?;
            let mut firsts = slot.download(&self.next_of_word, 0..rule.words())?;
            let site_count = firsts.iter_mut().fold(0, |before, count| before + std::mem::replace(count, before));
            if site_count == 0 {
                continue;
            }
            slot.upload(&firsts, &mut self.next_of_word)?;
            (parameters.sites, parameters.site_count) = (self.sites.pointer(), site_count);
            let blocks = (site_count as usize).div_ceil(SITES_PER_BLOCK);
            // SAFETY: there is room for a site at each residue, every place has a window, and each query has a row.
            unsafe {
                slot.launch(&self.sort, each_stretch, &parameters)?;
                slot.launch(&self.seed, Grid { blocks, threads: THREADS, shared_bytes: SHARED_BYTES }, &parameters)?;
            }
        }
        Ok(Some(Survivors::new(self.table, batch, slot.download(&self.seeded, in_use)?)))
    }
}
