//! The unfinished jobs: admitting, handing out and cancelling them.

use super::refusal::{Reason, Refusal};
use super::request::{self, Checked, Request};
use super::store::{State, Status};
use super::{Server, log, now};
use crate::error::{Error, Result};
use crate::pipeline::Watch;
use crate::stop::Stop;
use serde_json::json;
use std::sync::{Arc, Condvar, Mutex, MutexGuard, OnceLock};
use std::time::{Duration, Instant};

/// A quick job is one of about a second: matrix cells on each GPU, and on each CPU thread.
const QUICK_ON_GPU: f64 = 2e13;
const QUICK_ON_THREAD: f64 = 2e10;
/// Each search of a shared sweep has threads of its own.
const MOST_TOGETHER: usize = 32;
/// A quick search that runs for longer than this was misjudged, and others no longer wait for it.
const LONGEST_GATHERING: Duration = Duration::from_secs(2);

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Lane {
    Quick,
    Long,
}

pub struct Job {
    pub queued: Status,
    pub stop: Stop,
    pub watch: Arc<Watch>,
    /// Its work, where 1 is the most for a quick job.
    weight: f64,
    sweep: Option<String>,
    taken_at: OnceLock<Instant>,
    /// Turns true when the job has left the queue.
    left: tokio::sync::watch::Sender<bool>,
}

impl Job {
    fn new(queued: Status, stop: Stop, weight: f64, sweep: Option<String>) -> Arc<Self> {
        let (watch, left) = (Arc::new(Watch::new()), tokio::sync::watch::Sender::new(false));
        Arc::new(Self { queued, stop, watch, weight, sweep, taken_at: OnceLock::new(), left })
    }

    fn is_taken(&self) -> bool {
        self.taken_at.get().is_some()
    }

    fn lane(&self) -> Lane {
        if self.weight <= 1.0 { Lane::Quick } else { Lane::Long }
    }

    fn waits_in(&self, lane: Lane) -> bool {
        !self.is_taken() && lane == self.lane()
    }

    fn will_end_soon(&self, now: Instant) -> bool {
        self.lane() == Lane::Quick && self.taken_at.get().is_some_and(|&taken| now < taken + LONGEST_GATHERING)
    }

    pub async fn left_queue(&self) {
        let _ = self.left.subscribe().wait_for(|left| *left).await;
    }

    pub fn status(&self) -> Status {
        let state = if self.is_taken() { State::Running } else { State::Queued };
        let (progress, stage, messages) = (self.watch.fraction(), self.watch.stage(), self.watch.messages());
        Status { state, progress, stage, messages, ..self.queued.clone() }
    }
}

#[derive(Default)]
pub struct Queue {
    inner: Mutex<Inner>,
    changed: Condvar,
    /// Held from the look at the queue's length until the job is in it.
    admission: Mutex<()>,
}

#[derive(Default)]
struct Inner {
    /// Oldest first.
    jobs: Vec<Arc<Job>>,
    is_draining: bool,
    is_closed: bool,
}

impl Inner {
    /// The oldest job that may start, and the searches that can share its sweep while all together are still quick.
    /// As long as a sweep of their kind keeps the hardware busy, they gain by waiting for more of their kind.
    fn take(&self, lane: Lane, now: Instant) -> Option<Vec<Arc<Job>>> {
        let waiting = || self.jobs.iter().filter(|job| job.waits_in(lane));
        let jobs = waiting().find_map(|first| {
            let is_akin = |job: &&Arc<Job>| lane == Lane::Quick && job.sweep.is_some() && job.sweep == first.sweep;
            let (mut jobs, mut weight, mut is_full) = (vec![first.clone()], first.weight, false);
            for job in waiting().filter(is_akin).filter(|job| !Arc::ptr_eq(job, first)) {
                if jobs.len() < MOST_TOGETHER && weight + job.weight <= 1.0 {
                    weight += job.weight;
                    jobs.push(job.clone());
                } else {
                    is_full = true;
                }
            }
            let is_busy = self.jobs.iter().filter(is_akin).any(|job| job.will_end_soon(now));
            (is_full || !is_busy).then_some(jobs)
        })?;
        jobs.iter().for_each(|job| _ = job.taken_at.set(now));
        Some(jobs)
    }
}

impl Queue {
    fn inner(&self) -> MutexGuard<'_, Inner> {
        self.inner.lock().expect("no panic under this lock")
    }

    pub fn find(&self, id: &str) -> Option<Arc<Job>> {
        self.inner().jobs.iter().find(|job| job.queued.id == id).cloned()
    }

    /// How many jobs wait, and how many run.
    pub fn lengths(&self) -> (usize, usize) {
        let inner = self.inner();
        let running = inner.jobs.iter().filter(|job| job.is_taken()).count();
        (inner.jobs.len() - running, running)
    }

    pub fn is_draining(&self) -> bool {
        self.inner().is_draining
    }

    /// Waits for the lane's next jobs. `None` once the queue is closed.
    pub fn take(&self, lane: Lane) -> Option<Vec<Arc<Job>>> {
        let mut inner = self.inner();
        while !inner.is_closed {
            if let Some(jobs) = inner.take(lane, Instant::now()) {
                return Some(jobs);
            }
            let is_gathering = inner.jobs.iter().any(|job| job.waits_in(lane));
            let longest = if is_gathering { LONGEST_GATHERING / 20 } else { Duration::MAX };
            inner = self.changed.wait_timeout(inner, longest).expect("no panic under this lock").0;
        }
        None
    }

    pub fn remove(&self, job: &Job) {
        self.inner().jobs.retain(|other| other.queued.id != job.queued.id);
        job.left.send_replace(true);
        self.changed.notify_all();
    }

    /// Admits no more jobs, and waits for the others.
    pub fn drain(&self, longest: Duration) {
        let mut inner = self.inner();
        inner.is_draining = true;
        drop(self.changed.wait_timeout_while(inner, longest, |inner| !inner.jobs.is_empty()));
    }

    /// Hands out no more jobs, and waits for the running ones. All stay in the store.
    pub fn close(&self, longest: Duration) {
        let mut inner = self.inner();
        inner.is_closed = true;
        let is_busy = |inner: &mut Inner| inner.jobs.iter().any(|job| job.is_taken());
        let (inner, _) = self.changed.wait_timeout_while(inner, longest, is_busy).expect("no panic under this lock");
        inner.jobs.iter().for_each(|job| _ = job.left.send_replace(true));
    }
}

impl Server {
    /// Queues what an earlier process left unfinished, and gives the number.
    pub(super) fn recover(&self) -> Result<usize> {
        let unfinished = self.store.unfinished()?;
        for status in &unfinished {
            // A request that is no longer valid fails when its turn comes.
            let task = self.store.request(&status.id)?.and_then(|request| request::check(&request).ok());
            // It runs alone, in case it was what ended that process.
            self.enqueue(status.clone(), task.map_or(0.0, |task| self.weight_of(&task)), None);
        }
        for folder in self.work_folder().read_dir().into_iter().flatten().flatten() {
            if !unfinished.iter().any(|status| folder.file_name() == *status.id) {
                let _ = std::fs::remove_dir_all(folder.path());
            }
        }
        Ok(unfinished.len())
    }

    pub(super) fn check_room(&self) -> Result<(), Refusal> {
        let (inner, most) = (self.queue.inner(), self.options.max_queue);
        if inner.is_draining {
            return Err(Reason::Unavailable.because("the server is shutting down"));
        }
        if inner.jobs.len() >= most {
            return Err(Reason::QueueFull.because(format!("the queue is full at {most} jobs; try again later")));
        }
        Ok(())
    }

    /// The job is on disk when this returns.
    pub(super) fn submit(&self, request: &Request) -> Result<Arc<Job>, Refusal> {
        let task = request::check(request)?;
        task.database.as_deref().map(|name| self.path_of(name)).transpose()?;
        let weight = self.weight_of(&task);
        let status = Status::queued(new_id()?, task.command.into(), task.database.clone());
        let _admitting = self.queue.admission.lock().expect("no panic under this lock");
        self.check_room()?;
        self.store.add(&status, request)?;
        log("job_queued", json!({"job": status.id, "command": status.command, "db": status.db}));
        Ok(self.enqueue(status, weight, task.job.sweep_kind().map(|kind| format!("{:?} {kind}", task.database))))
    }

    fn enqueue(&self, queued: Status, weight: f64, sweep: Option<String>) -> Arc<Job> {
        let job = Job::new(queued, self.stop.child(), weight, sweep);
        self.queue.inner().jobs.push(job.clone());
        self.queue.changed.notify_all();
        job
    }

    fn weight_of(&self, task: &Checked) -> f64 {
        let subjects = task.database.as_deref().map_or(task.job.query_bytes(), |name| self.size_of(name));
        let quick = match &self.backend {
            crate::pipeline::Backend::Gpu(gpus) => QUICK_ON_GPU * gpus.len() as f64,
            crate::pipeline::Backend::Cpu(_) => QUICK_ON_THREAD * self.engine.threads as f64,
        };
        task.job.query_bytes() as f64 * subjects as f64 / quick
    }

    pub(super) fn status(&self, id: &str) -> Result<Status, Refusal> {
        match self.queue.find(id) {
            Some(job) => Ok(job.status()),
            None => self.store.status(id)?.ok_or_else(no_such_job),
        }
    }

    /// Does nothing to a job that has ended.
    pub(super) fn cancel(&self, id: &str) -> Result<()> {
        let Some(job) = self.queue.find(id) else { return Ok(()) };
        let cancelled = job.queued.ended(State::Cancelled);
        if self.store.finish(&cancelled)? {
            self.note_end(&cancelled);
        }
        job.stop.raise();
        self.queue.remove(&job);
        Ok(())
    }

    pub(super) fn note_end(&self, status: &Status) {
        let seconds = now() - status.created;
        self.metrics.count_job(status, seconds);
        log("job_ended", json!({"job": status.id, "state": status.state, "seconds": seconds, "error": status.error}));
    }
}

pub fn no_such_job() -> Refusal {
    Reason::NotFound.because("there is no such job; it may have expired")
}

/// Whoever knows it can read the job, so it cannot be guessed.
fn new_id() -> Result<String> {
    let mut bytes = [0; 16];
    let failed = |cause| Error::Io { action: "cannot name the job".into(), source: std::io::Error::other(cause) };
    getrandom::fill(&mut bytes).map_err(|cause| failed(cause.to_string()))?;
    Ok(format!("{:032x}", u128::from_le_bytes(bytes)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn searches_gather_while_a_sweep_of_their_kind_runs() {
        let (mut inner, start) = (Inner::default(), Instant::now());
        let mut add_and_take = |arrivals: &[(&str, f64, Option<&str>)], now| {
            for &(id, weight, sweep) in arrivals {
                let status = Status::queued(id.into(), "search".into(), None);
                inner.jobs.push(Job::new(status, Stop::default(), weight, sweep.map(Into::into)));
            }
            inner.take(Lane::Quick, now).iter().flatten().map(|job| job.queued.id.clone()).collect::<String>()
        };
        assert_eq!(add_and_take(&[("L", 9.0, Some("x")), ("a", 0.4, Some("x"))], start), "a");
        assert_eq!(add_and_take(&[("b", 0.4, Some("x")), ("c", 0.4, Some("x"))], start), "");
        assert_eq!(add_and_take(&[("d", 0.1, Some("y")), ("e", 0.1, None), ("f", 0.1, None)], start), "d");
        assert_eq!(add_and_take(&[], start), "e");
        assert_eq!(add_and_take(&[], start), "f");
        assert_eq!(add_and_take(&[("g", 0.4, Some("x")), ("h", 0.1, Some("x"))], start), "bch");
        assert_eq!(add_and_take(&[], start + LONGEST_GATHERING / 2), "");
        assert_eq!(add_and_take(&[], start + LONGEST_GATHERING), "g");
    }
}
