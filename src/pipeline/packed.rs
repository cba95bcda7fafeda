//! A database that is packed once and scanned many times.
//!
//! How records are cut depends on the job, so only a database whose records all stay whole is kept like this.

use super::room::Rooms;
use super::{Backend, Batch, Layout, Piece, Position, Run, Totals};
use crate::device::Slot;
use crate::error::{Error, Result};
use crate::input::{Files, Mark};
use std::sync::Arc;

/// No job cuts a shorter record, unless its batches are smaller.
const LONGEST_RECORD: usize = 1 << 16;
/// A search learns its thresholds from a small first batch.
const FIRST_BATCH: usize = 1 << 18;

pub struct Packed {
    layout: Layout,
    batches: Vec<Arc<Batch>>,
    pub host_bytes: usize,
    /// On each GPU.
    pub gpu_bytes: usize,
}

impl Packed {
    pub(super) fn batch_size(&self) -> usize {
        self.layout.batch
    }

    /// `None` if no batch begins there, or if workers made for `layout` could not take these.
    pub(super) fn after(&self, from: Position, layout: &Layout) -> Option<&[Arc<Batch>]> {
        let first = self.batches.partition_point(|batch| batch.end.record <= from.record);
        let before = self.batches[..first].last().map_or(0, |batch| batch.end.record);
        let fits = layout.piece >= self.layout.piece && layout.capacity() >= self.layout.capacity();
        (fits && before == from.record && from.done == 0).then(|| &self.batches[first..])
    }
}

impl Run {
    /// Reads the whole database. Keeps it if it fits in `host_bytes`, and as much as fits in `gpu_bytes` on each GPU.
    pub fn pack(&self, database: &Files, host_bytes: usize, gpu_bytes: usize) -> Result<(Totals, Option<Packed>)> {
        let slots = match self.backend()? {
            Backend::Gpu(gpus) => gpus.iter().map(Slot::new).collect::<Result<_>>()?,
            Backend::Cpu(_) => Vec::new(),
        };
        // Larger batches spread more evenly over a GPU, and each of a job's workers needs ten times their size.
        let for_gpus = slots.iter().map(|slot| (slot.gpu.memory / 256).clamp(64 << 20, 256 << 20)).min();
        let wanted = self.settings.batch_size.or(for_gpus).unwrap_or(4 << 20);
        let batch = database.most_residues().map_or(wanted, |most| wanted.min((most as usize).max(LONGEST_RECORD)));
        let layout = Layout { batch, first_batch: FIRST_BATCH, piece: batch.min(LONGEST_RECORD), overlap: Some(0) };
        let mut kept = Some(Packed { layout, batches: Vec::new(), host_bytes: 0, gpu_bytes: 0 });
        let mut totals = Totals::default();
        let stream = database.stream(Mark::default(), self.settings.threads)?;
        std::thread::scope(|scope| {
            let rooms = Rooms::new(layout, usize::MAX, Vec::new());
            for batch in self.batches(scope, stream, rooms, Position::default(), &self.stop) {
                let mut batch = batch?;
                totals = batch.end.totals;
                if kept.is_none() {
                    continue;
                }
                batch.pieces.shrink_to_fit();
                batch.word_starts.shrink_to_fit();
                let (bytes, is_whole) = (host_size(&batch), batch.pieces.iter().all(Piece::is_whole_record));
                kept.take_if(|packed| !is_whole || packed.host_bytes + bytes > host_bytes);
                let Some(packed) = &mut kept else { continue };
                if !slots.is_empty() && packed.gpu_bytes + batch.len <= gpu_bytes {
                    packed.gpu_bytes += copy_to_devices(&mut batch, &slots)?;
                }
                packed.host_bytes += bytes;
                packed.batches.push(Arc::new(batch));
            }
            Ok((totals, kept))
        })
    }
}

fn host_size(batch: &Batch) -> usize {
    let titles: usize = batch.pieces.iter().map(|piece| (piece.title.1 - piece.title.0) as usize).sum();
    batch.len + titles + batch.pieces.capacity() * (size_of::<Piece>() + size_of::<u32>())
}

/// Gives the bytes taken on each: none if one of them is full.
fn copy_to_devices(batch: &mut Batch, slots: &[Slot]) -> Result<usize> {
    batch.on_devices = match slots.iter().map(|slot| slot.buffer_of(batch.text())).collect() {
        Err(Error::DeviceMemory) => return Ok(0),
        other => other?,
    };
    Ok(batch.len)
}
