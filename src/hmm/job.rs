//! A pass of some models over the sequences as the pipeline runs it, and its CPU worker.

use super::filters::{Filters, Known, Workspace};
use super::gpu::{GpuWorker, Tables};
use super::hit::Match;
use super::model::LONGEST;
use super::options::ProfileOptions;
use super::score::Profile;
use crate::device::{Simd, Slot};
use crate::error::Result;
use crate::pipeline::{Batch, Job, Layout, Worker, WorkerContext};
use rayon::prelude::*;
use std::sync::{Mutex, OnceLock};

/// About a millisecond of the first filter.
const CELLS_PER_TASK: usize = 1 << 26;
/// Hits cost far more than that filter, and may be many.
const MOST_PIECES_PER_TASK: usize = 256;

pub struct Pass<'a> {
    pub filters: Vec<Filters<'a>>,
    pub nodes: usize,
    pool: &'a rayon::ThreadPool,
    gpu_tables: OnceLock<Tables>,
    /// Those that no thread has in hand.
    workspaces: Mutex<Vec<Workspace>>,
}

/// A model and a piece, which passed this many of the filters: at least one.
#[derive(Debug, PartialEq)]
pub struct Survivor {
    pub model: u32,
    pub piece: u32,
    pub passed: u8,
    pub found: Option<Box<Match>>,
}

/// A model, a piece, and what is known of them.
pub type Pair = (u32, u32, Known);

impl<'a> Pass<'a> {
    pub fn new(profiles: &'a [Profile], options: &'a ProfileOptions, pool: &'a rayon::ThreadPool) -> Self {
        let filters = profiles.iter().map(|profile| Filters::new(profile, options)).collect();
        let nodes = profiles.iter().map(|profile| profile.model.len()).sum();
        Self { filters, nodes, pool, gpu_tables: OnceLock::new(), workspaces: Mutex::default() }
    }

    pub fn gpu_tables(&self) -> &Tables {
        self.gpu_tables.get_or_init(|| self.pool.install(|| Tables::new(&self.filters)))
    }

    /// Compares each task's pairs on one of the threads, and sends those that survive, in order.
    pub fn compare<Pairs: Iterator<Item = Pair>>(
        &self,
        tasks: impl IndexedParallelIterator<Item = Pairs>,
        batch: &Batch,
        context: &WorkerContext<Vec<Survivor>>,
    ) -> Result<()> {
        let idle = || self.workspaces.lock().expect("no panic under this lock");
        let compare = |pairs: Pairs| {
            context.stop.check()?;
            let (mut workspace, mut survivors) = (idle().pop().unwrap_or_default(), Vec::new());
            for (model, piece, known) in pairs {
                let target = batch.residues(&batch.pieces[piece as usize]);
                let (passed, found) =
                    self.filters[model as usize].compare(target, known, &mut workspace, context.stop)?;
                if passed > 0 {
                    survivors.push(Survivor { model, piece, passed: passed as u8, found: found.map(Box::new) });
                }
            }
            idle().push(workspace);
            Ok(survivors)
        };
        let survivors: Result<Vec<_>> = context.pool.install(|| tasks.with_max_len(1).map(compare).collect());
        context.send(survivors?.into_iter().flatten().collect())
    }
}

impl Job for Pass<'_> {
    type Found = Vec<Survivor>;

    fn batch_size(&self, on_gpu: bool) -> usize {
        let (cells, most) = if on_gpu { (1 << 39, 64 << 20) } else { (self.pool.current_num_threads() << 33, 4 << 20) };
        (cells / self.nodes.max(1)).clamp(1 << 16, most)
    }

    fn layout(&self, _: bool, batch_size: usize) -> Layout {
        Layout { batch: batch_size, first_batch: batch_size.min(1 << 20), piece: LONGEST, overlap: None }
    }

    fn cells_per_residue(&self) -> u64 {
        self.nodes as u64
    }

    fn nanoseconds_per_residue(&self) -> f64 {
        self.nodes as f64 * 0.02
    }

    fn wants_third_worker(&self) -> bool {
        true
    }

    fn cpu_worker(&self, _: Simd) -> Box<dyn Worker<Self::Found> + '_> {
        Box::new(CpuWorker(self))
    }

    fn gpu_worker(&self, slot: Slot, layout: &Layout) -> Result<Box<dyn Worker<Self::Found> + '_>> {
        // A GPU only filters, so it has nothing to do if all targets pass.
        if self.filters.iter().all(|own| own.msv == f64::NEG_INFINITY) {
            return Ok(Box::new(CpuWorker(self)));
        }
        Ok(Box::new(GpuWorker::new(self, slot, layout)?))
    }
}

struct CpuWorker<'a>(&'a Pass<'a>);

impl Worker<Vec<Survivor>> for CpuWorker<'_> {
    fn scan(&mut self, batch: &Batch, context: &WorkerContext<Vec<Survivor>>) -> Result<()> {
        let (Self(pass), pieces) = (self, batch.pieces.len());
        let mut tasks = Vec::new();
        for (model, own) in (0..).zip(&pass.filters) {
            let cells_per_piece = own.profile.model.len() * batch.text().len() / pieces;
            let count = (CELLS_PER_TASK / cells_per_piece).clamp(1, MOST_PIECES_PER_TASK);
            tasks.extend((0..pieces).step_by(count).map(|first| (model, first..pieces.min(first + count))));
        }
        let pairs = |(model, pieces): (u32, std::ops::Range<usize>)| {
            pieces.map(move |piece| (model, piece as u32, Known::default()))
        };
        pass.compare(tasks.into_par_iter().map(pairs), batch, context)
    }
}
