//! A pass as the pipeline runs it: the size of its batches, and its workers.

use super::cpu::CpuWorker;
use super::gpu::{GpuWorker, Shape};
use super::pass::{Candidate, Pass, SMALL_DATABASE};
use super::swapped::Swapped;
use super::translator::{Translator, translated};
use crate::device::{Simd, Slot};
use crate::error::Result;
use crate::pipeline::{Job, Layout, Worker};

/// Longer than any known protein, so that those are never cut.
const USUAL_PIECE: usize = 1 << 16;
const LONGEST_PIECE: usize = 1 << 25;
/// Where pieces cannot overlap enough, no record may be longer than this.
const LONGEST_UNCUT: usize = 1 << 22;

impl Job for Pass<'_> {
    type Found = Vec<Candidate>;

    /// Large enough to fill the hardware, and otherwise small enough to end within seconds, for the sake of checkpoints.
    fn batch_size(&self, on_gpu: bool) -> usize {
        if self.swaps {
            return SMALL_DATABASE;
        }
        let (cells, least, most) = if on_gpu { (1 << 45, 16 << 20, 64 << 20) } else { (1 << 40, 2 << 20, 16 << 20) };
        // With so little to compute, the time goes into reading, and smaller buffers are ready sooner.
        let most = if self.rows() < 256 { most.min(32 << 20) } else { most };
        // Fast mode holds a bit for each pair of a batch: 128 MiB at most.
        let most_seeded = if self.words.is_some() { (1 << 36) / self.queries.len() } else { most };
        (cells / self.rows().max(1)).clamp(least, most).min(most_seeded)
    }

    /// Pieces overlap by the longest span of an alignment, so every alignment lies whole in one of them.
    fn layout(&self, on_gpu: bool, batch_size: usize) -> Layout {
        let span = self.spans.iter().try_fold(0, |longest, &span| Some(span?.max(longest)));
        // Codons may start in any phase.
        let in_letters = |span: usize| if self.translation.is_some() { 3 * span + 2 } else { span };
        let overlap = span.map(|span| in_letters(span + 2 * self.context)).filter(|&span| span <= LONGEST_PIECE / 2);
        let usual = batch_size.min(USUAL_PIECE).max(self.least_piece);
        let piece = overlap.map_or(LONGEST_UNCUT, |overlap| usual.max(4 * overlap).min(LONGEST_PIECE));
        // A GPU needs thresholds before it can use the bound, and until then reports the score of every pair.
        let few_pairs = ((1 << 30) / self.queries.len().max(1)).max(1 << 18);
        let first_batch = if on_gpu && !self.swaps { few_pairs.min(batch_size / 4) } else { batch_size };
        Layout { batch: batch_size, first_batch, piece, overlap }
    }

    fn cells_per_residue(&self) -> u64 {
        let frames = self.translation.map_or(3, |reader| reader.program.subject_frames().len());
        (self.rows() * frames / 3) as u64
    }

    fn nanoseconds_per_residue(&self) -> f64 {
        self.cells_per_residue() as f64 * if self.words.is_some() { 0.006 } else { 0.023 }
    }

    fn wants_third_worker(&self) -> bool {
        true
    }

    fn cpu_worker(&self, simd: Simd) -> Box<dyn Worker<Self::Found> + '_> {
        match self.swaps {
            true => translating(self, Swapped::OnCpu(self, simd)),
            false => translating(self, CpuWorker::new(self, simd)),
        }
    }

    fn gpu_worker(&self, slot: Slot, layout: &Layout) -> Result<Box<dyn Worker<Self::Found> + '_>> {
        if self.swaps {
            return Ok(translating(self, Swapped::OnGpu(self, slot.gpu.clone())));
        }
        let shapes = Shape::all_for(&slot.gpu);
        let layout = if self.translation.is_some() { &translated(layout) } else { layout };
        Ok(translating(self, GpuWorker::new(self, slot, layout, shapes)?))
    }
}

fn translating<'b>(pass: &'b Pass, worker: impl Worker<Vec<Candidate>> + 'b) -> Box<dyn Worker<Vec<Candidate>> + 'b> {
    match pass.translation {
        Some(reader) => Box::new(Translator { reader, worker: Box::new(worker) }),
        None => Box::new(worker),
    }
}
