//! Scores hits again for the correction for composition: on the GPU when there is much to do.

use super::gpu::{OwnPair, OwnPairScorer};
use super::hit::Hit;
use crate::error::{Error, Result};
use crate::pairwise::{Ends, Pair};
use crate::pipeline::{Backend, Run};
use rayon::prelude::*;
use std::cmp::Reverse;

/// With more cells than this for each thread, a GPU is done sooner.
const GPU_CELLS: usize = 1 << 25;

/// A hit with the highest corrected score that it may have, and the pair whose score it gets if that is lower.
pub type Uncorrected<'a> = (Hit, Option<OwnPair<'a>>);

pub struct Corrector<'a> {
    run: &'a Run,
    /// Made on first use, and `Some(None)` if the GPU has no room for it.
    scorer: Option<Option<OwnPairScorer>>,
}

impl<'a> Corrector<'a> {
    pub fn new(run: &'a Run) -> Self {
        Self { run, scorer: None }
    }

    pub fn correct(&mut self, hits: &mut [&mut Uncorrected]) -> Result<()> {
        self.run.stats.time("correct", || self.set_corrected_scores(hits))
    }

    fn set_corrected_scores(&mut self, hits: &mut [&mut Uncorrected]) -> Result<()> {
        let Run { engine, pool, stop, stats, .. } = self.run;
        let mut pairs: Vec<_> = hits.iter_mut().filter_map(|(hit, pair)| Some((hit, pair.as_ref()?))).collect();
        stats.add("pairs_corrected", pairs.len() as u64);
        stats.add("cells_corrected", pairs.iter().map(|(_, pair)| pair.cells() as u64).sum());
        pairs.sort_unstable_by_key(|(_, pair)| Reverse((pair.suits_gpu(), pair.cells())));
        let suited: Vec<_> = pairs.iter().map(|(_, pair)| *pair).take_while(|pair| pair.suits_gpu()).collect();
        let is_much = suited.iter().map(|pair| pair.cells()).sum::<usize>() > GPU_CELLS * engine.threads;
        let mut scores = Vec::new();
        if is_much {
            self.run.give_way();
            if let Some(scorer) = self.scorer()? {
                scores = scorer.scores(&suited, stop)?;
            }
        }
        let on_cpu = |&(_, OwnPair { query, subject, scoring }): &(_, &OwnPair)| {
            Pair { query, subject, scoring, ends: Ends::Local, simd: engine.simd, stop: Some(stop) }.score()
        };
        let rest = pairs[scores.len()..].par_iter().with_max_len(1);
        scores.extend(pool.install(|| rest.map(on_cpu).collect::<Result<Vec<_>>>())?);
        for ((hit, _), score) in pairs.into_iter().zip(scores) {
            let detail = hit.detail.as_mut().expect("examined hits have details");
            detail.corrected = detail.corrected.min(score.into());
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
