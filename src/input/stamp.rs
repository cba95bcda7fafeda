//! Tells whether a file has changed.

use std::fs::Metadata;
use std::os::unix::fs::MetadataExt;

/// What changes when a file is written to or replaced.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Stamp {
    pub len: u64,
    /// Seconds and nanoseconds.
    pub modified: (i64, i64),
    inode: u64,
}

impl From<Metadata> for Stamp {
    fn from(found: Metadata) -> Self {
        Self { len: found.len(), modified: (found.mtime(), found.mtime_nsec()), inode: found.ino() }
    }
}
