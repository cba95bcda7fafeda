//! One job's run on an engine.

use super::{Priority, Progress, RunOptions, Stats, Watch};
use crate::error::Result;
use crate::pipeline::engine::{Backend, Engine, Forecast, Pool};
use crate::stop::Stop;
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, AtomicI64, Ordering::Relaxed};
use std::sync::{Arc, Mutex};
use std::time::Instant;

/// How a caller watches and limits a run.
#[derive(Clone, Default)]
pub struct Supervision {
    pub stop: Stop,
    /// Takes the progress and the messages, which otherwise go to standard error.
    pub watch: Option<Arc<Watch>>,
    /// Set for a server's long job.
    pub yields_to: Option<Arc<Priority>>,
    /// Bytes that the results may still take. Below zero, the job has failed for that reason.
    pub quota: Option<Arc<AtomicI64>>,
    /// For a caller that copies the output, and runs the job again if it crashes before that.
    pub skips_final_sync: bool,
}

pub struct Run {
    pub engine: Arc<Engine>,
    pub options: RunOptions,
    pub supervision: Supervision,
    /// Files that the caller has read for this run, such as a job file. No output may overwrite them.
    pub other_inputs: Vec<(String, PathBuf)>,
    pub progress: Progress,
    pub stats: Stats,
    pub stop: Stop,
    /// For all parallel work on the CPU besides parsing. Each run has its own, so none waits for another's tasks.
    pub pool: Pool,
    pub forecast: Mutex<Forecast>,
    /// While this is set, the run takes `cpu` and leaves the engine's devices closed.
    pub spares_gpu: AtomicBool,
    pub cpu: Backend,
}

impl Run {
    pub fn new(engine: Arc<Engine>, options: RunOptions, supervision: Supervision) -> Result<Self> {
        let pool = engine.pools.take()?;
        let progress = supervision.watch.clone().map_or_else(|| Progress::new(options.quiet), Progress::watched);
        let (stop, stats) = (supervision.stop.clone(), Stats::new());
        let (cpu, (other_inputs, forecast, spares_gpu)) = (Backend::Cpu(engine.simd), Default::default());
        Ok(Self { engine, options, stop, supervision, other_inputs, progress, stats, pool, forecast, spares_gpu, cpu })
    }

    /// Before a scan, lets `--backend auto` choose. `residues` is `None` for a pipe, and `nanoseconds` is what one takes on
    /// one thread. Short scans add up, so a run of many moves to the GPU in the end.
    pub fn expect_work(&self, residues: Option<u64>, nanoseconds: f64) {
        let mut forecast = self.forecast.lock().expect("no panic under this lock");
        forecast.add(residues.unwrap_or(u64::MAX), nanoseconds);
        let spares_gpu =
            self.engine.is_undecided() && residues.is_some() && forecast.cpu_is_sooner(self.engine.threads);
        if !self.spares_gpu.swap(spares_gpu, Relaxed) && spares_gpu {
            let cpu = self.engine.describe_cpu();
            self.progress.note(format_args!("using {cpu}, because that is sooner than starting a GPU"));
        }
    }

    /// `None` if the run has not needed one.
    pub fn backend_in_use(&self) -> Option<&Backend> {
        if self.spares_gpu.load(Relaxed) { Some(&self.cpu) } else { self.engine.backend() }
    }

    pub fn backend(&self) -> Result<&Backend> {
        if self.spares_gpu.load(Relaxed) {
            return Ok(&self.cpu);
        }
        let started = Instant::now();
        self.engine.open(|description| {
            self.stats.add_time("start_backend", started.elapsed());
            self.progress.note(format_args!("using {description}"));
        })
    }

    /// In a server, lets quicker jobs go first. Hold no GPU's turn meanwhile.
    pub fn give_way(&self) {
        self.supervision.yields_to.iter().for_each(|priority| priority.wait_for_quick_jobs(&self.stop));
    }
}
