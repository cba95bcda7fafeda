//! The named databases: loading them into the memory there is, and loading them anew.

use super::{Server, log};
use crate::bio::alphabet::SequenceType;
use crate::error::{Error, Result};
use crate::input::{InputFile, Stamp};
use crate::pipeline::{Residency, ResidentDatabase};
use crate::stop::Stop;
use serde_json::{Value, json};
use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::Instant;

/// A job holds on to the one it began with, so a reload cannot disturb it.
pub struct Database {
    name: String,
    stamp: Stamp,
    pub resident: ResidentDatabase,
}

impl Database {
    pub fn name(&self) -> &str {
        &self.name
    }

    pub fn describe(&self) -> Value {
        let ResidentDatabase { sequence_type, totals, size, .. } = self.resident;
        json!({
            "name": self.name,
            "type": if sequence_type == SequenceType::Dna { "dna" } else { "protein" },
            "records": totals.records,
            "residues": totals.residues,
            "resident": if size.gpu > 0 { "gpu" } else if size.host > 0 { "host" } else { "disk" },
            "host_bytes": size.host,
            "gpu_bytes": size.gpu,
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
        self.paths.get(name).map(PathBuf::as_path).ok_or_else(|| {
            let names = Vec::from_iter(self.paths.keys().map(String::as_str)).join(", ");
            Error::Usage(format!("the server has no database named {name:.100}; it has {names}"))
        })
    }

    /// Only once all are loaded.
    pub(super) fn database(&self, name: &str) -> Result<Arc<Database>> {
        self.path_of(name).map(|_| self.databases.loaded()[name].clone())
    }

    /// In residues, or roughly so while it is being loaded.
    pub(super) fn size_of(&self, name: &str) -> u64 {
        let known = self.databases.loaded().get(name).map(|database| database.resident.totals.residues);
        known.or_else(|| Some(self.path_of(name).ok()?.metadata().ok()?.len())).unwrap_or(0)
    }

    pub(super) fn are_databases_loaded(&self) -> bool {
        self.databases.loaded().len() == self.paths.len()
    }

    pub(super) fn load_all(&self) -> Result<()> {
        self.paths.iter().try_for_each(|(name, path)| self.load(name, path))
    }

    /// A changed file is loaded when it has stayed the same between two calls, and is not tried twice.
    pub(super) fn reload_changed(&self, forced: bool, seen: &mut HashMap<String, (Stamp, u64)>) {
        for (name, path) in &self.paths {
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
        let (stamp, run) = (stamp(path)?, self.run_of_its_own(Stop::default())?);
        let file = [InputFile::Path(path.into())];
        let mut resident = ResidentDatabase::load(&file, self.budget_for(name), &self.options.state_dir, &run)?;
        resident.names = vec![name.into()];
        let database = Database { name: name.into(), stamp, resident };
        let (mut line, flaws) = (database.describe(), database.resident.flaws);
        line["seconds"] = started.elapsed().as_secs_f64().into();
        (line["empty_records"], line["dropped_characters"]) = (flaws.empty_records.into(), flaws.dropped_bytes.into());
        // Freeing the old one takes a while, so it happens after the lock is given up.
        let old = self.databases.loaded().insert(name.into(), Arc::new(database));
        drop(old);
        log("loaded", line);
        Ok(())
    }

    /// What the other databases leave of the host's memory and of each GPU's.
    fn budget_for(&self, name: &str) -> Residency {
        let usual = ResidentDatabase::usual_budget(&self.engine);
        let host = self.options.resident_host.map_or(usual.host, |size| size.0);
        let gpu = self.options.resident_gpu.map_or(usual.gpu, |size| size.0);
        (self.databases.all().iter().filter(|other| other.name != name)).fold(Residency { host, gpu }, |left, other| {
            let taken = other.resident.size;
            Residency { host: left.host.saturating_sub(taken.host), gpu: left.gpu.saturating_sub(taken.gpu) }
        })
    }
}

fn stamp(path: &Path) -> Result<Stamp> {
    let found = path.metadata().map_err(Error::io("open", path))?;
    if !found.is_file() {
        return Err(Error::Input(format!("{} is not a file, which a server's database must be", path.display())));
    }
    Ok(found.into())
}
