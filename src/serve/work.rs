//! One job, from its request to the files of its result.
//!
//! A job on a database runs as the only shard, and its part is then merged into the text. The part is kept, so any other
//! format comes from the same hits.

use super::databases::Loaded;
use super::log::log;
use super::refusal::{Reason, Refusal};
use super::request::{self, Request};
use crate::error::{Error, Result};
use crate::input::{Files, Shard};
use crate::jobs;
use crate::options::{OutputFile, Seconds};
use crate::pipeline::{Database, Engine, Parts, Run, RunOptions, Supervision};
use crate::search::SweepInvitation;
use serde::{Deserialize, Serialize};
use serde_json::json;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicI64, Ordering::Relaxed};

const ATTEMPTS: usize = 3;
/// A hit with its subject's residues takes about so many times the bytes of its row. A match takes no more than its row.
const HIT_PER_ROW: usize = 16;
/// Besides its hits, a part holds the queries and the settings.
const PART_PER_QUERY_BYTE: usize = 8;
const PART_SETTINGS: usize = 1 << 20;
/// The page knows the last stage by these words.
const WRITING: &str = "writing the result: ";

/// Holds a job's checkpoint and its unfinished output.
#[derive(Serialize, Deserialize)]
pub struct Folder(pub OutputFile);

impl Folder {
    pub fn part(&self) -> PathBuf {
        self.0.join("part")
    }

    pub fn result(&self) -> PathBuf {
        self.0.join("result")
    }

    /// What `align` prints while it gathers a plot.
    fn rows(&self) -> PathBuf {
        self.0.join("rows")
    }

    /// A job on a database has one only if version 1 began it. It then goes on to its text, and makes no part.
    fn checkpoint_of_result(&self) -> PathBuf {
        self.0.join("checkpoint")
    }

    fn checkpoint_of_part(&self) -> PathBuf {
        self.0.join("part-checkpoint")
    }

    fn pause_mark(&self) -> PathBuf {
        self.0.join("paused")
    }

    /// At a server's start, this says that the job was running when the last server died.
    pub fn is_in_use(&self) -> bool {
        self.0.exists() && !self.pause_mark().exists()
    }

    pub fn begin(&self) -> Result<()> {
        let _ = fs::remove_file(self.pause_mark());
        fs::create_dir_all(&*self.0).map_err(Error::io("create", &self.0))
    }

    pub fn pause(&self) {
        let _ = fs::write(self.pause_mark(), "");
    }

    pub fn remove(&self) {
        let _ = fs::remove_dir_all(&*self.0);
    }
}

/// One state of a database, whatever is reloaded meanwhile.
#[derive(Clone)]
pub struct Source {
    pub opened: Database,
    pub loaded: Option<Arc<Loaded>>,
}

#[derive(Serialize, Deserialize)]
pub struct Work {
    pub id: String,
    pub request: Request,
    pub folder: Folder,
    /// Its part is another job's, and it must never make one.
    pub is_reprint: bool,
    pub max_result: usize,
    pub checkpoint_every: Seconds,
}

impl Work {
    /// Gives the size of the result. `open` gives the database anew for each attempt but that of a shared sweep.
    pub fn run(
        &self,
        engine: &Arc<Engine>,
        supervision: Supervision,
        open: &dyn Fn() -> Result<Option<Source>>,
        mut shared: Option<(Source, SweepInvitation)>,
    ) -> Result<u64, Refusal> {
        let (quota, mut attempts) = (Arc::new(AtomicI64::new(0)), 0);
        let supervision = Supervision { quota: Some(quota.clone()), skips_final_sync: true, ..supervision };
        loop {
            let (source, invitation) = match shared.take() {
                Some((source, invitation)) => (Some(source), Some(invitation)),
                None if self.is_reprint => (open().ok().flatten(), None),
                None => (open()?, None),
            };
            let is_shared = invitation.is_some();
            let is_resumed = [Folder::checkpoint_of_result, Folder::checkpoint_of_part, Folder::part]
                .iter()
                .any(|file| file(&self.folder).exists());
            let database = source.as_ref().map(|source| &source.opened);
            let outcome = without_panic(|| self.attempt(engine, supervision.clone(), database, invitation));
            attempts += 1;
            if quota.load(Relaxed) < 0 || outcome.as_ref().is_ok_and(|&bytes| bytes > self.max_result as u64) {
                let (most, advice) = (self.max_result, "ask for fewer hits, or run the job without the server");
                return Err(Reason::ResultTooLarge.because(format!("the result is over {most} bytes; {advice}")));
            }
            let may_be_stale =
                || is_resumed || database.is_some_and(|database| database.files.check_unchanged().is_err());
            let cause = match outcome {
                Err(Error::Input(cause)) if !self.is_reprint && attempts < ATTEMPTS && may_be_stale() => cause,
                // Alone, it fails only if the fault is its own.
                Err(Error::Stopped) if is_shared && supervision.stop.check().is_ok() => {
                    "its shared sweep failed".into()
                }
                other => return Ok(other?),
            };
            log("job_restarted", json!({"job": self.id, "cause": cause}));
            self.folder.remove();
            self.folder.begin()?;
        }
    }

    fn attempt(
        &self,
        engine: &Arc<Engine>,
        supervision: Supervision,
        database: Option<&Database>,
        invitation: Option<SweepInvitation>,
    ) -> Result<u64> {
        supervision.stop.check()?;
        let (mut task, part, result) = (request::check(&self.request)?, self.folder.part(), self.folder.result());
        let writing = |out: &Path, shard, checkpoint: Option<PathBuf>| RunOptions {
            out: Some(out.into()),
            shard,
            checkpoint: checkpoint.map(Into::into),
            checkpoint_every: self.checkpoint_every,
            ..RunOptions::default()
        };
        let checkpoint = self.folder.checkpoint_of_result();
        let mut run = Run::new(engine.clone(), writing(&result, None, Some(checkpoint.clone())), supervision)?;
        if let jobs::Request::Align(align) = &mut task.job
            && task.is_plot
        {
            (align.plot, run.options.out) = (Some(result.clone().into()), Some(self.folder.rows().into()));
        }
        if task.database.is_none() || checkpoint.exists() {
            allow(&run, self.max_result);
            task.job.print(database.cloned(), &run)?;
        } else {
            if !self.is_reprint && !part.exists() {
                let hits = self.max_result.saturating_mul(if task.command == "locate" { 1 } else { HIT_PER_ROW });
                allow(&run, hits.saturating_add(PART_PER_QUERY_BYTE * task.job.query_bytes() as usize + PART_SETTINGS));
                run.options =
                    writing(&part, Some(Shard { index: 0, count: 1 }), Some(self.folder.checkpoint_of_part()));
                task.job.invite(invitation);
                task.job.print(database.cloned(), &run)?;
                run.supervision.watch.iter().for_each(|watch| watch.retract_summary());
            }
            run.options = writing(&result, None, None);
            run.progress.begin(Some(1));
            run.progress.set_label(WRITING.into());
            allow(&run, self.max_result);
            let mut parts = Parts::open(std::slice::from_ref(&part), &run)?;
            let absent = || Files::of_text(Path::new("-"), Vec::new());
            parts.database = Some(database.map_or_else(absent, |database| database.files.clone()));
            let format = request::format_of(&self.request).filter(|_| self.is_reprint);
            jobs::merge(parts, format.as_deref(), None, &run)?;
        }
        Ok(result.metadata().map_err(Error::io("read", &result))?.len())
    }
}

/// Sets the bytes that the run may write from now on.
fn allow(run: &Run, bytes: usize) {
    run.supervision.quota.iter().for_each(|quota| quota.store(bytes.try_into().unwrap_or(i64::MAX), Relaxed));
}

pub fn without_panic<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    std::panic::catch_unwind(std::panic::AssertUnwindSafe(work))
        .unwrap_or_else(|_| Err(Error::Check("a bug in seqsweep; the server's log says where".into())))
}
