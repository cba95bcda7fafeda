//! Many pairs at once, on either back end.

use super::gpu::GpuAligner;
use super::many::{Method, Pairing, Pairs};
use super::{Alignment, Ends, Outcome, lanes};
use crate::bio::scoring::Scoring;
use crate::device::{Gpu, Slot};
use crate::error::Result;
use std::sync::Arc;

pub enum Aligner {
    Cpu,
    Gpu(Box<GpuAligner>),
}

impl Aligner {
    pub fn on(gpu: &Arc<Gpu>, scoring: &Scoring, ends: Ends) -> Result<Self> {
        Ok(Self::Gpu(Box::new(GpuAligner::new(Slot::new(gpu)?, scoring, ends)?)))
    }

    /// The alignment of each query with its subject.
    pub fn align_list(&mut self, list: &[(&[u8], &[u8])], method: &Method) -> Result<Vec<Alignment>> {
        let (queries, subjects): (Vec<_>, Vec<_>) = list.iter().copied().unzip();
        self.solve(Pairs { queries: &queries, subjects: &subjects, pairing: Pairing::Zip }, method)
    }

    pub fn solve<T: Outcome>(&mut self, pairs: Pairs, method: &Method) -> Result<Vec<T>> {
        match self {
            _ if pairs.places() == 0 => Ok(Vec::new()),
            Self::Cpu => method.pool.install(|| lanes::solve(pairs, method)),
            Self::Gpu(gpu) => gpu.solve(pairs, method),
        }
    }
}
