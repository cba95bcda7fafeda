//! Keeps two runs from using one checkpoint or one unfinished output.

use crate::error::{Error, Result};
use crate::pipeline::destination::beside;
use std::fs::{self, File, TryLockError};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

/// A file beside the checkpoint, which is itself replaced at every save.
pub struct CheckpointLock {
    path: PathBuf,
    _file: File,
}

/// Some cluster file systems have no locks, and a run must work there too.
pub fn lock(file: &File, name: &Path) -> Result<()> {
    match file.try_lock() {
        Err(TryLockError::WouldBlock) => {
            Err(Error::Input(format!("another run is writing {}; wait for it to end", name.display())))
        }
        _ => Ok(()),
    }
}

impl CheckpointLock {
    pub fn take(checkpoint: &Path) -> Result<Self> {
        let path = beside(checkpoint, ".seqsweep-lock");
        loop {
            let file = File::options().append(true).create(true).open(&path).map_err(Error::io("write", checkpoint))?;
            lock(&file, checkpoint)?;
            // The run that held it may have removed it meanwhile.
            let locked = file.metadata().map_err(Error::io("write", checkpoint))?;
            if path.metadata().is_ok_and(|named| named.ino() == locked.ino()) {
                return Ok(Self { path, _file: file });
            }
        }
    }
}

impl Drop for CheckpointLock {
    fn drop(&mut self) {
        let _ = fs::remove_file(&self.path);
    }
}
