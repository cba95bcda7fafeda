//! The named databases: loading them into the memory there is, and loading them anew.

use super::{Server, log};
use crate::bio::alphabet::SequenceType;
use crate::error::{Error, Result};
use crate::input::Files;
use crate::pipeline::{Backend, Packed, Run, Totals};
use crate::stop::Stop;
use serde_json::{Value, json};
use std::collections::{BTreeMap, HashMap};
use std::fs::File;
use std::io;
use std::os::fd::{AsRawFd, FromRawFd};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::{Instant, SystemTime};

/// What changes when a file is written to or replaced.
type Stamp = (u64, u64, SystemTime);

/// A job holds on to the one it began with, so a reload cannot disturb it.
pub struct Database {
    name: String,
    path: PathBuf,
    stamp: Stamp,
    sequence_type: SequenceType,
    totals: Totals,
    /// The server's own copy of the text, in a file without a name.
    copy: Option<File>,
    pub packed: Option<Arc<Packed>>,
    pub host_bytes: usize,
    pub gpu_bytes: usize,
}

impl Database {
    /// Results call them by the database's name.
    pub fn files(&self) -> Result<Files> {
        let path = self.copy.as_ref().map_or_else(|| self.path.clone(), path_to);
        Ok(Files::open(&[path])?.named(Path::new(&self.name)).guessed_as(self.sequence_type))
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    pub fn describe(&self) -> Value {
        json!({
            "name": self.name,
            "type": if self.sequence_type == SequenceType::Dna { "dna" } else { "protein" },
            "records": self.totals.records,
            "residues": self.totals.residues,
            "resident": if self.gpu_bytes > 0 { "gpu" } else if self.host_bytes > 0 { "host" } else { "disk" },
            "host_bytes": self.host_bytes,
            "gpu_bytes": self.gpu_bytes,
        })
    }
}

#[derive(Default)]
pub struct Databases(Mutex<BTreeMap<String, Arc<Database>>>);

impl Databases {
    fn loaded(&self) -> MutexGuard<'_, BTreeMap<String, Arc<Database>>> {
        self.0.lock().expect("no panic under this lock")
    }

    pub fn all(&self) -> Vec<Arc<Database>> {
        self.loaded().values().cloned().collect()
    }
}

impl Server {
    pub(super) fn path_of(&self, name: &str) -> Result<&Path> {
        self.config.databases.get(name).map(PathBuf::as_path).ok_or_else(|| {
            let names = Vec::from_iter(self.config.databases.keys().map(String::as_str)).join(", ");
            Error::Usage(format!("the server has no database named {name:.100}; it has {names}"))
        })
    }

    /// Only once all are loaded.
    pub(super) fn database(&self, name: &str) -> Result<Arc<Database>> {
        self.path_of(name).map(|_| self.databases.loaded()[name].clone())
    }

    /// In residues, or roughly so while it is being loaded.
    pub(super) fn size_of(&self, name: &str) -> u64 {
        let known = self.databases.loaded().get(name).map(|database| database.totals.residues);
        known.or_else(|| Some(self.path_of(name).ok()?.metadata().ok()?.len())).unwrap_or(0)
    }

    pub(super) fn are_databases_loaded(&self) -> bool {
        self.databases.loaded().len() == self.config.databases.len()
    }

    pub(super) fn load_all(&self) -> Result<()> {
        self.config.databases.iter().try_for_each(|(name, path)| self.load(name, path))
    }

    /// A changed file is loaded when it has stayed the same between two calls, and is not tried twice.
    pub(super) fn reload_changed(&self, forced: bool, seen: &mut HashMap<String, (Stamp, u64)>) {
        for (name, path) in &self.config.databases {
            let mut has_settled = false;
            if let Ok(now) = stamp(path) {
                let looks = seen.get(name).filter(|(before, _)| *before == now).map_or(0, |(_, looks)| looks + 1);
                seen.insert(name.clone(), (now, looks));
                has_settled = looks == 1 && self.databases.loaded()[name].stamp != now;
            }
            if (forced || has_settled)
                && let Err(error) = self.load(name, path)
            {
                log("reload_failed", json!({"db": name, "error": error.to_string()}));
            }
        }
    }

    fn load(&self, name: &str, path: &Path) -> Result<()> {
        let started = Instant::now();
        let (stamp, run) = (stamp(path)?, Run::hosted(self.host(Stop::default(), None))?);
        let (host_room, gpu_room) = self.room_for(name);
        let original = Files::open(&[path.into()])?;
        let sequence_type = original.guess_type()?;
        // Proteins are scanned from their batches, so their text can stay on disk. Long DNA is cut anew for each job.
        let in_memory = sequence_type == SequenceType::Dna;
        let copy = if in_memory { file_in_memory() } else { tempfile::tempfile_in(&self.config.state_dir) };
        let mut copy = copy.map_err(Error::io("copy", path))?;
        let size = match original.most_residues().is_some_and(|bytes| bytes > host_room as u64) {
            true => None,
            false => original.copy_text(&mut copy, host_room, run.settings.threads, &run.stop)?,
        };
        // Checkpoints know a database by its size, its ends and this time.
        copy.set_modified(stamp.2).map_err(Error::io("copy", path))?;
        let copy = size.map(|_| copy);
        let text_bytes = size.filter(|_| in_memory).unwrap_or(0);
        let files = copy.as_ref().map_or_else(|| Ok(original.clone()), |copy| Files::open(&[path_to(copy)]))?;
        let room = if copy.is_some() { host_room - text_bytes } else { 0 };
        let (totals, packed) = run.pack(&files, room, gpu_room).map_err(|error| match error {
            Error::Input(message) => {
                Error::Input(message.replace(&*files.paths()[0].to_string_lossy(), &path.to_string_lossy()))
            }
            other => other,
        })?;
        // Left to the system, this would be written half a minute later, and hold up the syncs of the job store.
        copy.iter().try_for_each(File::sync_data).map_err(Error::io("copy", path))?;
        let database = Database {
            name: name.into(),
            path: path.into(),
            stamp,
            sequence_type,
            totals,
            copy,
            host_bytes: text_bytes + packed.as_ref().map_or(0, |packed| packed.host_bytes),
            gpu_bytes: packed.as_ref().map_or(0, |packed| packed.gpu_bytes),
            packed: packed.map(Arc::new),
        };
        let (mut line, flaws) = (database.describe(), files.flaws().unwrap_or_default());
        line["seconds"] = started.elapsed().as_secs_f64().into();
        (line["empty_records"], line["dropped_characters"]) = (flaws.empty_records.into(), flaws.dropped_bytes.into());
        // Freeing the old one takes a while, so it happens after the lock is given up.
        let old = self.databases.loaded().insert(name.into(), Arc::new(database));
        drop(old);
        log("loaded", line);
        Ok(())
    }

    /// What the other databases leave of the host's memory and of each GPU's.
    fn room_for(&self, name: &str) -> (usize, usize) {
        // SAFETY: `sysconf` touches no memory.
        let memory = unsafe { libc::sysconf(libc::_SC_PHYS_PAGES) * libc::sysconf(libc::_SC_PAGESIZE) } as usize;
        let cards = match &self.backend {
            Backend::Gpu(gpus) => gpus.iter().map(|gpu| gpu.memory).chain(self.config.settings.gpu_memory).min(),
            Backend::Cpu(_) => None,
        };
        let host = self.config.resident_host.unwrap_or(memory / 2);
        let gpu = self.config.resident_gpu.unwrap_or(cards.unwrap_or(0) / 2);
        (self.databases.all().iter().filter(|other| other.name != name)).fold((host, gpu), |(host, gpu), other| {
            (host.saturating_sub(other.host_bytes), gpu.saturating_sub(other.gpu_bytes))
        })
    }
}

fn stamp(path: &Path) -> Result<Stamp> {
    let found = path.metadata().map_err(Error::io("open", path))?;
    if !found.is_file() {
        return Err(Error::Input(format!("{} is not a file, which a server's database must be", path.display())));
    }
    Ok((found.ino(), found.len(), found.modified().map_err(Error::io("open", path))?))
}

fn path_to(file: &File) -> PathBuf {
    format!("/proc/self/fd/{}", file.as_raw_fd()).into()
}

fn file_in_memory() -> io::Result<File> {
    // SAFETY: the name is a C string, and nothing else owns the new descriptor.
    unsafe {
        match libc::memfd_create(c"seqsweep".as_ptr(), libc::MFD_CLOEXEC) {
            -1 => Err(io::Error::last_os_error()),
            descriptor => Ok(File::from_raw_fd(descriptor)),
        }
    }
}
