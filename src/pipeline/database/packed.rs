//! A database's batches, packed once and scanned many times.
//!
//! How records are cut depends on the job, so only a database whose records all stay whole is kept like this.

use crate::device::Slot;
use crate::error::Result;
use crate::input::{Files, Mark};
use crate::pipeline::batch::{Batch, Layout, Piece, Position, Totals, pack};
use crate::pipeline::run::Run;
use std::sync::Arc;

/// No job cuts a shorter record, unless its batches are smaller.
const LONGEST_RECORD: usize = 1 << 16;
/// A search learns its thresholds from a small first batch.
const FIRST_BATCH: usize = 1 << 18;

/// Bytes in host memory, and on each GPU.
#[derive(Clone, Copy, Debug, Default)]
pub struct Residency {
    pub host: usize,
    pub gpu: usize,
}

pub struct Packed {
    layout: Layout,
    batches: Vec<Arc<Batch>>,
    pub size: Residency,
}

impl Packed {
    /// Reads the whole database. Keeps it if it fits in the host's budget, and as much as fits on each GPU.
    pub fn read(files: &Files, batch_size: usize, budget: Residency, run: &Run) -> Result<(Totals, Option<Self>)> {
        let slots: Vec<_> = run.backend()?.gpus().iter().map(Slot::new).collect::<Result<_>>()?;
        let batch =
            files.most_residues().map_or(batch_size, |most| batch_size.min((most as usize).max(LONGEST_RECORD)));
        let layout = Layout { batch, first_batch: FIRST_BATCH, piece: batch.min(LONGEST_RECORD), overlap: Some(0) };
        let mut kept = Some(Self { layout, batches: Vec::new(), size: Residency::default() });
        let mut totals = Totals::default();
        let start = (files.stream(Mark::default(), run.engine.threads)?, Position::default());
        std::thread::scope(|scope| {
            for batch in pack(scope, start, (layout, usize::MAX), &run.stats, &run.stop) {
                let mut batch = batch?;
                totals = batch.end.totals;
                let Some(Self { batches, size, .. }) = &mut kept else { continue };
                size.host += batch.shrink();
                if size.host > budget.host || !batch.pieces.iter().all(Piece::is_whole_record) {
                    kept = None;
                    continue;
                }
                let len = batch.text().len();
                if !slots.is_empty() && size.gpu + len <= budget.gpu && batch.keep_on(&slots)? {
                    size.gpu += len;
                }
                batches.push(Arc::new(batch));
            }
            Ok((totals, kept))
        })
    }

    pub fn batch_size(&self) -> usize {
        self.layout.batch
    }

    /// `None` if no batch begins there, or if workers made for `layout` could not take these.
    pub fn after(&self, from: Position, layout: &Layout) -> Option<&[Arc<Batch>]> {
        let first = self.batches.partition_point(|batch| batch.end.record <= from.record);
        let before = self.batches[..first].last().map_or(0, |batch| batch.end.record);
        let fits = layout.piece >= self.layout.piece && layout.capacity() >= self.layout.capacity();
        (fits && before == from.record && from.done == 0).then(|| &self.batches[first..])
    }
}
