//! What jobs read.

use crate::bio::alphabet::SequenceType;
use crate::error::{Error, Result};
use crate::input::InputFile;
use crate::pipeline::ResidentDatabase;
use std::fmt;
use std::path::PathBuf;
use std::sync::Arc;

/// Sequences or patterns, in any form that the command line reads.
#[derive(Clone, Debug)]
pub struct Input(Place);

#[derive(Clone, Debug)]
enum Place {
    Files(Vec<PathBuf>),
    Memory(Arc<[u8]>),
    Resident(Database),
}

impl Input {
    /// A file.
    pub fn file(path: impl Into<PathBuf>) -> Self {
        Self::files([path])
    }

    /// Several files that act as one. Not for the sequences of [`Job::align`](crate::Job::align).
    pub fn files(paths: impl IntoIterator<Item = impl Into<PathBuf>>) -> Self {
        Self(Place::Files(paths.into_iter().map(Into::into).collect()))
    }

    /// What a file would hold.
    pub fn text(content: impl Into<Vec<u8>>) -> Self {
        Self(Place::Memory(content.into().into()))
    }

    /// `key` is the flag that it stands for.
    pub(super) fn list(&self, key: &str) -> Result<Vec<InputFile>> {
        match &self.0 {
            Place::Files(paths) if paths.is_empty() => Err(Error::Usage(format!("`{key}` has no file"))),
            Place::Files(paths) => Ok(paths.iter().cloned().map(InputFile::Path).collect()),
            Place::Memory(content) => {
                Ok(vec![InputFile::Text { name: format!("<{key}>").into(), content: content.clone() }])
            }
            Place::Resident(_) if key == "db" => Ok(Vec::new()),
            Place::Resident(_) => Err(Error::Usage(format!("`{key}` cannot be a resident database"))),
        }
    }

    pub(super) fn one(&self, key: &str) -> Result<Option<InputFile>> {
        let mut list = self.list(key)?;
        if list.len() > 1 { Err(Error::Usage(format!("`{key}` takes one value, not a list"))) } else { Ok(list.pop()) }
    }

    pub(super) fn resident(&self) -> Option<&Database> {
        if let Place::Resident(database) = &self.0 { Some(database) } else { None }
    }
}

impl From<&Database> for Input {
    fn from(database: &Database) -> Self {
        Self(Place::Resident(database.clone()))
    }
}

/// A database that [`Engine::load`](crate::Engine::load) has read once, for any number of jobs.
///
/// A clone is another handle to the same memory, which is freed when the last handle and the last job are gone.
#[derive(Clone)]
pub struct Database(pub(super) Arc<ResidentDatabase>);

impl Database {
    /// The number of its records that have residues.
    pub fn records(&self) -> u64 {
        self.0.totals.records
    }

    /// The number of its residues.
    pub fn residues(&self) -> u64 {
        self.0.totals.residues
    }

    /// What its sequences look like.
    pub fn sequence_type(&self) -> SequenceType {
        self.0.sequence_type
    }
}

impl fmt::Debug for Database {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Database").field("files", &self.0.names).finish_non_exhaustive()
    }
}
