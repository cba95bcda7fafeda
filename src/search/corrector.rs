//! Scores hits again for the correction for composition: on the GPU when there is much to do.

use super::gpu::{OwnPair, OwnPairScorer};
use super::hit::Hit;
use crate::bio::weighting::Weighting;
use crate::error::{Error, Result};
use crate::pairwise::{Ends, Pair};
use crate::pipeline::{Backend, Run};
use rayon::prelude::*;
use std::cmp::Reverse;

/// With more cells than this for each thread, a GPU is done sooner.
const GPU_CELLS: usize = 1 << 25;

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
        let mut pending: Vec<_> = hits.iter_mut().filter_map(|(hit, own)| Some((hit, own.as_deref()?))).collect();
        pending.sort_by_cached_key(|(_, own)| Reverse((own.pair.suits_gpu(), own.pair.cells())));
        let pairs: Vec<_> = pending.iter().map(|(_, own)| &own.pair).collect();
        stats.add("pairs_corrected", pairs.len() as u64);
        stats.add("cells_corrected", pairs.iter().map(|pair| pair.cells() as u64).sum());
        let suited = &pairs[..pairs.partition_point(|pair| pair.suits_gpu())];
        let is_much = suited.iter().map(|pair| pair.cells()).sum::<usize>() > GPU_CELLS * engine.threads;
        let mut scores = Vec::new();
        if is_much {
            self.run.give_way();
            if let Some(scorer) = self.scorer()? {
                scores = scorer.scores(suited, stop)?;
            }
        }
        let on_cpu = |&OwnPair { query, subject, scoring }: &&OwnPair| {
            Pair { query, subject, scoring, ends: Ends::Local, simd: engine.simd, stop: Some(stop) }.score()
        };
        if let rest @ [_, ..] = &pairs[scores.len()..] {
            scores.extend(pool.install(|| rest.par_iter().with_max_len(1).map(on_cpu).collect::<Result<Vec<_>>>())?);
        }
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
