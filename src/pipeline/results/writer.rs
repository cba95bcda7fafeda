//! A job's output, with all that makes a long run safe: checkpoints, signals, the closing summary and `--stats`.

use super::Task;
use super::resumable::{Resumable, spill_path};
use super::second_pass::Draft;
use super::shard;
use super::summary::{stats_as_json, summary, warn_of_flaws};
use crate::error::{Error, Result};
use crate::input::{Files, Recognition};
use crate::pipeline::destination::{Destination, replaced_file};
use crate::pipeline::overwriting::refuse_overwriting;
use crate::pipeline::run::{Run, RunOptions};
use crate::pipeline::stored::{Appended, Checkpoint, Extent, PartHead, decode, encode};
use serde::Serialize;
use serde::de::DeserializeOwned;
use std::fmt::Display;
use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::Path;
use std::sync::atomic::Ordering::Relaxed;

/// Every job writes to one of these. Without `--checkpoint`, the calls that serve it cost nothing.
///
/// ```text
/// let task = Task::new("locate").setting("--mismatches", mismatches).input("the database", &database);
/// let mut results = Results::open(task, run)?;              // before any long work
/// let resumed: Option<Position> = results.resumed()?;         // or the job's own struct, with its counts so far
/// if resumed.is_none() { sink.deliver(header, &mut results)?; }
/// Scan { job, database, from: resumed.unwrap_or_default(), run }.reduce(&mut reducer)?;
///     // in Reducer::take:       sink.deliver(rows, &mut results)?;
///     // in Reducer::end_batch:  results.reached(&batch.end)?;
/// run.stats.count("matches", matches);
/// results.publish(format_args!("{matches} matches"))
/// ```
///
/// On a signal `run.stop` is raised and the job returns [`Error::Stopped`]. Dropping its results then saves the last
/// state reached. Whatever was written after that state is cut off again by the run that resumes.
pub struct Results<'a> {
    run: &'a Run,
    task: Task,
    /// `None` once published.
    output: Option<Output>,
    spill: Option<Appended>,
    stats: Option<Destination>,
    /// For a shard, all that its part holds so far.
    part: Option<Extent>,
    is_on_terminal: bool,
}

enum Output {
    Plain(Destination),
    /// A temporary file for a second pass to read, and where that writes.
    Drafted(BufWriter<File>, Destination),
    Resumable(Box<Resumable>),
}

fn check_outputs(task: &Task, run: &Run) -> Result<()> {
    let RunOptions { out, stats, checkpoint, .. } = &run.options;
    if checkpoint.as_deref().map(replaced_file).transpose()?.is_some_and(|file| file.is_none()) {
        return Err(Error::Usage("--checkpoint must name a file, not a device or a pipe".into()));
    }
    // A run that is watched belongs to a program, whose standard output it leaves alone.
    let out = out.as_deref().or(run.supervision.watch.is_none().then_some(Path::new("-")));
    let common = [("-o", out), ("--stats", stats.as_deref()), ("--checkpoint", checkpoint.as_deref())];
    let outputs = common.into_iter().chain(task.outputs.iter().map(|(flag, path)| (*flag, Some(&**path))));
    let outputs: Vec<_> = outputs.filter_map(|(flag, path)| Some((flag.into(), path?.into()))).collect();
    refuse_overwriting(&task.files_read(run), &outputs)
}

impl<'a> Results<'a> {
    /// Opens every file that the run writes, so that a bad path or a foreign checkpoint is refused at the start.
    pub fn open(mut task: Task, run: &'a Run) -> Result<Self> {
        let (out, shard) = (run.options.out.as_deref(), run.options.shard);
        check_outputs(&task, run)?;
        task.second_pass.take_if(|_| shard.is_some());
        let head = shard.map(|shard| shard::head(&task, shard)).transpose()?;
        // A server keeps its own account of what is done.
        if run.supervision.watch.is_none() && shard::is_done(&task, run)? {
            return Err(Error::AlreadyDone);
        }
        let has_other_outputs = run.options.stats.is_some() || !task.outputs.is_empty();
        let destination = || Ok(Destination::open(out)?.outliving_reader(has_other_outputs));
        let stats = run.options.stats.as_deref().map(|path| Destination::open(Some(path))).transpose()?;
        let output = match &run.options.checkpoint {
            None if task.second_pass.is_some() => {
                Output::Drafted(BufWriter::new(tempfile::tempfile().map_err(Error::scratch)?), destination()?)
            }
            None => Output::Plain(destination()?),
            Some(path) => {
                let fingerprint = |recognition| task.fingerprint_for_checkpoint(shard, recognition);
                let fingerprints = [fingerprint(Recognition::Current)?, fingerprint(Recognition::Version1)?];
                if task.writes_as_it_goes && out.map(replaced_file).transpose()?.flatten().is_none() {
                    let job = task.job;
                    return Err(Error::Usage(format!("{job} writes as it goes, so --checkpoint needs -o FILE")));
                }
                Output::Resumable(Box::new(Resumable::open(path, out, fingerprints, destination)?))
            }
        };
        let is_on_terminal = matches!(&output, Output::Plain(destination) if destination.is_terminal());
        let mut results = Self { run, task, output: Some(output), spill: None, stats, part: None, is_on_terminal };
        head.map_or(Ok(()), |head| results.begin_part(&head)).map_err(Error::writing)?;
        Ok(results)
    }

    fn resumable(&mut self) -> Option<&mut Resumable> {
        match &mut self.output {
            Some(Output::Resumable(resumable)) => Some(resumable),
            _ => None,
        }
    }

    fn begin_part(&mut self, head: &PartHead) -> io::Result<()> {
        self.task
            .shared_out
            .iter()
            .filter(|_| head.shard.count > 1)
            .for_each(|(_, files)| files.restrict_to(head.shard));
        let written = self.resumable().map(|resumable| resumable.output.extent()).unwrap_or_default();
        self.part = Some(written);
        if written.len == 0 { self.write_all(&head.opening()) } else { Ok(()) }
    }

    /// With `--shard`, the job writes frames for its `merge` to read, in place of text.
    pub fn is_part(&self) -> bool {
        self.part.is_some()
    }

    /// The files of which this run has a share. Its checkpoints hold their stretches before the job's state.
    fn share(&self) -> Option<Files> {
        self.part.and(self.task.shared_out.as_ref()).map(|(_, files)| files.clone())
    }

    /// The state that an earlier run saved. Its `Display` tells the user from where this run goes on.
    ///
    /// A state's fields are a stored format: after a release they change only with the checkpoint's version.
    pub fn resumed<State: DeserializeOwned + Display>(&mut self) -> Result<Option<State>> {
        let (run, share) = (self.run, self.share());
        let Some(Resumable { checkpoint, state, .. }) = self.resumable() else { return Ok(None) };
        if state.is_empty() {
            if checkpoint.path.exists() {
                let path = checkpoint.path.display();
                run.progress
                    .note(format_args!("starting anew, since {path} holds no results that this version would give"));
            }
            return Ok(None);
        }
        let state: Option<State> = match share {
            None => decode(state),
            Some(files) => decode(state).map(|(stretches, state)| {
                *files.stretches() = stretches;
                state
            }),
        };
        let state = state.ok_or_else(|| checkpoint.damaged())?;
        run.progress.note(format_args!("resuming from {} at {state}", checkpoint.path.display()));
        run.stats.set_resumed();
        Ok(Some(state))
    }

    /// For a resumed state that does not fit the job, although its checksum is right.
    pub fn damaged(&self) -> Error {
        Checkpoint::of(self.run).damaged()
    }

    /// The job can go on from `state`, after what has been written so far. Saves a checkpoint if one is due.
    ///
    /// This encodes the state each time. A job whose state is large uses [`Self::settle`] and [`Self::save`] instead.
    pub fn reached(&mut self, state: &impl Serialize) -> Result<()> {
        self.settle();
        self.set_state(state);
        if self.is_due() { self.save_state() } else { Ok(()) }
    }

    /// What has been written and spilled so far belongs to the state that the next [`Self::save`] gives.
    /// A job that calls this must also call `save` itself when it is stopped.
    pub fn settle(&mut self) {
        let spill = self.spill.as_ref().map(Appended::extent);
        if let Some(resumable) = self.resumable() {
            resumable.head.output = resumable.output.extent();
            resumable.head.spill = spill.unwrap_or(resumable.head.spill);
            // The state in hand no longer fits, so it must not be saved.
            resumable.is_saved = true;
        }
    }

    pub fn is_due(&self) -> bool {
        let every = self.run.options.checkpoint_every.0;
        matches!(&self.output, Some(Output::Resumable(resumable)) if resumable.saved_at.elapsed() >= every)
    }

    pub fn save(&mut self, state: &impl Serialize) -> Result<()> {
        self.set_state(state);
        self.save_state()
    }

    fn set_state(&mut self, state: &impl Serialize) {
        let share = self.share();
        if let Some(resumable) = self.resumable() {
            let stretches = share.map(|files| files.stretches().clone());
            resumable.state = stretches.map_or_else(|| encode(state), |stretches| encode(&(stretches, state)));
            resumable.is_saved = false;
        }
    }

    fn save_state(&mut self) -> Result<()> {
        let Some(Output::Resumable(resumable)) = &mut self.output else { return Ok(()) };
        self.task.check_unchanged()?;
        self.run.stats.time("checkpoint", || resumable.save(self.spill.as_mut()))
    }

    /// A file for what does not fit in memory. After a resume it holds what it held when the state was settled.
    pub fn with_spill<T>(&mut self, work: impl FnOnce(&mut Appended) -> io::Result<T>) -> Result<T> {
        let spill = match (self.spill.take(), self.resumable()) {
            (Some(spill), _) => spill,
            (None, Some(resumable)) => resumable.open_spill()?,
            (None, None) => Appended::new(tempfile::tempfile().map_err(Error::scratch)?, Extent::default()),
        };
        work(self.spill.insert(spill)).map_err(|cause| match &self.run.options.checkpoint {
            Some(checkpoint) => Error::io("write", &spill_path(checkpoint))(cause),
            None => Error::scratch(cause),
        })
    }

    /// Like [`Self::reached`], for a state that needs nothing of the spill file, which is emptied.
    pub fn reached_without_spill(&mut self, state: &impl Serialize) -> Result<()> {
        let had_spill = self.spill.take().is_some();
        let Some(resumable) = self.resumable() else { return Ok(()) };
        resumable.head.spill = Extent::default();
        self.reached(state)?;
        // The checkpoint on disk must stop needing the file before it is written again.
        if had_spill { self.save_state() } else { Ok(()) }
    }

    /// Ends a successful run. `outcome` is the job's part of the summary, such as "12 matches".
    pub fn publish(mut self, outcome: impl Display) -> Result<()> {
        self.task.check_unchanged()?;
        self.run.progress.end();
        warn_of_flaws(&self.task, self.run);
        if let Some(written) = self.part {
            self.write_all(&shard::closing(&self.task, self.run, written)?).map_err(Error::writing)?;
        }
        // A full disk must show before any old file is replaced.
        if let (Some(stats), Some(path)) = (&mut self.stats, &self.run.options.stats) {
            let text = format!("{:#}\n", stats_as_json(self.task.job, self.run));
            stats.write_all(text.as_bytes()).and_then(|()| stats.flush()).map_err(Error::io("write", path))?;
        }
        let run = self.run;
        let convert = self.task.second_pass.take().map(|second_pass| {
            move |draft, destination: &mut Destination| {
                run.stats.time("second_pass", || second_pass(&Draft(draft), &mut Rationed(destination, run), run))
            }
        });
        match self.output.take() {
            Some(Output::Drafted(draft, mut destination)) => {
                let draft = draft.into_inner().map_err(|cause| Error::scratch(cause.into_error()))?;
                convert.expect("a draft has its second pass")(draft, &mut destination)?;
                destination.publish()?;
            }
            Some(Output::Plain(destination)) => destination.publish()?,
            Some(Output::Resumable(mut resumable)) => {
                resumable.publish(!self.run.supervision.skips_final_sync, convert)?
            }
            None => {}
        }
        self.stats.take().map_or(Ok(()), Destination::publish)?;
        self.run.progress.note(summary(outcome, self.run));
        Ok(())
    }

    fn writer(&mut self) -> &mut dyn Write {
        match self.output.as_mut().expect("publishing consumes the results") {
            Output::Plain(destination) => destination,
            Output::Drafted(draft, _) => draft,
            Output::Resumable(resumable) => &mut resumable.output,
        }
    }
}

fn take_quota(run: &Run, bytes: &[u8]) -> io::Result<()> {
    let (quota, len) = (run.supervision.quota.as_deref(), bytes.len() as i64);
    if quota.is_some_and(|quota| quota.fetch_sub(len, Relaxed) < len) {
        Err(io::ErrorKind::FileTooLarge.into())
    } else {
        Ok(())
    }
}

/// The output of a second pass, which counts against the run's quota too.
struct Rationed<'a>(&'a mut Destination, &'a Run);

impl Write for Rationed<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        take_quota(self.1, bytes).and_then(|()| self.0.write(bytes))
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.flush()
    }
}

impl Write for Results<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        take_quota(self.run, bytes)?;
        if self.is_on_terminal && !self.is_part() {
            // The bar would run into the rows.
            self.run.progress.end();
            return self.writer().write(bytes).and_then(|len| self.flush().map(|()| len));
        }
        self.writer().write(bytes).inspect(|&len| self.part.iter_mut().for_each(|part| part.extend(&bytes[..len])))
    }

    fn flush(&mut self) -> io::Result<()> {
        self.writer().flush()
    }
}

impl Drop for Results<'_> {
    fn drop(&mut self) {
        let run = self.run;
        let Some(resumable) = self.resumable().filter(|_| run.stop.check().is_err()) else { return };
        let (path, is_needed) = (resumable.checkpoint.path.clone(), !resumable.is_saved);
        run.progress.end();
        match if is_needed { self.save_state() } else { Ok(()) } {
            Ok(()) => run.progress.note(format_args!("stopped; the same command resumes from {}", path.display())),
            Err(error) => run.progress.warn(error),
        }
    }
}
