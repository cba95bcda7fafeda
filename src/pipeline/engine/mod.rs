//! The engine owns the devices, with their loaded kernels and freed buffers, and outlives jobs.

mod backend;
mod forecast;
mod options;
mod pools;

pub use backend::Backend;
pub use forecast::Forecast;
pub use options::{BackendChoice, EngineOptions};
pub use pools::Pool;

use crate::device::Simd;
use crate::error::{Error, Result};
use pools::Pools;
use std::sync::{Arc, Mutex, OnceLock};

const LARGEST_BATCH: usize = 1 << 30;

pub struct Engine {
    pub options: EngineOptions,
    pub simd: Simd,
    pub threads: usize,
    pub batch_size: Option<usize>,
    pub gpu_memory: Option<usize>,
    pub pools: Pools,
    /// With the words that tell the user about it.
    opened: OnceLock<(Backend, String)>,
    /// Held while the back end opens, which a job may begin on another thread.
    opening: Mutex<()>,
}

impl Engine {
    /// Opens no device yet, so that bad input is reported without waiting for a GPU.
    pub fn new(options: EngineOptions) -> Result<Arc<Self>> {
        let lacks = |set| Error::Usage(format!("this CPU has no {set}; leave --simd out"));
        let simd = options.simd.map_or(Ok(Simd::best()), |set| Simd::new(set).ok_or_else(|| lacks(set)))?;
        let [batch_size, gpu_memory] = [options.batch_size, options.gpu_memory].map(|size| Some(size?.0));
        if batch_size > Some(LARGEST_BATCH) {
            return Err(Error::Usage("--batch-size can be 1G at most".into()));
        }
        let threads = options.threads.unwrap_or_else(|| std::thread::available_parallelism().map_or(1, usize::from));
        let (opened, opening) = Default::default();
        Ok(Arc::new(Self {
            options,
            simd,
            threads,
            batch_size,
            gpu_memory,
            pools: Pools::new(threads),
            opened,
            opening,
        }))
    }

    /// Opens the back end on first use, and then tells `opened` what it is.
    pub fn open(&self, opened: impl FnOnce(&str)) -> Result<&Backend> {
        let _opening = self.opening.lock().expect("no panic under this lock");
        if let Some(backend) = self.backend() {
            return Ok(backend);
        }
        let chosen = self.choose()?;
        let (backend, description) = self.opened.get_or_init(|| chosen);
        if self.gpu_memory.is_none() {
            backend.gpus().iter().for_each(|gpu| gpu.reuse_freed_buffers());
        }
        opened(description);
        Ok(backend)
    }

    /// `None` until it is open.
    pub fn backend(&self) -> Option<&Backend> {
        self.opened.get().map(|(backend, _)| backend)
    }

    /// Whether it is left to us where to compute, and no device has been opened for that yet.
    pub fn is_undecided(&self) -> bool {
        let EngineOptions { backend, devices, .. } = &self.options;
        *backend == BackendChoice::Auto
            && devices.is_empty()
            && self.opening.try_lock().is_ok()
            && self.backend().is_none()
    }

    pub fn describe_cpu(&self) -> String {
        format!("CPU ({}, {} threads)", self.simd, self.threads)
    }

    fn choose(&self) -> Result<(Backend, String)> {
        let EngineOptions { backend, devices, .. } = &self.options;
        let cpu = |reason| (Backend::Cpu(self.simd), format!("{}{reason}", self.describe_cpu()));
        if *backend == BackendChoice::Cpu {
            return Ok(cpu(String::new()));
        }
        let opened = match devices.is_empty() {
            true => Backend::working_gpus(self.gpu_memory),
            false => Backend::named_gpus(devices, self.gpu_memory).map(|opened| (opened, Vec::new())),
        };
        match opened {
            Ok((opened, faults)) => {
                let names = opened.gpus().iter().map(|gpu| format!("GPU {} ({})", gpu.ordinal(), gpu.name));
                let description = names.collect::<Vec<_>>().join(", ");
                Ok((opened, [vec![description], faults].concat().join("; ")))
            }
            Err(cause) if *backend == BackendChoice::Auto && devices.is_empty() => {
                Ok(cpu(format!(", because {cause}")))
            }
            Err(cause) => Err(Error::Device(format!("cannot use a GPU: {cause}"))),
        }
    }
}
