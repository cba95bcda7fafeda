//! Jobs and results, in one SQLite file. Whatever a call here has written survives a crash.

use super::now;
use super::refusal::Refusal;
use super::request::Request;
use crate::error::{Error, Result};
use rusqlite::{Connection, OptionalExtension, Row, params};
use serde::{Deserialize, Serialize};
use std::fs::{DirBuilder, File};
use std::io::{self, Read};
use std::os::unix::fs::DirBuilderExt;
use std::path::Path;
use std::sync::{Mutex, MutexGuard, PoisonError};

const VERSION: i64 = 1;
const SCHEMA: &str = "
    BEGIN;
    CREATE TABLE jobs (
        id TEXT PRIMARY KEY,
        status TEXT NOT NULL,              -- JSON, as the API gives it
        finished REAL,                     -- seconds since 1970
        faults INTEGER NOT NULL DEFAULT 0  -- times that a GPU was lost under it
    );
    CREATE INDEX jobs_by_finish ON jobs (finished);
    CREATE TABLE requests (job TEXT PRIMARY KEY REFERENCES jobs ON DELETE CASCADE, json TEXT NOT NULL);
    CREATE TABLE results (
        job TEXT NOT NULL REFERENCES jobs ON DELETE CASCADE,
        chunk INTEGER NOT NULL,
        bytes BLOB NOT NULL,
        PRIMARY KEY (job, chunk)
    );
    PRAGMA user_version = 1;
    COMMIT;";
/// Results go in and out in chunks, so that a large one holds up nobody and never lies in memory whole.
const CHUNK: u64 = 4 << 20;

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum State {
    Queued,
    /// Never stored: after a crash the job is queued again.
    Running,
    Done,
    Failed,
    Cancelled,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Status {
    pub id: String,
    pub command: String,
    pub db: Option<String>,
    pub state: State,
    pub progress: f64,
    pub stage: String,
    pub created: f64,
    pub finished: Option<f64>,
    pub error: Option<Refusal>,
    /// What a local run would have said on standard error.
    pub messages: Vec<String>,
    pub result_bytes: Option<u64>,
}

impl Status {
    pub fn queued(id: String, command: String, db: Option<String>) -> Self {
        let (progress, stage, finished, error, messages, result_bytes) = Default::default();
        Self {
            id,
            command,
            db,
            state: State::Queued,
            progress,
            stage,
            created: now(),
            finished,
            error,
            messages,
            result_bytes,
        }
    }

    pub fn ended(&self, state: State) -> Self {
        Self { state, finished: Some(now()), ..self.clone() }
    }
}

impl From<rusqlite::Error> for Error {
    fn from(cause: rusqlite::Error) -> Self {
        Self::Io { action: "cannot use the job store".into(), source: io::Error::other(cause) }
    }
}

pub struct Store {
    connection: Mutex<Connection>,
    _lock: File,
}

impl Store {
    pub fn open(folder: &Path) -> Result<Self> {
        DirBuilder::new().recursive(true).mode(0o700).create(folder).map_err(Error::io("create", folder))?;
        let lock = File::create(folder.join("lock")).map_err(Error::io("write in", folder))?;
        if lock.try_lock().is_err() {
            return Err(Error::Input(format!(
                "another server is using {}; give each its own --state-dir",
                folder.display()
            )));
        }
        let path = folder.join("jobs.sqlite");
        let connection = Connection::open(&path)?;
        let version = connection.query_row("PRAGMA user_version", [], |row| row.get(0))?;
        if ![0, VERSION].contains(&version) {
            return Err(Error::Input(format!("{} is of version {version}, from a newer seqsweep", path.display())));
        }
        connection.execute_batch(
            "PRAGMA auto_vacuum = FULL; PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA foreign_keys = ON;",
        )?;
        if version == 0 {
            connection.execute_batch(SCHEMA)?;
        }
        Ok(Self { connection: Mutex::new(connection), _lock: lock })
    }

    fn connection(&self) -> MutexGuard<'_, Connection> {
        self.connection.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn add(&self, status: &Status, request: &Request) -> Result<()> {
        let (request, mut connection) = (to_json(request), self.connection());
        let transaction = connection.transaction()?;
        transaction.execute("INSERT INTO jobs (id, status) VALUES (?, ?)", params![status.id, to_json(status)])?;
        transaction.execute("INSERT INTO requests VALUES (?, ?)", params![status.id, request])?;
        Ok(transaction.commit()?)
    }

    pub fn status(&self, id: &str) -> Result<Option<Status>> {
        Ok(self.connection().query_row("SELECT status FROM jobs WHERE id = ?", [id], from_json).optional()?)
    }

    pub fn request(&self, id: &str) -> Result<Option<Request>> {
        Ok(self.connection().query_row("SELECT json FROM requests WHERE job = ?", [id], from_json).optional()?)
    }

    /// Oldest first.
    pub fn unfinished(&self) -> Result<Vec<Status>> {
        let connection = self.connection();
        let mut query = connection.prepare("SELECT status FROM jobs WHERE finished IS NULL ORDER BY rowid")?;
        Ok(query.query_map([], from_json)?.collect::<Result<_, _>>()?)
    }

    /// Gives the job's count so far.
    pub fn count_fault(&self, id: &str) -> Result<u32> {
        let sql = "UPDATE jobs SET faults = faults + 1 WHERE id = ? RETURNING faults";
        Ok(self.connection().query_row(sql, [id], |row| row.get(0))?)
    }

    /// A job ends once: gives whether this was its end.
    pub fn finish(&self, status: &Status) -> Result<bool> {
        finish(&self.connection(), status)
    }

    /// As [`Self::finish`]. Chunks that a crash leaves behind are replaced when the job runs again.
    pub fn finish_with(&self, status: &Status, result: &Path) -> Result<bool> {
        self.connection().execute("DELETE FROM results WHERE job = ?", [&status.id])?;
        let (file, mut chunk) = (File::open(result).map_err(Error::io("read", result))?, 0);
        loop {
            let mut bytes = Vec::new();
            (&file).take(CHUNK).read_to_end(&mut bytes).map_err(Error::io("read", result))?;
            let mut connection = self.connection();
            let transaction = connection.transaction()?;
            transaction.execute("INSERT INTO results VALUES (?, ?, ?)", params![status.id, chunk, bytes])?;
            let ended = (bytes.len() < CHUNK as usize).then(|| finish(&transaction, status)).transpose()?;
            transaction.commit()?;
            if let Some(ended) = ended {
                return Ok(ended);
            }
            chunk += 1;
        }
    }

    pub fn chunk(&self, id: &str, chunk: u32) -> Result<Option<Vec<u8>>> {
        let sql = "SELECT bytes FROM results WHERE job = ? AND chunk = ?";
        Ok(self.connection().query_row(sql, params![id, chunk], |row| row.get(0)).optional()?)
    }

    pub fn expire(&self, finished_before: f64) -> Result<()> {
        Ok(self.connection().execute("DELETE FROM jobs WHERE finished < ?", [finished_before]).map(drop)?)
    }
}

fn finish(connection: &Connection, status: &Status) -> Result<bool> {
    let sql = "UPDATE jobs SET status = ?, finished = ? WHERE id = ? AND finished IS NULL";
    Ok(connection.execute(sql, params![to_json(status), status.finished, status.id])? == 1)
}

pub fn to_json(value: &impl Serialize) -> String {
    serde_json::to_string(value).expect("all keys are strings")
}

fn from_json<T: serde::de::DeserializeOwned>(row: &Row) -> rusqlite::Result<T> {
    serde_json::from_str(&row.get::<_, String>(0)?)
        .map_err(|cause| rusqlite::Error::FromSqlConversionFailure(0, rusqlite::types::Type::Text, cause.into()))
}
