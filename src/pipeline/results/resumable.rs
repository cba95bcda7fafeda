//! The files of a run with `--checkpoint`: the checkpoint, the unfinished output, and the spill file.

use crate::error::{Error, Result};
use crate::pipeline::destination::{Destination, beside, mode_like, replace, replaced_file, sync_folder};
use crate::pipeline::run::signals;
use crate::pipeline::stored::{Appended, Checkpoint, CheckpointHead as Head, CheckpointLock, Fingerprint};
use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::time::Instant;

pub struct Resumable {
    pub checkpoint: Checkpoint,
    /// What the next save holds.
    pub head: Head,
    pub state: Vec<u8>,
    /// There is nothing newer to save.
    pub is_saved: bool,
    pub saved_at: Instant,
    pub output: Appended,
    output_path: PathBuf,
    /// `None` once the output has got there.
    target: Option<Target>,
    /// Of all these files, which hold results as the output does.
    mode: u32,
    _lock: CheckpointLock,
}

enum Target {
    File(PathBuf),
    /// Gets a copy of the output at the end.
    Stream(Destination),
}

impl Resumable {
    /// Changes no file unless the checkpoint is accepted. `stream` opens an output that is no file.
    pub fn open(
        path: &Path,
        out: Option<&Path>,
        [fingerprint, in_version_1]: [Fingerprint; 2],
        stream: impl FnOnce() -> Result<Destination>,
    ) -> Result<Self> {
        let (checkpoint, _lock) = (Checkpoint { path: path.into() }, CheckpointLock::take(path)?);
        let fresh = || Head { fingerprint: fingerprint.clone(), output: Default::default(), spill: Default::default() };
        let (head, state) = checkpoint.load(&fingerprint, &in_version_1)?.unwrap_or_else(|| (fresh(), Vec::new()));
        let (output_path, target) = match out.map(replaced_file).transpose()?.flatten() {
            Some(file) => (beside(&file, ".seqsweep-partial"), Target::File(file)),
            None => (beside(path, ".seqsweep-partial"), Target::Stream(stream()?)),
        };
        let lost = |path: &Path| checkpoint.refusal(&format!("needs {}, which is missing or damaged", path.display()));
        if !head.spill.is_start_of(&spill_path(path)) {
            return Err(lost(&spill_path(path)));
        }
        match &target {
            _ if head.output.is_start_of(&output_path) => {}
            // The earlier run was killed between publishing its output and removing its checkpoint.
            Target::File(file) if !output_path.exists() && head.output.is_start_of(file) => {
                fs::copy(file, &output_path).map_err(Error::io("write", &output_path))?;
            }
            _ => return Err(lost(&output_path)),
        }
        let mode = if let Target::File(file) = &target { mode_like(file) } else { 0o666 };
        let output = Appended::reopen(&output_path, head.output, mode)?;
        let (is_saved, saved_at) = (!state.is_empty(), Instant::now());
        let opened = Self {
            checkpoint,
            head,
            state,
            is_saved,
            saved_at,
            output,
            output_path,
            target: Some(target),
            mode,
            _lock,
        };
        opened.checkpoint.check_writable()?;
        signals::want_grace(true);
        Ok(opened)
    }

    pub fn open_spill(&self) -> Result<Appended> {
        Appended::reopen(&spill_path(&self.checkpoint.path), self.head.spill, self.mode)
    }

    /// A checkpoint must never be on disk before the bytes that it stands for.
    pub fn save(&mut self, spill: Option<&mut Appended>) -> Result<()> {
        if self.head.output.len > 0 {
            self.output.sync().map_err(Error::io("write", &self.output_path))?;
        }
        if let Some(spill) = spill {
            spill.sync().map_err(Error::io("write", &spill_path(&self.checkpoint.path)))?;
        }
        self.checkpoint.save(&self.head, &self.state, self.mode)?;
        (self.is_saved, self.saved_at) = (true, Instant::now());
        Ok(())
    }

    /// Without `lasts`, a power cut may lose the output. `convert` makes it of a draft.
    pub fn publish(
        &mut self,
        lasts: bool,
        convert: Option<impl FnOnce(File, &mut Destination) -> Result<()>>,
    ) -> Result<()> {
        if lasts { self.output.sync() } else { self.output.flush() }.map_err(Error::io("write", &self.output_path))?;
        let written = || File::open(&self.output_path).map_err(Error::io("read", &self.output_path));
        match (self.target.take(), convert) {
            (Some(Target::File(file)), Some(convert)) => {
                let mut destination = Destination::open(Some(&file))?;
                convert(written()?, &mut destination)?;
                destination.sync().and_then(|()| destination.publish())?;
                sync_folder(&file);
            }
            (Some(Target::File(file)), None) => {
                replace(&self.output_path, &file)?;
                if lasts {
                    sync_folder(&file);
                }
            }
            (Some(Target::Stream(mut stream)), convert) => {
                match convert {
                    Some(convert) => convert(written()?, &mut stream)?,
                    None => _ = std::io::copy(&mut written()?, &mut stream).map_err(Error::writing)?,
                }
                stream.publish()?;
            }
            (None, _) => {}
        }
        match fs::remove_file(&self.checkpoint.path) {
            Err(cause) if cause.kind() == std::io::ErrorKind::NotFound => Ok(()),
            other => other.map_err(Error::io("remove", &self.checkpoint.path)),
        }
    }
}

impl Drop for Resumable {
    /// The other files are of use only with a checkpoint.
    fn drop(&mut self) {
        if self.checkpoint.path.try_exists().is_ok_and(|exists| !exists) {
            let _ = fs::remove_file(&self.output_path);
            let _ = fs::remove_file(spill_path(&self.checkpoint.path));
        }
    }
}

pub fn spill_path(checkpoint: &Path) -> PathBuf {
    beside(checkpoint, ".seqsweep-spill")
}
