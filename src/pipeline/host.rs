//! What a server lends to a run: its hardware, its database and the client's texts. Such a run opens no input by path.

use super::{Backend, Packed, Run, Settings, Watch};
use crate::error::{Error, Result};
use crate::input::{Files, read_text, text_of};
use crate::stop::Stop;
use std::collections::HashMap;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicI64, Ordering::Relaxed};
use std::sync::{Arc, Condvar, Mutex};
use std::time::Duration;

/// A long job goes on for a step after this, so that a steady flow of quick ones cannot starve it.
const LONGEST_PAUSE: Duration = Duration::from_secs(2);

#[derive(Clone)]
pub struct Host {
    pub settings: Settings,
    pub backend: Backend,
    pub stop: Stop,
    pub watch: Arc<Watch>,
    /// By the names that the job's flags give them.
    pub texts: Arc<HashMap<PathBuf, Vec<u8>>>,
    pub database: Option<Files>,
    pub packed: Option<Arc<Packed>>,
    /// Set for a long job.
    pub yields_to: Option<Arc<Precedence>>,
    /// Bytes that the results may still take. Below zero, the job has failed for that reason.
    pub room: Arc<AtomicI64>,
}

impl Host {
    pub(super) fn is_in_the_way(&self) -> bool {
        self.yields_to.as_ref().is_some_and(|quick| *quick.running.lock().expect("no panic under this lock") > 0)
    }

    pub fn give_way(&self) {
        if let Some(Precedence { running, ended }) = self.yields_to.as_deref() {
            let running = running.lock().expect("no panic under this lock");
            drop(ended.wait_timeout_while(running, LONGEST_PAUSE, |running| *running > 0 && self.stop.check().is_ok()));
        }
    }

    pub(super) fn charge(&self, bytes: usize) -> io::Result<()> {
        let fits = self.room.fetch_sub(bytes as i64, Relaxed) >= bytes as i64;
        if fits { Ok(()) } else { Err(io::ErrorKind::FileTooLarge.into()) }
    }
}

/// Counts the quick jobs under way.
#[derive(Default)]
pub struct Precedence {
    running: Mutex<usize>,
    ended: Condvar,
}

impl Precedence {
    /// Long jobs pause while `work` runs, which must not panic.
    pub fn during<T>(&self, work: impl FnOnce() -> T) -> T {
        *self.running.lock().expect("no panic under this lock") += 1;
        let value = work();
        *self.running.lock().expect("no panic under this lock") -= 1;
        self.ended.notify_all();
        value
    }
}

impl Run {
    pub fn open(&self, paths: &[PathBuf]) -> Result<Files> {
        match paths.iter().map(|name| self.text(name)).collect::<Result<Option<_>>>()? {
            Some(texts) => Ok(Files::of_texts(paths, texts)),
            None => Files::open(paths),
        }
    }

    pub fn open_database(&self, paths: &[PathBuf]) -> Result<Files> {
        let Some(host) = &self.host else { return self.open(paths) };
        host.database.clone().ok_or_else(|| Error::Usage("no database was named".into()))
    }

    pub fn read_text(&self, path: &Path, most: usize) -> Result<Vec<u8>> {
        let Some(text) = self.text(path)? else { return read_text(path, most) };
        text_of(Box::new(io::Cursor::new(text)), path, most)
    }

    /// `None` for a name that is to be opened as a path.
    fn text(&self, name: &Path) -> Result<Option<Vec<u8>>> {
        match self.host.as_ref().map_or(&self.texts, |host| &host.texts).get(name) {
            None if self.host.is_some() => Err(Error::Usage(format!("{} was not sent", name.display()))),
            text => Ok(text.cloned()),
        }
    }
}
