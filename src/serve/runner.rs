//! Takes jobs from the queue through the pipeline into the store.

use super::queue::{Job, Lane};
use super::refusal::{Reason, Refusal};
use super::store::{State, Status};
use super::{Server, log, without_panic};
use crate::error::{Error, Result};
use crate::pipeline::{Backend, Host, Settings};
use serde_json::json;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicI64, Ordering::Relaxed};

/// A job under which a GPU is lost this often is taken to be the cause.
const MOST_FAULTS: u32 = 3;
const ATTEMPTS: usize = 3;

impl Server {
    /// Holds a folder for each running job, with its checkpoint and its unfinished output.
    pub(super) fn work_folder(&self) -> PathBuf {
        self.config.state_dir.join("work")
    }

    /// Fails only if the process cannot go on.
    pub(super) fn run_jobs(&self, lane: Lane) -> Result<()> {
        while let Some(job) = self.queue.take(lane) {
            let folder = self.work_folder().join(&job.queued.id);
            let run = || self.run(&job, lane, &folder);
            let outcome = if lane == Lane::Quick { self.precedence.during(run) } else { run() };
            // A job that the shutdown stopped resumes at the next start.
            if outcome.is_ok() || self.stop.check().is_ok() {
                self.conclude(&job, outcome, &folder)?;
                let _ = fs::remove_dir_all(&folder);
            }
            self.queue.remove(&job);
        }
        Ok(())
    }

    fn conclude(&self, job: &Job, outcome: Result<u64, Refusal>, folder: &Path) -> Result<()> {
        let status = Status { messages: job.watch.messages(), ..job.queued.clone() };
        let stored = outcome.and_then(|bytes| {
            let done = Status { progress: 1.0, result_bytes: Some(bytes), ..status.ended(State::Done) };
            Ok(self.store.finish_with(&done, &folder.join("result"))?.then_some(done))
        });
        let refusal = match stored {
            Ok(done) => {
                done.iter().for_each(|done| self.note_end(done));
                return Ok(());
            }
            Err(refusal) => refusal,
        };
        let is_lost = refusal.reason == Reason::Internal
            && matches!(&self.backend, Backend::Gpu(gpus) if gpus.iter().any(|gpu| gpu.is_lost()));
        let failed = Status { error: Some(refusal), ..status.ended(State::Failed) };
        if (!is_lost || self.store.count_fault(&status.id)? >= MOST_FAULTS) && self.store.finish(&failed)? {
            self.note_end(&failed);
        }
        if is_lost {
            return Err(Error::Device("the GPU's context is lost; start the server again, and its jobs resume".into()));
        }
        Ok(())
    }

    /// Gives the size of the result.
    fn run(&self, job: &Job, lane: Lane, folder: &Path) -> Result<u64, Refusal> {
        let most = self.config.max_result;
        let mut attempts = 0;
        loop {
            let (room, mut is_stale) = (Arc::new(AtomicI64::new(most as i64)), folder.join("checkpoint").exists());
            let outcome = without_panic(|| self.attempt(job, lane, folder, &room, &mut is_stale));
            attempts += 1;
            if room.load(Relaxed) < 0 || outcome.as_ref().is_ok_and(|&bytes| bytes > most as u64) {
                let advice = "ask for fewer hits, or run the job without the server";
                return Err(Reason::ResultTooLarge.because(format!("the result is over {most} bytes; {advice}")));
            }
            match outcome {
                Err(Error::Input(cause)) if is_stale && attempts < ATTEMPTS => {
                    log("job_restarted", json!({"job": job.queued.id, "cause": cause}));
                    let _ = fs::remove_dir_all(folder);
                }
                other => return Ok(other?),
            }
        }
    }

    /// `is_stale` says that a failure may be due to an old checkpoint, or to a streamed file that was replaced.
    fn attempt(&self, job: &Job, lane: Lane, folder: &Path, room: &Arc<AtomicI64>, is_stale: &mut bool) -> Result<u64> {
        job.stop.check()?;
        let task = self.requests.parse(&self.store.request(&job.queued.id)?.ok_or(Error::Stopped)?)?;
        let database = task.database.as_deref().map(|name| self.database(name)).transpose()?;
        let files = database.as_ref().map(|database| database.files()).transpose()?;
        fs::create_dir_all(folder).map_err(Error::io("create", folder))?;
        let (out, checkpoint) = (folder.join("result"), Some(folder.join("checkpoint")));
        let outcome = (task.start)(Host {
            settings: Settings { out: Some(out.clone()), checkpoint, ..self.config.settings.clone() },
            backend: self.backend.clone(),
            stop: job.stop.clone(),
            watch: job.watch.clone(),
            texts: Arc::new(task.texts),
            database: files.clone(),
            packed: database.as_ref().and_then(|database| database.packed.clone()),
            yields_to: (lane == Lane::Long).then(|| self.precedence.clone()),
            room: room.clone(),
        });
        *is_stale |= files.is_some_and(|files| files.check_unchanged().is_err());
        outcome?;
        Ok(out.metadata().map_err(Error::io("read", &out))?.len())
    }
}
