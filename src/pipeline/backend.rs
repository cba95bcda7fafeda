//! Chooses the hardware for a run.

use super::Settings;
use crate::device::{Gpu, Simd};
use crate::error::{Error, Result};
use std::sync::Arc;

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum BackendChoice {
    Auto,
    Gpu,
    Cpu,
}

#[derive(Clone)]
pub enum Backend {
    Cpu(Simd),
    /// A device that was named twice is listed twice.
    Gpu(Vec<Arc<Gpu>>),
}

impl Backend {
    /// The back end, and a line that tells the user about it.
    pub fn open(settings: &Settings) -> Result<(Self, String)> {
        let cpu = |reason: String| {
            (Self::Cpu(settings.simd), format!("CPU ({}, {} threads){reason}", settings.simd, settings.threads))
        };
        if settings.backend == BackendChoice::Cpu {
            return Ok(cpu(String::new()));
        }
        match open_gpus(settings) {
            Ok(gpus) => {
                let names: Vec<_> = gpus.iter().map(|gpu| format!("GPU {} ({})", gpu.ordinal(), gpu.name)).collect();
                Ok((Self::Gpu(gpus), names.join(", ")))
            }
            Err(cause) if settings.backend == BackendChoice::Auto && settings.devices.is_empty() => {
                Ok(cpu(format!(", because {cause}")))
            }
            Err(cause) => Err(Error::Device(format!("cannot use a GPU: {cause}"))),
        }
    }

    pub fn is_gpu(&self) -> bool {
        matches!(self, Self::Gpu(_))
    }
}

fn open_gpus(settings: &Settings) -> Result<Vec<Arc<Gpu>>> {
    let ordinals = if settings.devices.is_empty() { (0..Gpu::count()?).collect() } else { settings.devices.clone() };
    let mut gpus: Vec<Arc<Gpu>> = Vec::new();
    for ordinal in ordinals {
        let known = gpus.iter().find(|gpu| gpu.ordinal() == ordinal).cloned();
        gpus.push(known.map_or_else(|| Gpu::open(ordinal, settings.gpu_memory), Ok)?);
    }
    Ok(gpus)
}
