//! What the workers of a pass share.

use super::confirm::{Candidate, Confirmer, Full, Match, Reach};
use super::filter::{Filters, Method};
use super::gpu::SharedTables;
use super::probes::{Probes, Rules};
use crate::error::Result;
use crate::pipeline::{Batch, WorkerContext};
use rayon::prelude::*;
use std::ops::Range;

/// How many results the buffers hold. A range that gives more is done again in shorter ones.
#[derive(Clone, Copy)]
pub struct Capacity {
    /// One task on the CPU.
    pub task: usize,
    /// One launch on a GPU.
    pub launch: usize,
}

impl Default for Capacity {
    fn default() -> Self {
        Self { task: 1 << 15, launch: 1 << 22 }
    }
}

pub struct Pass {
    pub probes: Probes,
    pub filters: Filters,
    pub reach: Reach,
    pub capacity: Capacity,
    pub tables: SharedTables,
    pub threads: usize,
}

impl Pass {
    /// Runs on the current thread pool.
    pub fn new(probes: Probes, rules: &Rules, flank: usize, method: Method, text_len: u64) -> Self {
        let filters = Filters::new(&probes, &rules.alphabet, method, text_len);
        let reach = Reach { before: flank, after: probes.longest + flank };
        let threads = rayon::current_num_threads();
        Self { probes, filters, reach, capacity: Capacity::default(), tables: SharedTables::default(), threads }
    }
}

/// A length of text that shrinks when a buffer fills, and grows back while they stay mostly empty.
pub struct Step {
    pub len: usize,
    longest: usize,
}

impl Step {
    pub fn new(longest: usize) -> Self {
        Self { len: longest, longest }
    }

    pub fn overflowed(&mut self, tried: usize) {
        self.len = (self.len.min(tried) / 4).max(1);
    }

    pub fn fitted(&mut self, results: usize, capacity: usize) {
        if results <= capacity / 4 {
            self.len = self.longest.min(self.len * 2);
        }
    }
}

/// Spreads a range of starts over the pool, and sends their matches on in order and in bounded memory.
pub struct Tasks<'a> {
    pass: &'a Pass,
    step: Step,
}

impl<'a> Tasks<'a> {
    /// No task spans more than `longest` starts.
    pub fn new(pass: &'a Pass, longest: usize) -> Self {
        Self { pass, step: Step::new(longest) }
    }

    /// `candidates` gives those of a range, sorted, and may refuse if they are more than a limit.
    pub fn run(
        &mut self,
        batch: &Batch,
        mut range: Range<usize>,
        context: &WorkerContext<Vec<Match>>,
        candidates: impl Fn(Range<usize>, usize) -> Result<Vec<Candidate>, Full> + Sync,
    ) -> Result<()> {
        const TASKS_PER_THREAD: usize = 4;
        let Pass { probes, reach, capacity, .. } = self.pass;
        let task = |range: Range<usize>| {
            // One start cannot be split, and has no more matches than the probes have positions.
            let limit = if range.len() == 1 { usize::MAX } else { capacity.task };
            let (candidates, mut confirmer) = (candidates(range, limit)?, Confirmer::new(probes, limit));
            confirmer.confirm_batch(batch, *reach, &candidates)?;
            Ok((candidates.len().max(confirmer.matches.len()), confirmer.matches))
        };
        while !range.is_empty() {
            context.stop.check()?;
            let starts =
                range.clone().step_by(self.step.len).take(context.pool.current_num_threads() * TASKS_PER_THREAD);
            let ranges: Vec<_> = starts.map(|start| start..range.end.min(start + self.step.len)).collect();
            let outcomes: Vec<Result<_, Full>> =
                context.pool.install(|| ranges.par_iter().cloned().map(task).collect());
            let (mut portion, mut fullest) = (Vec::new(), 0);
            for (done, outcome) in ranges.into_iter().zip(outcomes) {
                let Ok((results, mut matches)) = outcome else {
                    self.step.overflowed(done.len());
                    fullest = usize::MAX;
                    break;
                };
                (range.start, fullest) = (done.end, fullest.max(results));
                portion.append(&mut matches);
                if portion.len() >= capacity.task {
                    context.send(std::mem::take(&mut portion))?;
                }
            }
            if !portion.is_empty() {
                context.send(portion)?;
            }
            self.step.fitted(fullest, capacity.task);
        }
        Ok(())
    }
}
