//! What routes and runners share, and a job's way into the queue and out of it.

use super::databases::Databases;
use super::log::{log, now};
use super::metrics::Metrics;
use super::open_files::OpenFiles;
use super::options::ServeOptions;
use super::queue::{Estimate, Job, Queue};
use super::refusal::{Reason, Refusal, no_such_job};
use super::request::{self, Checked, Request};
use super::status::{State, Status};
use super::store::{Store, private_folder};
use super::upload::Uploads;
use super::work::Folder;
use crate::error::{Error, Result};
use crate::pipeline::{Engine, Priority};
use crate::stop::Stop;
use serde_json::json;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};

/// A quick job is one of about a second: matrix cells on each GPU, and on each CPU thread.
const QUICK_ON_GPU: f64 = 2e13;
const QUICK_ON_THREAD: f64 = 2e10;
/// The jobs whose time follows from the sizes of their inputs.
const PREDICTABLE: [&str; 2] = ["search", "align"];

pub struct Server {
    pub options: ServeOptions,
    pub token: Option<String>,
    pub engine: Arc<Engine>,
    pub databases: Databases,
    pub store: Store,
    pub queue: Queue,
    pub uploads: Uploads,
    pub priority: Arc<Priority>,
    pub metrics: Metrics,
    /// Raised when the time to drain is over.
    pub stop: Stop,
    /// Held from the look at the queue's length until the job is in it.
    admission: Mutex<()>,
}

impl Server {
    /// The engine is open.
    pub fn new(
        options: ServeOptions,
        token: Option<String>,
        engine: Arc<Engine>,
        store: Store,
        files: OpenFiles,
    ) -> Self {
        Self {
            databases: Databases::new(&options, engine.clone()),
            queue: Queue::new(options.quick_jobs, files.running_jobs()),
            uploads: Uploads::new(options.max_body.0),
            priority: Arc::default(),
            metrics: Metrics::new(),
            stop: Stop::default(),
            admission: Mutex::default(),
            options,
            token,
            engine,
            store,
        }
    }

    fn work_folder(&self) -> PathBuf {
        self.options.state_dir.join("work")
    }

    pub fn folder_of(&self, id: &str) -> Folder {
        Folder(self.work_folder().join(id).into())
    }

    /// Queues what an earlier process left unfinished, and gives the number.
    pub fn recover(&self) -> Result<usize> {
        private_folder(&self.work_folder())?;
        let unfinished = self.store.unfinished()?;
        for status in &unfinished {
            let reprints = self.store.origin(&status.id)?.filter(|origin| *origin != status.id);
            // A request that is no longer valid fails when its turn comes.
            let task = self.store.request(&status.id)?.and_then(|request| request::check(&request).ok());
            let estimate = task.filter(|_| reprints.is_none()).map(|task| self.estimate(&task)).unwrap_or_default();
            let (is_isolated, estimate) =
                (self.folder_of(&status.id).is_in_use(), Estimate { sweep: None, ..estimate });
            self.queue.push(Job::new(status.clone(), reprints, is_isolated, estimate, self.stop.child()));
        }
        for folder in self.work_folder().read_dir().into_iter().flatten().flatten() {
            if !unfinished.iter().any(|status| folder.file_name() == *status.id) {
                let _ = std::fs::remove_dir_all(folder.path());
            }
        }
        Ok(unfinished.len())
    }

    /// The job is on disk when this returns.
    pub fn submit(&self, request: &Request) -> Result<Arc<Job>, Refusal> {
        let task = request::check(request)?;
        task.database.as_deref().map(|name| self.databases.path_of(name)).transpose()?;
        self.admit(request, &task, None, self.estimate(&task))
    }

    /// The request and the origin of a job that gives a finished one's hits in this format. `None` if it has that format.
    pub fn in_format(&self, id: &str, format: &str) -> Result<Option<(Request, String)>, Refusal> {
        let request = self.store.request(id)?.ok_or_else(no_such_job)?;
        let Some(request) = request::with_format(request, format) else { return Ok(None) };
        let origin = self.store.origin(id)?.ok_or_else(|| {
            Reason::NoResult.because("an earlier seqsweep did this job and kept it in one format only; submit it again")
        })?;
        Ok(Some((request, origin)))
    }

    /// Takes what [`Self::in_format`] gives. A job without a database holds all its input, so it just runs again.
    pub fn submit_reprint(&self, request: &Request, origin: String) -> Result<Arc<Job>, Refusal> {
        let task = request::check(request)?;
        match task.database {
            Some(_) => self.admit(request, &task, Some(origin), Estimate::default()),
            None => self.admit(request, &task, None, self.estimate(&task)),
        }
    }

    fn admit(
        &self,
        request: &Request,
        task: &Checked,
        reprints: Option<String>,
        estimate: Estimate,
    ) -> Result<Arc<Job>, Refusal> {
        let status = Status::queued(new_id()?, task.command.into(), task.database.clone());
        let _admitting = self.admission.lock().expect("no panic under this lock");
        let ((waiting, running), most) = (self.queue.lengths(), self.options.max_queue);
        if self.queue.is_draining() {
            return Err(Reason::Unavailable.because("the server is shutting down"));
        }
        if waiting + running >= most {
            return Err(Reason::QueueFull.because(format!("the queue is full at {most} jobs; try again later")));
        }
        self.store.add(&status, request, reprints.as_ref().unwrap_or(&status.id))?;
        log("job_queued", json!({"job": status.id, "command": status.command, "db": status.db}));
        Ok(self.queue.push(Job::new(status, reprints, false, estimate, self.stop.child())))
    }

    fn estimate(&self, task: &Checked) -> Estimate {
        let subjects = task.database.as_deref().map_or(task.job.query_bytes(), |name| self.databases.size_of(name));
        let quick = match self.engine.backend().map_or(0, |backend| backend.gpus().len()) {
            0 => QUICK_ON_THREAD * self.engine.threads as f64,
            gpus => QUICK_ON_GPU * gpus as f64,
        };
        Estimate {
            weight: task.job.query_bytes() as f64 * subjects as f64 / quick,
            is_unpredictable: !PREDICTABLE.contains(&task.command),
            sweep: task.job.sweep_kind().map(|kind| format!("{:?} {kind}", task.database)),
        }
    }

    pub fn status(&self, id: &str) -> Result<Status, Refusal> {
        self.queue.status(id).map_or_else(|| self.store.status(id)?.ok_or_else(no_such_job), Ok)
    }

    /// Does nothing to a job that has ended.
    pub fn cancel(&self, id: &str) -> Result<()> {
        let Some(job) = self.queue.find(id) else { return Ok(()) };
        let cancelled = job.queued.ended(State::Cancelled);
        if self.store.finish(&cancelled)? {
            self.note_end(&cancelled);
        }
        job.stop.raise();
        let is_waiting = self.queue.status(id).is_some_and(|status| status.state == State::Queued);
        self.queue.remove(&job);
        if is_waiting {
            self.folder_of(id).remove();
        }
        Ok(())
    }

    pub fn note_end(&self, status: &Status) {
        let seconds = now() - status.created;
        self.metrics.count_job(status, seconds);
        log("job_ended", json!({"job": status.id, "state": status.state, "seconds": seconds, "error": status.error}));
    }
}

/// Whoever knows it can read the job, so it cannot be guessed.
fn new_id() -> Result<String> {
    let mut bytes = [0; 16];
    let failed = |cause| Error::Io { action: "cannot name the job".into(), source: std::io::Error::other(cause) };
    getrandom::fill(&mut bytes).map_err(|cause| failed(cause.to_string()))?;
    Ok(format!("{:032x}", u128::from_le_bytes(bytes)))
}
