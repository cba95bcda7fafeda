//! Job files. The command line wins over a job's table, and that over the keys above the first table.

use super::files;
use crate::error::{Error, Result};
use crate::jobs::{JOBS, JobKind};
use crate::options::{Entry, Key, Keys, Kind, Settings, TomlFile, words_of};
use crate::pipeline::Protected;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use toml::Value;

/// The key that says which job a table describes.
const COMMAND: &str = "command";
/// The key that makes the queries and the database change places.
const SWAP: &str = "swap";

pub struct JobFile {
    pub path: PathBuf,
    /// In the file's order. A file without tables has one job, with no name.
    jobs: Vec<Job>,
}

pub struct Job {
    pub name: Option<String>,
    pub kind: &'static JobKind,
    settings: Settings,
    swaps: bool,
}

impl Job {
    /// Its settings, where `flags` do not overrule them.
    pub fn under(&self, flags: Settings) -> Settings {
        let mut settings = flags.or(&self.settings);
        if self.swaps {
            let values = [("db", settings.remove("query")), ("query", settings.remove("db"))];
            let types = [("db-type", settings.remove("query-type")), ("query-type", settings.remove("db-type"))];
            for (key, value) in values.into_iter().chain(types) {
                value.into_iter().for_each(|value| settings.insert(key, value));
            }
        }
        settings
    }
}

impl JobFile {
    /// Checks every key and value. `assumed` is for jobs that name no command.
    pub fn read(path: &Path, assumed: Option<&'static JobKind>, keys_of: fn(&JobKind) -> Keys) -> Result<Self> {
        let file = TomlFile::read(path, "jobs")?;
        let mut tables: Vec<_> =
            file.tables.iter().map(|table| (Some(table.name.clone()), &table.entries[..])).collect();
        if tables.is_empty() {
            tables.push((None, &[]));
        }
        let keys_of_all = |jobs: &mut dyn Iterator<Item = &JobKind>| -> Keys {
            jobs.flat_map(|job| keys_of(job).iter().cloned().collect::<Vec<_>>()).collect()
        };
        let mut jobs = Vec::new();
        for (name, entries) in tables {
            let Some(kind) = command(&file, entries)?.or(assumed) else {
                // It may only be misspelt.
                let all = keys_of_all(&mut JOBS.iter());
                [&file.top[..], entries].into_iter().try_for_each(|some| file.require_known(some, &all, &[COMMAND]))?;
                let (job, names) = (describe(path, name.as_deref()), JobKind::names());
                return Err(Error::Usage(format!("{job} needs the key `{COMMAND}`, with one of {names}")));
            };
            let keys = keys_of(kind);
            let can_swap = name.is_some() && keys.find("query").is_some();
            file.require_known(entries, &keys, if can_swap { &[COMMAND, SWAP] } else { &[COMMAND] })?;
            // A shared value that the job replaces may be one for another kind of job.
            let shared = keys.clone().only(|key| entries.iter().all(|entry| entry.key != key.name));
            let settings = file.settings(entries, &keys)?.or(&file.settings(&file.top, &shared)?);
            jobs.push(Job { name, kind, settings, swaps: swaps(&file, entries)? });
        }
        let used = &mut JOBS.iter().filter(|kind| jobs.iter().any(|job| job.kind.name == kind.name));
        file.require_known(&file.top, &keys_of_all(used), &[COMMAND])?;
        Ok(Self { path: path.into(), jobs })
    }

    /// The file itself, and what any of its jobs reads.
    pub fn inputs(&self) -> Vec<Protected> {
        let of_job = |job: &Job| {
            let role =
                format!("an input of {} (delete it first if that is meant)", describe(&self.path, job.name.as_deref()));
            files::inputs(&job.settings).into_iter().map(move |(_, path)| (role.clone(), path))
        };
        [self.itself()].into_iter().chain(self.jobs.iter().flat_map(of_job)).collect()
    }

    pub fn itself(&self) -> Protected {
        ("the job file".into(), self.path.clone())
    }

    /// The jobs with these names, or all if none is given.
    pub fn choose(&self, wanted: &[String]) -> Result<Vec<&Job>> {
        let find = |name: &String| {
            self.jobs.iter().find(|job| job.name.as_ref() == Some(name)).ok_or_else(|| {
                let names: Vec<_> = self.jobs.iter().filter_map(|job| job.name.as_deref()).collect();
                let known = if names.is_empty() { "none".into() } else { names.join(", ") };
                Error::Usage(format!("{} has no job named {name}; it has {known}", self.path.display()))
            })
        };
        if wanted.is_empty() { Ok(self.jobs.iter().collect()) } else { wanted.iter().map(find).collect() }
    }

    /// The job that `--config` means.
    pub fn only_job(&self, kind: &JobKind, wanted: Option<&String>) -> Result<&Job> {
        let mut chosen = self.choose(wanted.map_or(&[], std::slice::from_ref))?;
        chosen.retain(|job| job.kind.name == kind.name);
        let (path, command) = (self.path.display(), kind.name);
        Err(Error::Usage(match (&chosen[..], wanted) {
            ([job], _) => return Ok(job),
            ([], None) => format!("{path} holds no {command} job; use `seqsweep run`"),
            ([], Some(name)) => format!("{name} in {path} is not a {command} job; use `seqsweep run`"),
            _ => format!("{path} holds several {command} jobs; pick one with --job, or run all with `seqsweep run`"),
        }))
    }
}

fn command(file: &TomlFile, entries: &[Entry]) -> Result<Option<&'static JobKind>> {
    let Some(entry) = entries.iter().chain(&file.top).find(|entry| entry.key == COMMAND) else { return Ok(None) };
    let wrong = || file.fault(entry, format_args!("`{COMMAND}` must be one of {}", JobKind::names()));
    JOBS.iter().find(|job| entry.values == [job.name]).ok_or_else(wrong).map(Some)
}

fn swaps(file: &TomlFile, entries: &[Entry]) -> Result<bool> {
    match entries.iter().find(|entry| entry.key == SWAP) {
        Some(entry) if entry.values == ["true"] => Ok(true),
        Some(entry) if entry.values != ["false"] => {
            Err(file.fault(entry, format_args!("`{SWAP}` takes true or false")))
        }
        _ => Ok(false),
    }
}

pub fn describe(path: &Path, job: Option<&str>) -> String {
    job.map_or_else(|| path.display().to_string(), |name| format!("job {name} of {}", path.display()))
}

/// The settings in force, as a job file that does the same from any folder.
pub fn as_toml(job: &JobKind, name: Option<&str>, settings: &Settings) -> String {
    let mut lines = Vec::from_iter(name.map(|name| format!("[jobs.{}]", Value::from(name))));
    lines.push(format!("{COMMAND} = {}", Value::from(job.name)));
    for key in settings.keys.iter() {
        let words = settings.value(&key.name).or(key.default.as_ref()).and_then(words_of).unwrap_or_default();
        let values: Vec<_> = words.iter().map(|word| literal(key, word)).collect();
        lines.push(match &values[..] {
            [] => format!("# {}: {}", key.name, key.help()),
            [single] if !key.is_list => format!("{} = {single}", key.name),
            _ => format!("{} = [{}]", key.name, values.join(", ")),
        });
    }
    lines.join("\n") + "\n"
}

fn literal(key: &Key, text: &OsStr) -> String {
    if text != "-" && key.is_file() && (key.kind != Kind::Matrix || Path::new(text).is_file()) {
        let path = std::path::absolute(text).unwrap_or_else(|_| text.into());
        return Value::from(&*path.to_string_lossy()).to_string();
    }
    let text = text.to_string_lossy();
    let is_bare = match text.parse::<Value>() {
        Ok(Value::Integer(number)) => number.to_string() == text,
        Ok(Value::Float(_) | Value::Boolean(_)) => !text.contains('_'),
        _ => false,
    };
    if is_bare { text.into() } else { Value::from(&*text).to_string() }
}
