//! Spreads the starts of a batch over the pool, and sends their matches on in order and in bounded memory.

use super::candidate::{Candidate, Full};
use super::confirm::{Confirmer, Match};
use super::pages::{ALL_LENGTHS, Pages};
use super::pass::Pass;
use crate::device::Simd;
use crate::error::Result;
use crate::pipeline::{Batch, WorkerContext};
use rayon::prelude::*;
use std::ops::Range;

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

pub struct Tasks<'a> {
    pass: &'a Pass,
    simd: Simd,
    step: Step,
}

impl<'a> Tasks<'a> {
    /// No task spans more than `longest` starts.
    pub fn new(pass: &'a Pass, simd: Simd, longest: usize) -> Self {
        Self { pass, simd, step: Step::new(longest) }
    }

    /// `candidates` gives those of a range of places, sorted, and may refuse if they are more than a limit.
    pub fn run(
        &mut self,
        batch: &Batch,
        mut range: Range<usize>,
        context: &WorkerContext<Vec<Match>>,
        candidates: impl Fn(Range<usize>, usize) -> Result<Vec<Candidate>, Full> + Sync,
    ) -> Result<()> {
        const TASKS_PER_THREAD: usize = 4;
        let Pass { probes, reach, capacity, .. } = self.pass;
        let find = |starts: Range<usize>, lengths, limit| {
            let candidates = self.pass.candidates((batch.text(), &starts), limit, self.simd, &candidates)?;
            let mut confirmer = Confirmer::new(probes, *reach, lengths, limit);
            confirmer.confirm_batch(batch, starts, &candidates)?;
            Ok((candidates.len().max(confirmer.matches.len()), confirmer.matches))
        };
        let task = |starts| find(starts, ALL_LENGTHS, capacity.task);
        while !range.is_empty() {
            context.stop.check()?;
            let starts =
                range.clone().step_by(self.step.len).take(context.pool.current_num_threads() * TASKS_PER_THREAD);
            let ranges: Vec<_> = starts.map(|start| start..range.end.min(start + self.step.len)).collect();
            let outcomes: Vec<Result<_, Full>> =
                context.pool.install(|| ranges.par_iter().cloned().map(task).collect());
            let (mut portion, mut fullest) = (Vec::new(), 0);
            for (done, outcome) in ranges.into_iter().zip(outcomes) {
                if outcome.is_err() && done.len() == 1 {
                    context.send(std::mem::take(&mut portion))?;
                    (range.start, fullest) = (done.end, usize::MAX);
                    let mut pages = Pages::new(done);
                    while let Some(page) = pages.next(|starts, lengths, limit| Ok(find(starts, lengths, limit)?.1)) {
                        context.stop.check()?;
                        context.send(page)?;
                    }
                    continue;
                }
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
