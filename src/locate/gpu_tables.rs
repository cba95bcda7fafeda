//! The filters' tables on a GPU, and the parameters of the kernels that read them. Each has a twin in `kernels/`.

use super::edits::EditFilters;
use super::filter::{Filters, Hash};
use super::finder::Finder;
use crate::device::{Buffer, DevicePointer, Slot};
use crate::error::Result;
use bytemuck::{Pod, Zeroable};

/// Where the candidates of a range of starts go.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Output {
    pub candidates: DevicePointer,
    pub count: DevicePointer,
    pub capacity: u32,
    pub first: u32,
    pub end: u32,
    pub mismatches: u32,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct WalkParameters {
    pub output: Output,
    pub packed: DevicePointer,
    pub shifts: DevicePointer,
    pub starts: DevicePointer,
    pub seeds: DevicePointer,
    pub prefixes: DevicePointer,
    pub block_hash: Hash,
    pub window_hash: Hash,
    pub last_block: u32,
    pub bits: u32,
    pub end: u64,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct PlanesParameters {
    pub output: Output,
    pub text: DevicePointer,
    pub entries: DevicePointer,
    pub tests: DevicePointer,
    pub classes: DevicePointer,
    pub openings: DevicePointer,
    pub len: u32,
    pub entry_count: u32,
    pub first_tile: u32,
    /// Blocks with the same tile share the entries among them.
    pub tiles: u32,
}

/// What both kernels of `--edits` read.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Needles {
    pub output: Output,
    pub text: DevicePointer,
    pub needles: DevicePointer,
    pub masks: DevicePointer,
    pub len: u32,
    /// So many at the start have no seeds.
    pub swept: u32,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct SweepParameters {
    pub needles: Needles,
    /// Blocks with the same tile share the needles among them.
    pub tiles: u64,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct SeedParameters {
    pub needles: Needles,
    pub packed: DevicePointer,
    pub sieve: DevicePointer,
    pub starts: DevicePointer,
    pub seeds: DevicePointer,
    pub sieve_hash: Hash,
    pub hash: Hash,
    pub bits: u64,
    pub first: u32,
    pub end: u32,
}

/// The filters' tables on one device, as launches that lack only the batch.
pub struct Tables {
    pub walks: Vec<WalkParameters>,
    pub planes: Vec<PlanesParameters>,
    pub needles: Needles,
    pub seeds: Vec<SeedParameters>,
    memory: Vec<Buffer<u8>>,
}

impl Tables {
    pub fn upload(finder: &Finder, slot: &Slot) -> Result<Self> {
        let (walks, planes, seeds, memory) = Default::default();
        let mut tables = Self { walks, planes, needles: Zeroable::zeroed(), seeds, memory };
        match finder {
            Finder::Substitutions(filters) => tables.add_filters(filters, slot)?,
            Finder::Edits(filters) => tables.add_edit_filters(filters, slot)?,
        }
        Ok(tables)
    }

    fn add(&mut self, table: &[impl Pod], slot: &Slot) -> Result<DevicePointer> {
        let buffer = slot.buffer_of::<u8>(bytemuck::cast_slice(table))?;
        let pointer = buffer.pointer();
        self.memory.push(buffer);
        Ok(pointer)
    }

    fn add_filters(&mut self, filters: &Filters, slot: &Slot) -> Result<()> {
        let prefixes = self.add(&filters.prefixes, slot)?;
        for (buckets, shifts) in filters.buckets.iter().zip(filters.shifts()) {
            let walk = WalkParameters {
                shifts: self.add(&shifts.table, slot)?,
                starts: self.add(&buckets.starts, slot)?,
                seeds: self.add(&buckets.seeds, slot)?,
                prefixes,
                block_hash: shifts.hash,
                window_hash: buckets.hash,
                last_block: shifts.last_block as u32,
                bits: filters.symbols.bits as u32,
                ..Zeroable::zeroed()
            };
            self.walks.push(walk);
        }
        for set in &filters.planes {
            let planes = PlanesParameters {
                entries: self.add(&set.entries, slot)?,
                tests: self.add(&set.tests, slot)?,
                classes: self.add(&set.classes, slot)?,
                openings: self.add(&set.openings, slot)?,
                entry_count: set.entries.len() as u32,
                ..Zeroable::zeroed()
            };
            self.planes.push(planes);
        }
        Ok(())
    }

    fn add_edit_filters(&mut self, filters: &EditFilters, slot: &Slot) -> Result<()> {
        let (needles, masks) = (self.add(&filters.needles, slot)?, self.add(&filters.masks, slot)?);
        self.needles = Needles { needles, masks, swept: filters.swept as u32, ..Zeroable::zeroed() };
        for table in &filters.tables {
            let seeds = SeedParameters {
                sieve: self.add(&table.sieve, slot)?,
                starts: self.add(&table.starts, slot)?,
                seeds: self.add(&table.seeds, slot)?,
                sieve_hash: table.sieve_hash,
                hash: table.hash,
                bits: filters.symbols.bits as u64,
                ..Zeroable::zeroed()
            };
            self.seeds.push(seeds);
        }
        Ok(())
    }
}
