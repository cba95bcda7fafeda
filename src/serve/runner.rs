//! Takes jobs from the queue through their work into the store.

use super::databases::silent_run;
use super::isolated;
use super::log::log;
use super::queue::{Lane, Turn};
use super::refusal::{Reason, Refusal, no_such_job};
use super::server::Server;
use super::status::{Report, State, Status};
use super::work::{Folder, Source, Work, without_panic};
use crate::error::{Error, Result};
use crate::pipeline::Supervision;
use crate::search::{SweepGroup, SweepInvitation};
use serde_json::json;
use std::sync::Arc;

pub struct Runner<'a>(pub &'a Server);

impl Runner<'_> {
    /// Fails only if the process cannot go on.
    pub fn run_jobs(&self, lane: Lane) -> Result<()> {
        while let Some(turns) = self.0.queue.take(lane) {
            let run = || {
                without_panic(|| match &turns[..] {
                    [turn] => self.run_turn(turn, None),
                    _ => self.run_together(&turns),
                })
            };
            if lane == Lane::Quick { self.0.priority.during(run) } else { run() }?;
        }
        Ok(())
    }

    /// Each search has a thread for its own stages, and this one sweeps for all.
    fn run_together(&self, turns: &[Arc<Turn>]) -> Result<()> {
        let Ok(Some(source)) = self.source(&turns[0]) else {
            return turns.iter().try_for_each(|turn| self.run_turn(turn, None));
        };
        let (Server { engine, stop, metrics, .. }, (group, invitation)) = (self.0, SweepGroup::new());
        std::thread::scope(|scope| {
            let start = |(turn, invitation)| {
                let shared = Some((source.clone(), invitation));
                scope.spawn(move || without_panic(|| self.run_turn(turn, shared)))
            };
            let invitations = std::iter::repeat_n(invitation, turns.len());
            let threads: Vec<_> = turns.iter().map(Arc::as_ref).zip(invitations).map(start).collect();
            for sweep in group.sweeps() {
                let searches = sweep.searches();
                match without_panic(|| sweep.run(&source.opened, &silent_run(engine, stop.child())?)) {
                    Ok(()) => metrics.count_shared_sweep(searches),
                    Err(Error::Stopped) => {}
                    Err(error) => log("shared_sweep_failed", json!({"error": error.to_string()})),
                }
            }
            threads.into_iter().try_for_each(|thread| thread.join().expect("its panics are caught"))
        })
    }

    fn run_turn(&self, turn: &Turn, shared: Option<(Source, SweepInvitation)>) -> Result<()> {
        let (Server { queue, stop, .. }, job) = (self.0, &turn.job);
        let folder = self.0.folder_of(&job.queued.id);
        let outcome = self.work(turn, shared);
        let is_overdue = turn.stop.check().is_err() && job.stop.check().is_ok();
        if outcome.is_ok() || !(is_overdue || stop.check().is_err()) {
            self.conclude(turn, outcome, &folder)?;
            folder.remove();
        } else if !job.is_isolated {
            folder.pause();
        }
        // A job that the shutdown stopped resumes at the next start.
        if is_overdue && folder.0.exists() {
            log("job_is_long", json!({"job": job.queued.id}));
            queue.move_to_long_lane(job);
        } else {
            queue.remove(job);
        }
        Ok(())
    }

    /// Gives the size of the result.
    fn work(&self, turn: &Turn, shared: Option<(Source, SweepInvitation)>) -> Result<u64, Refusal> {
        let (Server { store, options, engine, priority, .. }, job) = (self.0, &turn.job);
        let (id, is_reprint) = (job.queued.id.clone(), job.reprints.is_some());
        let (folder, request) = (self.0.folder_of(&id), store.request(&id)?.ok_or_else(no_such_job)?);
        folder.begin()?;
        if let Some(origin) = &job.reprints
            && !store.copy_part(origin, &folder.part())?
        {
            return Err(no_such_job());
        }
        let (max_result, checkpoint_every) = (options.max_result.0, options.checkpoint_every);
        let work = Work { id, request, folder, is_reprint, max_result, checkpoint_every };
        if job.is_isolated {
            log("job_isolated", json!({"job": work.id}));
            let source = self.source(turn).or_else(|error| if is_reprint { Ok(None) } else { Err(error) })?;
            return isolated::run(work, engine.options.clone(), source, turn);
        }
        let supervision = Supervision {
            stop: turn.stop.clone(),
            watch: Some(turn.watch.clone()),
            yields_to: (turn.lane == Lane::Long).then(|| priority.clone()),
            ..Supervision::default()
        };
        work.run(engine, supervision, &|| self.source(turn), shared)
    }

    fn conclude(&self, turn: &Turn, outcome: Result<u64, Refusal>, folder: &Folder) -> Result<()> {
        let (Server { store, engine, .. }, job) = (self.0, &turn.job);
        let report = Report { messages: turn.report().messages, ..Report::default() };
        let status = Status { report, ..job.queued.clone() };
        let stored = outcome.and_then(|bytes| {
            let mut done = Status { result_bytes: Some(bytes), ..status.ended(State::Done) };
            done.report.progress = 1.0;
            let part = Some(folder.part()).filter(|part| job.reprints.is_none() && part.exists());
            if status.db.is_some() && !folder.part().exists() {
                store.forget_origin(&status.id)?;
            }
            Ok(store.finish_with(&done, &folder.result(), part.as_deref())?.then_some(done))
        });
        let is_lost = || engine.backend().is_some_and(|backend| backend.gpus().iter().any(|gpu| gpu.is_lost()));
        let ended = match stored {
            Ok(done) => done,
            Err(refusal) if refusal.reason == Reason::Internal && is_lost() => {
                return Err(Error::Device(
                    "the GPU's context is lost; start the server again, and its jobs resume".into(),
                ));
            }
            Err(refusal) => {
                let failed = Status { error: Some(refusal), ..status.ended(State::Failed) };
                store.finish(&failed)?.then_some(failed)
            }
        };
        ended.iter().for_each(|status| self.0.note_end(status));
        Ok(())
    }

    fn source(&self, turn: &Turn) -> Result<Option<Source>> {
        let Some(name) = &turn.job.queued.db else { return Ok(None) };
        let loaded = self.0.databases.get(name)?;
        Ok(Some(Source { opened: loaded.resident.open()?, loaded: Some(loaded) }))
    }
}
