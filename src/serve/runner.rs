//! Takes jobs from the queue through the pipeline into the store.

use super::databases::Database;
use super::queue::{Job, Lane};
use super::refusal::{Reason, Refusal};
use super::store::{State, Status};
use super::{Server, log, request, without_panic};
use crate::error::{Error, Result};
use crate::pipeline::{self, Backend, Run, RunOptions, Supervision, Watch};
use crate::search::{SweepGroup, SweepInvitation};
use crate::stop::Stop;
use serde_json::json;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicI64, Ordering::Relaxed};

/// A job under which a GPU is lost this often is taken to be the cause.
const MOST_FAULTS: u32 = 3;
const ATTEMPTS: usize = 3;

/// One state of a database, whatever is reloaded meanwhile.
#[derive(Clone)]
pub(super) struct Source {
    opened: pipeline::Database,
    _loaded: Arc<Database>,
}

impl Server {
    /// Holds a folder for each running job, with its checkpoint and its unfinished output.
    pub(super) fn work_folder(&self) -> PathBuf {
        self.options.state_dir.join("work")
    }

    /// Fails only if the process cannot go on.
    pub(super) fn run_jobs(&self, lane: Lane) -> Result<()> {
        while let Some(jobs) = self.queue.take(lane) {
            let run = || {
                without_panic(|| match &jobs[..] {
                    [job] => self.see_through(job, lane, None),
                    _ => self.run_together(&jobs),
                })
            };
            if lane == Lane::Quick { self.priority.during(run) } else { run() }?;
        }
        Ok(())
    }

    /// Each search has a thread for its own stages, and this one sweeps for all.
    fn run_together(&self, jobs: &[Arc<Job>]) -> Result<()> {
        let Ok(Some(source)) = self.source(jobs[0].queued.db.as_deref()) else {
            return jobs.iter().try_for_each(|job| self.see_through(job, Lane::Quick, None));
        };
        let (group, invitation) = SweepGroup::new();
        std::thread::scope(|scope| {
            let start = |(job, invitation)| {
                let place = Some((source.clone(), invitation));
                scope.spawn(move || without_panic(|| self.see_through(job, Lane::Quick, place)))
            };
            let invitations = std::iter::repeat_n(invitation, jobs.len());
            let threads: Vec<_> = jobs.iter().map(Arc::as_ref).zip(invitations).map(start).collect();
            for sweep in group.sweeps() {
                let searches = sweep.searches();
                match without_panic(|| sweep.run(&source.opened, &self.run_of_its_own(self.stop.child())?)) {
                    Ok(()) => self.metrics.count_shared_sweep(searches),
                    Err(Error::Stopped) => {}
                    Err(error) => log("shared_sweep_failed", json!({"error": error.to_string()})),
                }
            }
            threads.into_iter().try_for_each(|thread| thread.join().expect("its panics are caught"))
        })
    }

    fn see_through(&self, job: &Job, lane: Lane, place: Option<(Source, SweepInvitation)>) -> Result<()> {
        let folder = self.work_folder().join(&job.queued.id);
        let outcome = self.run(job, lane, &folder, place);
        // A job that the shutdown stopped resumes at the next start.
        if outcome.is_ok() || self.stop.check().is_ok() {
            self.conclude(job, outcome, &folder)?;
            let _ = fs::remove_dir_all(&folder);
        }
        self.queue.remove(job);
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
    fn run(
        &self,
        job: &Job,
        lane: Lane,
        folder: &Path,
        mut place: Option<(Source, SweepInvitation)>,
    ) -> Result<u64, Refusal> {
        let most = self.options.max_result.0;
        let mut attempts = 0;
        loop {
            let (source, invitation) = match place.take() {
                Some((source, invitation)) => (Some(source), Some(invitation)),
                None => (self.source(job.queued.db.as_deref())?, None),
            };
            let quota = Arc::new(AtomicI64::new(most.try_into().unwrap_or(i64::MAX)));
            let supervision = Supervision {
                stop: job.stop.clone(),
                watch: Some(job.watch.clone()),
                yields_to: (lane == Lane::Long).then(|| self.priority.clone()),
                quota: Some(quota.clone()),
                skips_final_sync: true,
            };
            let (is_shared, is_resumed) = (invitation.is_some(), folder.join("checkpoint").exists());
            let outcome = without_panic(|| self.attempt(job, folder, source.as_ref(), supervision, invitation));
            attempts += 1;
            if quota.load(Relaxed) < 0 || outcome.as_ref().is_ok_and(|&bytes| bytes > most as u64) {
                let advice = "ask for fewer hits, or run the job without the server";
                return Err(Reason::ResultTooLarge.because(format!("the result is over {most} bytes; {advice}")));
            }
            let may_be_stale =
                || is_resumed || source.is_some_and(|source| source.opened.files.check_unchanged().is_err());
            let cause = match outcome {
                Err(Error::Input(cause)) if attempts < ATTEMPTS && may_be_stale() => cause,
                // Alone, it fails only if the fault is its own.
                Err(Error::Stopped) if is_shared && job.stop.check().is_ok() => "its shared sweep failed".into(),
                other => return Ok(other?),
            };
            log("job_restarted", json!({"job": job.queued.id, "cause": cause}));
            let _ = fs::remove_dir_all(folder);
        }
    }

    fn attempt(
        &self,
        job: &Job,
        folder: &Path,
        source: Option<&Source>,
        supervision: Supervision,
        invitation: Option<SweepInvitation>,
    ) -> Result<u64> {
        job.stop.check()?;
        let mut request = request::check(&self.store.request(&job.queued.id)?.ok_or(Error::Stopped)?)?.job;
        request.invite(invitation);
        fs::create_dir_all(folder).map_err(Error::io("create", folder))?;
        let (out, checkpoint_every) = (folder.join("result"), self.options.checkpoint_every);
        let checkpoint = Some(folder.join("checkpoint").into());
        let options =
            RunOptions { out: Some(out.clone().into()), checkpoint, checkpoint_every, ..RunOptions::default() };
        request
            .print(source.map(|source| source.opened.clone()), &Run::new(self.engine.clone(), options, supervision)?)?;
        Ok(out.metadata().map_err(Error::io("read", &out))?.len())
    }

    fn source(&self, name: Option<&str>) -> Result<Option<Source>> {
        let Some(loaded) = name.map(|name| self.database(name)).transpose()? else { return Ok(None) };
        Ok(Some(Source { opened: loaded.resident.open()?, _loaded: loaded }))
    }

    /// For work that is no one job's. Its messages go nowhere.
    pub(super) fn run_of_its_own(&self, stop: Stop) -> Result<Run> {
        let supervision = Supervision { stop, watch: Some(Arc::new(Watch::new())), ..Supervision::default() };
        Run::new(self.engine.clone(), RunOptions::default(), supervision)
    }
}
