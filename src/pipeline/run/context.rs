//! One job's run on an engine.

use super::{Priority, Progress, RunOptions, Stats, Watch};
use crate::error::{Error, Result};
use crate::pipeline::engine::{Backend, Engine};
use crate::stop::Stop;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::AtomicI64;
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
    pub pool: rayon::ThreadPool,
}

impl Run {
    pub fn new(engine: Arc<Engine>, options: RunOptions, supervision: Supervision) -> Result<Self> {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(engine.threads).build();
        let pool = pool.map_err(|cause| Error::Io {
            action: "cannot start threads".into(),
            source: std::io::Error::other(cause),
        })?;
        let progress = supervision.watch.clone().map_or_else(|| Progress::new(options.quiet), Progress::watched);
        let (stop, stats) = (supervision.stop.clone(), Stats::new());
        Ok(Self { engine, options, stop, supervision, other_inputs: Vec::new(), progress, stats, pool })
    }

    pub fn backend(&self) -> Result<&Backend> {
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
