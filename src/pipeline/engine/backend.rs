//! The devices that jobs compute on.

use crate::device::{Gpu, Simd};
use crate::error::{Error, Result};
use std::sync::Arc;

#[derive(Clone)]
pub enum Backend {
    Cpu(Simd),
    /// A device that was named twice is listed twice.
    Gpu(Vec<Arc<Gpu>>),
}

impl Backend {
    /// Each of these GPUs must work. `memory` limits the bytes that are allocated on each.
    pub(super) fn named_gpus(ordinals: &[usize], memory: Option<usize>) -> Result<Self> {
        let mut gpus: Vec<Arc<Gpu>> = Vec::new();
        for &ordinal in ordinals {
            let known = gpus.iter().find(|gpu| gpu.ordinal() == ordinal).cloned();
            gpus.push(known.map_or_else(|| Gpu::open(ordinal, memory), Ok)?);
        }
        Ok(Self::Gpu(gpus))
    }

    /// The visible GPUs that work, at least one, and what is wrong with each of the others.
    pub(super) fn working_gpus(memory: Option<usize>) -> Result<(Self, Vec<String>)> {
        let (mut gpus, mut faults) = (Vec::new(), Vec::new());
        for ordinal in 0..Gpu::count()? {
            match Gpu::open(ordinal, memory) {
                Ok(gpu) => gpus.push(gpu),
                Err(fault) => faults.push(fault.to_string()),
            }
        }
        if gpus.is_empty() { Err(Error::Device(faults.join("; "))) } else { Ok((Self::Gpu(gpus), faults)) }
    }

    pub fn gpus(&self) -> &[Arc<Gpu>] {
        if let Self::Gpu(gpus) = self { gpus } else { &[] }
    }

    pub fn is_gpu(&self) -> bool {
        matches!(self, Self::Gpu(_))
    }
}
