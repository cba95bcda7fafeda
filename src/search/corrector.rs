//! Scores hits again for the correction for composition: on the GPU when there is much to do.

use super::gpu::{OwnPair, OwnPairScorer};
use super::hit::Hit;
use crate::bio::weighting::Weighting;
use crate::error::{Error, Result};
use crate::pairwise::{Ends, Pair};
use crate::pipeline::{Backend, Run};
use rayon::prelude::*;
use std::cmp::Reverse;
use std::time::Instant;

/// With more cells than this for each thread, a GPU is done sooner.
const GPU_CELLS: usize = 1 << 25;
const CELLS_PER_THREAD_SECOND: f64 = 8e9;
const MOST_SPARE_SECONDS: f64 = 0.25;

/// A hit with the highest corrected score that it may have, and what settles whether it gets a lower one.
pub type Uncorrected<'a> = (Hit, Option<Box<Pending<'a>>>);

pub struct Pending<'a> {
    pub pair: OwnPair<'a>,
    /// The score before any correction.
    pub plain: i64,
    pub weighting: Weighting,
}

pub struct Corrector<'a> {
    run: &'a Run,
    /// Made on first use, and `Some(None)` if the GPU has no room for it.
    scorer: Option<Option<OwnPairScorer>>,
    last_batch_ended: Instant,
    /// That the CPU may still take from the GPU in this batch.
    spare_cells: usize,
}

impl<'a> Corrector<'a> {
    pub fn new(run: &'a Run) -> Self {
        Self { run, scorer: None, last_batch_ended: Instant::now(), spare_cells: 0 }
    }

    /// For as long as the reducer has waited for this batch, the CPU corrects, and leaves the GPU to sweep the next.
    pub fn use_spare_time(&mut self) {
        let seconds = self.last_batch_ended.elapsed().as_secs_f64().min(MOST_SPARE_SECONDS);
        self.spare_cells = (seconds * CELLS_PER_THREAD_SECOND) as usize * self.run.engine.threads;
    }

    pub fn end_batch(&mut self) {
        (self.last_batch_ended, self.spare_cells) = (Instant::now(), 0);
    }

    pub fn correct(&mut self, hits: &mut [&mut Uncorrected]) -> Result<()> {
        self.run.stats.time("correct", || self.set_corrected_scores(hits))
    }

    fn set_corrected_scores(&mut self, hits: &mut [&mut Uncorrected]) -> Result<()> {
        let Run { engine, pool, stop, stats, .. } = self.run;
        let mut pending: Vec<_> = hits.iter_mut().filter_map(|(hit, own)| Some((hit, own.as_deref()?))).collect();
        pending.sort_by_cached_key(|(_, own)| Reverse((own.pair.suits_gpu(), own.pair.cells())));
        let pairs: Vec<_> = pending.iter().map(|(_, own)| &own.pair).collect();
        stats.add("pairs_corrected", pairs.len() as u64);
        stats.add("cells_corrected", pairs.iter().map(|pair| pair.cells() as u64).sum());
        let suited = pairs.partition_point(|pair| pair.suits_gpu());
        // The CPU gets the largest, since a launch lasts as long as those.
        let mut spend = |cells| self.spare_cells.checked_sub(cells).map(|left| self.spare_cells = left).is_some();
        let first = pairs[..suited].iter().take_while(|pair| spend(pair.cells())).count();
        let mut on_gpu = Vec::new();
        if pairs[first..suited].iter().map(|pair| pair.cells()).sum::<usize>() > GPU_CELLS * engine.threads {
            self.run.give_way();
            if let Some(scorer) = self.scorer()? {
                on_gpu = scorer.scores(&pairs[first..suited], stop)?;
            }
        }
        let on_cpu = |&OwnPair { query, subject, scoring }: &&OwnPair| {
            Pair { query, subject, scoring, ends: Ends::Local, simd: engine.simd, stop: Some(stop) }.score()
        };
        let (rest, mut scores) = ([&pairs[..first], &pairs[first + on_gpu.len()..]].concat(), Vec::new());
        if !rest.is_empty() {
            scores = pool.install(|| rest.par_iter().with_max_len(1).map(on_cpu).collect::<Result<_>>())?;
        }
        scores.splice(first..first, on_gpu);
        for ((hit, own), score) in pending.into_iter().zip(scores) {
            let detail = hit.detail.as_mut().expect("examined hits have details");
            detail.corrected = detail.corrected.min(own.weighting.apply(own.plain, score.into()));
        }
        Ok(())
    }

    fn scorer(&mut self) -> Result<Option<&mut OwnPairScorer>> {
        if let (None, Backend::Gpu(gpus)) = (&self.scorer, self.run.backend()?) {
            self.scorer = Some(match OwnPairScorer::new(&gpus[0]) {
                Err(Error::DeviceMemory) => None,
                made => Some(made?),
            });
        }
        Ok(self.scorer.as_mut().and_then(Option::as_mut))
    }
}
