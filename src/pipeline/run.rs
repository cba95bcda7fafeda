//! What all jobs share during one run.

use super::leftovers::Leftovers;
use super::progress::Progress;
use super::signals;
use super::stats::Stats;
use super::{Backend, BackendChoice, Host};
use crate::device::Simd;
use crate::error::{Error, Result};
use crate::input::Shard;
use crate::stop::Stop;
use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::{Mutex, OnceLock};
use std::time::Duration;

/// The settings that every job takes. None of them changes a result.
#[derive(Clone, Debug)]
pub struct Settings {
    pub out: Option<PathBuf>,
    pub backend: BackendChoice,
    /// Empty for all visible GPUs.
    pub devices: Vec<usize>,
    pub simd: Simd,
    pub threads: usize,
    pub batch_size: Option<usize>,
    pub gpu_memory: Option<usize>,
    pub checkpoint: Option<PathBuf>,
    pub checkpoint_every: Duration,
    pub shard: Option<Shard>,
    pub stats: Option<PathBuf>,
    pub quiet: bool,
}

impl Settings {
    pub fn on_cpu(threads: usize) -> Self {
        let (out, devices, batch_size, gpu_memory, checkpoint, checkpoint_every, shard, stats, quiet) =
            Default::default();
        let (backend, simd) = (BackendChoice::Cpu, Simd::best());
        Self {
            out,
            backend,
            devices,
            simd,
            threads,
            batch_size,
            gpu_memory,
            checkpoint,
            checkpoint_every,
            shard,
            stats,
            quiet,
        }
    }
}

pub struct Run {
    pub settings: Settings,
    pub progress: Progress,
    pub stats: Stats,
    /// Raised by SIGINT and SIGTERM.
    pub stop: Stop,
    /// For all parallel work on the CPU besides parsing.
    pub pool: rayon::ThreadPool,
    /// Set in a server, which then supplies all inputs.
    pub host: Option<Host>,
    /// A calling program's inputs that are in memory, by the names that the job's flags give them.
    pub(super) texts: HashMap<PathBuf, Vec<u8>>,
    pub(super) leftovers: Option<Leftovers>,
    backend: OnceLock<Backend>,
    /// Held while the back end opens, which a job may begin on another thread.
    opening: Mutex<()>,
}

impl Run {
    pub fn new(settings: Settings) -> Result<Self> {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(settings.threads).build();
        let pool = pool.map_err(|cause| Error::Io {
            action: "cannot start threads".into(),
            source: std::io::Error::other(cause),
        })?;
        Ok(Self {
            progress: Progress::new(settings.quiet),
            stats: Stats::new(),
            stop: signals::stop(),
            pool,
            host: None,
            texts: HashMap::new(),
            leftovers: None,
            backend: OnceLock::new(),
            opening: Mutex::default(),
            settings,
        })
    }

    pub fn hosted(host: Host) -> Result<Self> {
        Ok(Self {
            progress: Progress::watched(host.watch.clone()),
            stop: host.stop.clone(),
            backend: host.backend.clone().into(),
            host: Some(host.clone()),
            ..Self::new(host.settings)?
        })
    }

    /// Opened on first use, so that bad input is reported without waiting for a GPU.
    pub fn backend(&self) -> Result<&Backend> {
        let _opening = self.opening.lock().expect("no panic under this lock");
        if let Some(backend) = self.backend.get() {
            return Ok(backend);
        }
        let (backend, description) = self.stats.time("start_backend", || Backend::open(&self.settings))?;
        self.progress.note(format_args!("using {description}"));
        Ok(self.backend.get_or_init(|| backend))
    }

    pub(super) fn opened_backend(&self) -> Option<&Backend> {
        self.backend.get()
    }
}
