//! The job on the pipeline. Queries that are too short to seed are swept exactly in the same pass.

use super::bases::BaseQueries;
use super::codons::{CodonQueries, CodonWorker};
use super::gpu::{GpuScanner, Tables};
use super::rule::{Finder, SeedRule};
use super::seed::Seeds;
use super::select::{BaseWorker, WINDOWS};
use super::words::WordIndex;
use crate::bio::scoring::Scoring;
use crate::device::{PerGpu, Simd, Slot};
use crate::error::Result;
use crate::pipeline::{Batch, Job, Layout, Worker, WorkerContext};
use crate::search::pass::{Candidate, Pass};
use crate::search::program::{Probe, Reader};

pub enum Found {
    Seeds(Seeds),
    Candidates(Vec<Candidate>),
}

/// A block's probes, ready for seeding.
pub enum Seeder<'a> {
    Bases(Box<BaseQueries<'a>>, PerGpu<Tables>),
    Codons(Box<CodonQueries<'a>>),
}

impl<'a> Seeder<'a> {
    /// Runs on the current thread pool.
    pub fn new(rule: &'a SeedRule, probes: &'a [Probe], scoring: &'a Scoring, reader: &'a Reader) -> Self {
        let masked: Vec<_> = probes.iter().map(|probe| &probe.residues[..]).collect();
        match &rule.finder {
            Finder::Bases(rule) => {
                let are_paired = reader.program.query_frames().len() == 2;
                let queries = BaseQueries::new(rule, probes.iter().map(Probe::letters).collect(), &masked, are_paired);
                Self::Bases(queries.into(), PerGpu::default())
            }
            Finder::Codons(words) => Self::Codons(CodonQueries::new(*words, rule, &masked, scoring, reader).into()),
        }
    }
}

pub struct SeededJob<'a> {
    pub seeder: &'a Seeder<'a>,
    pub rule: &'a SeedRule,
    /// It may have no queries.
    pub exact: &'a Pass<'a>,
    pub simd: Simd,
}

impl SeededJob<'_> {
    fn exact(&self) -> Option<&Pass<'_>> {
        Some(self.exact).filter(|pass| !pass.queries.is_empty())
    }

    fn base_worker<'b>(&'b self, queries: &'b BaseQueries, gpu: Option<GpuScanner<'b>>) -> Box<dyn Worker<Seeds> + 'b> {
        Box::new(BaseWorker { queries, rule: self.rule, simd: self.simd, gpu })
    }
}

impl Job for SeededJob<'_> {
    type Found = Found;

    /// Small enough for progress to move: a larger index gives more word hits for each base.
    fn batch_size(&self, on_gpu: bool) -> usize {
        let own = match self.seeder {
            Seeder::Bases(queries, _) => {
                (if on_gpu { 64 << 20 } else { 4 << 20 }) / queries.planes.0.len().div_ceil(1 << 19)
            }
            Seeder::Codons(queries) => queries.pass.batch_size(on_gpu).min(if on_gpu { 16 << 20 } else { 1 << 20 }),
        };
        self.exact().map_or(own, |pass| pass.batch_size(on_gpu).min(own)).max(1 << 16)
    }

    fn layout(&self, on_gpu: bool, batch: usize) -> Layout {
        let windows = if let Seeder::Codons(queries) = self.seeder { queries.windows() } else { WINDOWS };
        let own = Layout { batch, first_batch: batch, piece: batch, overlap: Some(0) };
        let layout = self.exact().map_or(own, |pass| pass.layout(on_gpu, batch));
        let overlap = layout.overlap.map(|overlap| overlap.max(windows.overlap()));
        Layout { piece: layout.piece.max(4 * windows.overlap()), overlap, ..layout }
    }

    fn cells_per_residue(&self) -> u64 {
        0
    }

    fn nanoseconds_per_residue(&self) -> f64 {
        let seeding = match self.seeder {
            Seeder::Bases(queries, _) => {
                let word_hits = |index: &WordIndex| index.places.len() as f64 / 4f64.powi(index.shape.weight as i32);
                queries.indexes.iter().map(|index| 8.0 + 100.0 * word_hits(index)).sum()
            }
            Seeder::Codons(queries) => 2.0 * queries.pass.nanoseconds_per_residue(),
        };
        seeding + self.exact.nanoseconds_per_residue()
    }

    fn cpu_worker(&self, simd: Simd) -> Box<dyn Worker<Found> + '_> {
        let seeding = match self.seeder {
            Seeder::Bases(queries, _) => self.base_worker(queries, None),
            Seeder::Codons(queries) => {
                let layout = queries.layout(&self.layout(false, self.batch_size(false)));
                Box::new(CodonWorker { queries, worker: queries.pass.cpu_worker(simd), layout, simd })
            }
        };
        Box::new(Both { seeding, exact: self.exact().map(|pass| pass.cpu_worker(simd)) })
    }

    fn gpu_worker(&self, slot: Slot, layout: &Layout) -> Result<Box<dyn Worker<Found> + '_>> {
        let exact = self.exact().map(|pass| pass.gpu_worker(Slot::new(&slot.gpu)?, layout)).transpose()?;
        let seeding = match self.seeder {
            Seeder::Bases(queries, shared) => {
                self.base_worker(queries, Some(GpuScanner::new(queries, shared, slot, layout)?))
            }
            Seeder::Codons(queries) => {
                let layout = queries.layout(layout);
                Box::new(CodonWorker {
                    queries,
                    worker: queries.pass.gpu_worker(slot, &layout)?,
                    layout,
                    simd: self.simd,
                })
            }
        };
        Ok(Box::new(Both { seeding, exact }))
    }
}

struct Both<'a> {
    seeding: Box<dyn Worker<Seeds> + 'a>,
    exact: Option<Box<dyn Worker<Vec<Candidate>> + 'a>>,
}

impl Worker<Found> for Both<'_> {
    fn scan(&mut self, batch: &Batch, context: &WorkerContext<Found>) -> Result<()> {
        self.seeding.scan(batch, &context.with(&|seeds| context.send(Found::Seeds(seeds))))?;
        let deliver = &|candidates| context.send(Found::Candidates(candidates));
        self.exact.iter_mut().try_for_each(|worker| worker.scan(batch, &context.with(deliver)))
    }
}
