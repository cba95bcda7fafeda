//! The devices that jobs compute on.

use crate::device::{Gpu, Simd};
use crate::error::Result;
use std::sync::Arc;

#[derive(Clone)]
pub enum Backend {
    Cpu(Simd),
    /// A device that was named twice is listed twice.
    Gpu(Vec<Arc<Gpu>>),
}

impl Backend {
    /// All visible GPUs if `ordinals` is empty. `memory` limits the bytes that are allocated on each.
    pub(super) fn open_gpus(ordinals: &[usize], memory: Option<usize>) -> Result<Self> {
        let ordinals = if ordinals.is_empty() { (0..Gpu::count()?).collect() } else { ordinals.to_vec() };
        let mut gpus: Vec<Arc<Gpu>> = Vec::new();
        for ordinal in ordinals {
            let known = gpus.iter().find(|gpu| gpu.ordinal() == ordinal).cloned();
            gpus.push(known.map_or_else(|| Gpu::open(ordinal, memory), Ok)?);
        }
        Ok(Self::Gpu(gpus))
    }

    pub fn gpus(&self) -> &[Arc<Gpu>] {
        if let Self::Gpu(gpus) = self { gpus } else { &[] }
    }

    pub fn is_gpu(&self) -> bool {
        matches!(self, Self::Gpu(_))
    }
}
