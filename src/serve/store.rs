//! Jobs and results, in one SQLite file. Whatever a call here has written survives a crash.

use super::lock::FolderLock;
use super::log::to_json;
use super::request::Request;
use super::status::Status;
use crate::error::{Error, Result};
use rusqlite::{Connection, OpenFlags, OptionalExtension, Row, params};
use std::fs::{self, DirBuilder, File, Permissions};
use std::io::{self, Read, Write};
use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt, PermissionsExt};
use std::path::Path;
use std::sync::{Mutex, MutexGuard, PoisonError};

/// Each leads from one version to the next.
const MIGRATIONS: [&str; 2] = [
    "CREATE TABLE jobs (
        id TEXT PRIMARY KEY,
        status TEXT NOT NULL,  -- JSON, as the API gives it
        finished REAL,         -- seconds since 1970
        faults INTEGER NOT NULL DEFAULT 0
    );
    CREATE INDEX jobs_by_finish ON jobs (finished);
    CREATE TABLE requests (job TEXT PRIMARY KEY REFERENCES jobs ON DELETE CASCADE, json TEXT NOT NULL);
    CREATE TABLE results (
        job TEXT NOT NULL REFERENCES jobs ON DELETE CASCADE,
        chunk INTEGER NOT NULL,
        bytes BLOB NOT NULL,
        PRIMARY KEY (job, chunk)
    );",
    // `origin` is the job whose hits this one prints: mostly itself, and NULL if only their text was kept.
    "ALTER TABLE jobs DROP COLUMN faults;
    ALTER TABLE jobs ADD COLUMN origin TEXT;
    UPDATE jobs SET origin = id WHERE finished IS NULL;
    CREATE TABLE parts (
        job TEXT NOT NULL REFERENCES jobs ON DELETE CASCADE,
        chunk INTEGER NOT NULL,
        bytes BLOB NOT NULL,
        PRIMARY KEY (job, chunk)
    );",
];
const SETTINGS: &str = "PRAGMA auto_vacuum = FULL; PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL;
    PRAGMA foreign_keys = ON;";
/// Files go in and out in chunks, so that a large one holds up nobody and never lies in memory whole.
const CHUNK: usize = 4 << 20;
const RESULTS: &str = "results";
const PARTS: &str = "parts";

impl From<rusqlite::Error> for Error {
    fn from(cause: rusqlite::Error) -> Self {
        Self::Io { action: "cannot use the job store".into(), source: io::Error::other(cause) }
    }
}

pub struct Store {
    connection: Mutex<Connection>,
    pub lock: FolderLock,
}

/// Makes a folder for the account alone, whoever could read it before.
pub fn private_folder(path: &Path) -> Result<()> {
    DirBuilder::new().recursive(true).mode(0o700).create(path).map_err(Error::io("create", path))?;
    // Some file systems have no permissions.
    let _ = fs::set_permissions(path, Permissions::from_mode(0o700));
    Ok(())
}

impl Store {
    pub fn open(folder: &Path) -> Result<Self> {
        DirBuilder::new().recursive(true).mode(0o700).create(folder).map_err(Error::io("create", folder))?;
        let (lock, path) = (FolderLock::take(folder)?, folder.join("jobs.sqlite"));
        // SQLite gives the files that it makes the permissions of this one.
        File::options().append(true).create(true).mode(0o600).open(&path).map_err(Error::io("write", &path))?;
        for name in ["jobs.sqlite", "jobs.sqlite-wal", "jobs.sqlite-shm"] {
            let _ = fs::set_permissions(folder.join(name), Permissions::from_mode(0o600));
        }
        let locking = if lock.has_file_locks { "unix" } else { "unix-none" };
        let connection = Connection::open_with_flags_and_vfs(&path, OpenFlags::default(), locking)?;
        // This keeps the index of the write-ahead log in the process. A shared one is unsafe on a network file system.
        connection.execute_batch("PRAGMA locking_mode = EXCLUSIVE")?;
        let version: u32 = connection.query_row("PRAGMA user_version", [], |row| row.get(0))?;
        if version as usize > MIGRATIONS.len() {
            return Err(Error::Input(format!("{} is of version {version}, from a newer seqsweep", path.display())));
        }
        connection.execute_batch(SETTINGS)?;
        for (next, steps) in (1..).zip(MIGRATIONS).skip(version as usize) {
            connection.execute_batch(&format!("BEGIN; {steps} PRAGMA user_version = {next}; COMMIT;"))?;
        }
        Ok(Self { connection: Mutex::new(connection), lock })
    }

    fn connection(&self) -> MutexGuard<'_, Connection> {
        self.connection.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn add(&self, status: &Status, request: &Request, origin: &str) -> Result<()> {
        let (request, mut connection) = (to_json(request), self.connection());
        let transaction = connection.transaction()?;
        let sql = "INSERT INTO jobs (id, status, origin) VALUES (?, ?, ?)";
        transaction.execute(sql, params![status.id, to_json(status), origin])?;
        transaction.execute("INSERT INTO requests VALUES (?, ?)", params![status.id, request])?;
        Ok(transaction.commit()?)
    }

    pub fn status(&self, id: &str) -> Result<Option<Status>> {
        Ok(self.connection().query_row("SELECT status FROM jobs WHERE id = ?", [id], from_json).optional()?)
    }

    pub fn request(&self, id: &str) -> Result<Option<Request>> {
        Ok(self.connection().query_row("SELECT json FROM requests WHERE job = ?", [id], from_json).optional()?)
    }

    /// The job whose hits this one prints. `None` for one that version 1 began, of which only the text is kept.
    pub fn origin(&self, id: &str) -> Result<Option<String>> {
        let sql = "SELECT origin FROM jobs WHERE id = ?";
        Ok(self.connection().query_row(sql, [id], |row| row.get(0)).optional()?.flatten())
    }

    pub fn forget_origin(&self, id: &str) -> Result<()> {
        Ok(self.connection().execute("UPDATE jobs SET origin = NULL WHERE id = ?", [id]).map(drop)?)
    }

    /// Oldest first.
    pub fn unfinished(&self) -> Result<Vec<Status>> {
        let connection = self.connection();
        let mut query = connection.prepare("SELECT status FROM jobs WHERE finished IS NULL ORDER BY rowid")?;
        Ok(query.query_map([], from_json)?.collect::<Result<_, _>>()?)
    }

    /// A job ends once: gives whether this was its end.
    pub fn finish(&self, status: &Status) -> Result<bool> {
        finish(&self.connection(), status)
    }

    /// As [`Self::finish`]. A small job takes one transaction, and so one sync.
    pub fn finish_with(&self, status: &Status, result: &Path, part: Option<&Path>) -> Result<bool> {
        let mut waiting = Vec::new();
        let commit = |waiting: &mut Vec<(&str, u32, Vec<u8>)>, is_last: bool| -> Result<bool> {
            let mut connection = self.connection();
            let transaction = connection.transaction()?;
            for (table, chunk, bytes) in waiting.drain(..) {
                if chunk == 0 {
                    // A crash may have left some.
                    transaction.execute(&format!("DELETE FROM {table} WHERE job = ?"), [&status.id])?;
                }
                transaction
                    .execute(&format!("INSERT INTO {table} VALUES (?, ?, ?)"), params![status.id, chunk, bytes])?;
            }
            let ended = is_last && finish(&transaction, status)?;
            Ok(transaction.commit().map(|()| ended)?)
        };
        for (table, path) in part.map(|part| (PARTS, part)).into_iter().chain([(RESULTS, result)]) {
            let file = File::open(path).map_err(Error::io("read", path))?;
            for chunk in 0.. {
                let mut bytes = Vec::new();
                let len = (&file).take(CHUNK as u64).read_to_end(&mut bytes).map_err(Error::io("read", path))?;
                waiting.push((table, chunk, bytes));
                if len < CHUNK {
                    break;
                }
                commit(&mut waiting, false)?;
            }
        }
        commit(&mut waiting, true)
    }

    fn chunk(&self, table: &str, id: &str, chunk: u32) -> Result<Option<Vec<u8>>> {
        let sql = format!("SELECT bytes FROM {table} WHERE job = ? AND chunk = ?");
        Ok(self.connection().query_row(&sql, params![id, chunk], |row| row.get(0)).optional()?)
    }

    /// The next `most` bytes of a result from `offset` on, or fewer. None at its end.
    pub fn read_result(&self, id: &str, offset: u64, most: u32) -> Result<Option<Vec<u8>>> {
        let (chunk, within) = ((offset / CHUNK as u64) as u32, (offset % CHUNK as u64) as u32);
        let sql = "SELECT substr(bytes, ?, ?) FROM results WHERE job = ? AND chunk = ? AND length(bytes) > ?";
        let values = params![within + 1, most, id, chunk, within];
        Ok(self.connection().query_row(sql, values, |row| row.get(0)).optional()?)
    }

    /// Gives whether the job is still there.
    pub fn copy_part(&self, id: &str, path: &Path) -> Result<bool> {
        let mut file = File::create(path).map_err(Error::io("write", path))?;
        for chunk in 0.. {
            let Some(bytes) = self.chunk(PARTS, id, chunk)? else { break };
            file.write_all(&bytes).map_err(Error::io("write", path))?;
            if bytes.len() < CHUNK {
                return Ok(true);
            }
        }
        Ok(false)
    }

    pub fn expire(&self, finished_before: f64) -> Result<()> {
        Ok(self.connection().execute("DELETE FROM jobs WHERE finished < ?", [finished_before]).map(drop)?)
    }
}

fn finish(connection: &Connection, status: &Status) -> Result<bool> {
    let sql = "UPDATE jobs SET status = ?, finished = ? WHERE id = ? AND finished IS NULL";
    Ok(connection.execute(sql, params![to_json(status), status.finished, status.id])? == 1)
}

fn from_json<T: serde::de::DeserializeOwned>(row: &Row) -> rusqlite::Result<T> {
    serde_json::from_str(&row.get::<_, String>(0)?)
        .map_err(|cause| rusqlite::Error::FromSqlConversionFailure(0, rusqlite::types::Type::Text, cause.into()))
}
