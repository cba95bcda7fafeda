//! The named databases: loading them into the memory there is, and loading them anew.

use super::log::log;
use super::options::ServeOptions;
use crate::bio::alphabet::SequenceType;
use crate::error::{Error, Result};
use crate::input::{Files, InputFile, Stamp};
use crate::options::{Size, TaxonOptions};
use crate::pipeline::{Engine, Residency, ResidentDatabase, Run, RunOptions, Supervision, Watch};
use crate::stop::Stop;
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::json;
use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::Instant;

/// A job holds on to the one it began with, so a reload cannot disturb it.
pub struct Loaded {
    name: String,
    stamp: Vec<Stamp>,
    pub resident: ResidentDatabase,
}

#[derive(Serialize, JsonSchema)]
pub struct DatabaseList {
    pub databases: Vec<Description>,
    /// Whether jobs can filter by taxon, and print the names of taxa
    has_taxonomy: bool,
    /// The bytes of the largest request
    max_body: usize,
}

#[derive(Serialize, JsonSchema)]
#[schemars(rename = "Database")]
pub struct Description {
    pub name: String,
    #[serde(rename = "type")]
    sequence_type: SequenceType,
    records: u64,
    residues: u64,
    resident: Place,
    pub host_bytes: usize,
    pub gpu_bytes: usize,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Place {
    Gpu,
    Host,
    Disk,
}

impl Loaded {
    fn describe(&self) -> Description {
        let ResidentDatabase { sequence_type, totals, size, .. } = self.resident;
        let resident = match size {
            Residency { gpu: 1.., .. } => Place::Gpu,
            Residency { host: 1.., .. } => Place::Host,
            _ => Place::Disk,
        };
        let (name, records, residues) = (self.name.clone(), totals.records, totals.residues);
        Description { name, sequence_type, records, residues, resident, host_bytes: size.host, gpu_bytes: size.gpu }
    }
}

pub struct Databases {
    paths: BTreeMap<String, PathBuf>,
    loaded: Mutex<BTreeMap<String, Arc<Loaded>>>,
    engine: Arc<Engine>,
    /// For all of them together.
    budget: Residency,
    /// Takes the copies of their text.
    folder: PathBuf,
    has_taxonomy: AtomicBool,
    max_body: usize,
}

impl Databases {
    /// The engine is open.
    pub fn new(options: &ServeOptions, engine: Arc<Engine>) -> Self {
        let usual = ResidentDatabase::usual_budget(&engine);
        let or = |given: Option<Size>, usual| given.map_or(usual, |size| size.0);
        Self {
            paths: options.db.iter().map(|database| (database.name.clone(), database.path.clone())).collect(),
            loaded: Mutex::default(),
            budget: Residency { host: or(options.resident_host, usual.host), gpu: or(options.resident_gpu, usual.gpu) },
            folder: options.state_dir.0.clone(),
            has_taxonomy: AtomicBool::new(false),
            max_body: options.max_body.0,
            engine,
        }
    }

    fn loaded(&self) -> MutexGuard<'_, BTreeMap<String, Arc<Loaded>>> {
        self.loaded.lock().expect("no panic under this lock")
    }

    pub fn names(&self) -> Vec<&str> {
        self.paths.keys().map(String::as_str).collect()
    }

    pub fn list(&self) -> DatabaseList {
        let databases = self.loaded().values().map(|database| database.describe()).collect();
        DatabaseList { databases, has_taxonomy: self.has_taxonomy.load(Relaxed), max_body: self.max_body }
    }

    pub fn path_of(&self, name: &str) -> Result<&Path> {
        self.paths.get(name).map(PathBuf::as_path).ok_or_else(|| {
            Error::Usage(format!("the server has no database named {name:.100}; it has {}", self.names().join(", ")))
        })
    }

    /// Only once all are loaded.
    pub fn get(&self, name: &str) -> Result<Arc<Loaded>> {
        self.path_of(name).map(|_| self.loaded()[name].clone())
    }

    /// In residues, or roughly so while it is being loaded.
    pub fn size_of(&self, name: &str) -> u64 {
        let known = self.loaded().get(name).map(|database| database.resident.totals.residues);
        known.or_else(|| Files::open(&[self.path_of(name).ok()?.into()]).ok()?.bytes()).unwrap_or(0)
    }

    pub fn are_loaded(&self) -> bool {
        self.loaded().len() == self.paths.len()
    }

    pub fn load_all(&self) -> Result<()> {
        // It stays in memory for the jobs.
        match TaxonOptions::default().read_taxonomy("the server", true) {
            Ok(_) => self.has_taxonomy.store(true, Relaxed),
            // None was named.
            Err(Error::Usage(_)) => {}
            Err(error) => log("taxonomy_failed", json!({"error": error.to_string()})),
        }
        self.paths.iter().try_for_each(|(name, path)| self.load(name, path))
    }

    /// A changed file is loaded when it has stayed the same between two calls, and is not tried twice.
    pub fn reload_changed(&self, forced: bool, seen: &mut HashMap<String, (Vec<Stamp>, u64)>) {
        for (name, path) in &self.paths {
            let mut has_settled = false;
            if let Ok(now) = stamp(path) {
                let looks = seen.get(name).filter(|(before, _)| *before == now).map_or(0, |(_, looks)| looks + 1);
                seen.insert(name.clone(), (now.clone(), looks));
                has_settled = looks == 1 && self.loaded()[name].stamp != now;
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
        let (stamp, run) = (stamp(path)?, silent_run(&self.engine, Stop::default())?);
        let file = [InputFile::Path(path.into())];
        let mut resident = ResidentDatabase::load(&file, self.budget_for(name), &self.folder, &run)?;
        resident.names = vec![name.into()];
        let database = Loaded { name: name.into(), stamp, resident };
        let (mut line, flaws) = (json!(database.describe()), &database.resident.flaws);
        line["seconds"] = started.elapsed().as_secs_f64().into();
        (line["empty_records"], line["dropped_characters"]) = (flaws.empty_records.into(), flaws.dropped_bytes.into());
        // Freeing the old one takes a while, so it happens after the lock is given up.
        let old = self.loaded().insert(name.into(), Arc::new(database));
        drop(old);
        log("loaded", line);
        Ok(())
    }

    /// What the other databases leave of the host's memory and of each GPU's.
    fn budget_for(&self, name: &str) -> Residency {
        self.loaded().values().filter(|other| other.name != name).fold(self.budget, |left, other| {
            let taken = other.resident.size;
            Residency { host: left.host.saturating_sub(taken.host), gpu: left.gpu.saturating_sub(taken.gpu) }
        })
    }
}

/// For work that is no one job's. Its messages go nowhere.
pub fn silent_run(engine: &Arc<Engine>, stop: Stop) -> Result<Run> {
    let supervision = Supervision { stop, watch: Some(Arc::new(Watch::new())), ..Supervision::default() };
    Run::new(engine.clone(), RunOptions::default(), supervision)
}

/// Of each of its files, since a BLAST database has many.
fn stamp(path: &Path) -> Result<Vec<Stamp>> {
    let not_a_file = || Error::Input(format!("{} is not a file, which a server's database must be", path.display()));
    match path.metadata() {
        Ok(found) if found.is_file() && !Files::is_blast_database(path) => Ok(vec![found.into()]),
        _ => Files::open(&[path.into()])?.stamps().ok_or_else(not_a_file),
    }
}
