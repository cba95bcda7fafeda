//! The filters' tables on a GPU, and the parameters of the kernels that read them. Each has a twin in `kernels/`.

use super::filter::{Filters, Hash};
use crate::device::{Buffer, DevicePointer, Slot};
use crate::error::Result;
use bytemuck::{Pod, Zeroable};
use std::collections::HashMap;
use std::sync::{Arc, Mutex};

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

/// The filters' tables on one device, as launches that lack only the batch.
pub struct Tables {
    pub walks: Vec<WalkParameters>,
    pub planes: Vec<PlanesParameters>,
    _memory: Vec<Buffer<u8>>,
}

/// The workers of a device share one copy of the tables.
#[derive(Default)]
pub struct SharedTables(Mutex<HashMap<usize, Arc<Tables>>>);

impl SharedTables {
    pub fn on(&self, slot: &Slot, filters: &Filters) -> Result<Arc<Tables>> {
        let mut shared = self.0.lock().expect("no panic under this lock");
        if let Some(tables) = shared.get(&slot.gpu.ordinal()) {
            return Ok(tables.clone());
        }
        let tables = Arc::new(Tables::upload(filters, slot)?);
        shared.insert(slot.gpu.ordinal(), tables.clone());
        Ok(tables)
    }
}

impl Tables {
    fn upload(filters: &Filters, slot: &Slot) -> Result<Self> {
        use bytemuck::cast_slice as bytes;
        let mut memory = Vec::new();
        let mut upload = |table: &[u8]| -> Result<_> {
            let buffer = slot.buffer_of(table)?;
            let pointer = buffer.pointer();
            memory.push(buffer);
            Ok(pointer)
        };
        let (mut walks, mut planes, prefixes) = (Vec::new(), Vec::new(), upload(bytes(&filters.prefixes))?);
        for (buckets, shifts) in filters.buckets.iter().zip(filters.shifts()) {
            walks.push(WalkParameters {
                shifts: upload(&shifts.table)?,
                starts: upload(bytes(&buckets.starts))?,
                seeds: upload(bytes(&buckets.seeds))?,
                prefixes,
                block_hash: shifts.hash,
                window_hash: buckets.hash,
                last_block: shifts.last_block as u32,
                bits: filters.symbols.bits as u32,
                ..Zeroable::zeroed()
            });
        }
        for set in &filters.planes {
            planes.push(PlanesParameters {
                entries: upload(bytes(&set.entries))?,
                tests: upload(bytes(&set.tests))?,
                classes: upload(bytes(&set.classes))?,
                openings: upload(bytes(&set.openings))?,
                entry_count: set.entries.len() as u32,
                ..Zeroable::zeroed()
            });
        }
        Ok(Self { walks, planes, _memory: memory })
    }
}
