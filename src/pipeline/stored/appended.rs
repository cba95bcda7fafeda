//! A file that only grows, so that a checkpoint can stand for its content by a length and a checksum.

use super::lock::lock;
use crate::error::{Error, Result};
use std::fs::File;
use std::io::{self, BufWriter, Read, Write};
use std::os::unix::fs::OpenOptionsExt;
use std::path::Path;

/// Keeps the wait for the disk short when a signal asks for a checkpoint.
const MOST_UNSYNCED: u64 = 64 << 20;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub struct Extent {
    pub len: u64,
    pub checksum: u32,
}

impl Extent {
    pub fn extend(&mut self, bytes: &[u8]) {
        let mut hasher = crc32fast::Hasher::new_with_initial(self.checksum);
        hasher.update(bytes);
        *self = Self { len: self.len + bytes.len() as u64, checksum: hasher.finalize() };
    }

    /// Of all that `reader` gives.
    pub fn of(mut reader: impl Read) -> io::Result<Self> {
        let (mut extent, mut buffer) = (Self::default(), vec![0; 1 << 18]);
        while let len @ 1.. = reader.read(&mut buffer)? {
            extent.extend(&buffer[..len]);
        }
        Ok(extent)
    }

    pub fn is_start_of(self, path: &Path) -> bool {
        self.len == 0 || File::open(path).and_then(|file| Self::of(file.take(self.len))).is_ok_and(|got| got == self)
    }
}

pub struct Appended {
    writer: BufWriter<File>,
    extent: Extent,
    /// The length at which to wait for the disk. Never, for a temporary file.
    sync_at: u64,
}

impl Appended {
    pub fn new(file: File, extent: Extent) -> Self {
        Self { writer: BufWriter::with_capacity(1 << 18, file), extent, sync_at: u64::MAX }
    }

    /// Opens or creates the file for this process alone, and drops what follows `extent`.
    pub fn reopen(path: &Path, extent: Extent, mode: u32) -> Result<Self> {
        let file = File::options().read(true).append(true).create(true).mode(mode).open(path);
        let file = file.map_err(Error::io("write", path))?;
        lock(&file, path)?;
        file.set_len(extent.len).map_err(Error::io("write", path))?;
        Ok(Self { sync_at: extent.len + MOST_UNSYNCED, ..Self::new(file, extent) })
    }

    pub fn extent(&self) -> Extent {
        self.extent
    }

    /// For reading at given offsets only, since it shares the writer's position.
    pub fn reader(&mut self) -> io::Result<File> {
        self.writer.flush()?;
        self.writer.get_ref().try_clone()
    }

    pub fn sync(&mut self) -> io::Result<()> {
        self.writer.flush()?;
        self.writer.get_ref().sync_data()
    }
}

impl Write for Appended {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if self.extent.len >= self.sync_at {
            self.sync_at = self.extent.len + MOST_UNSYNCED;
            self.sync()?;
        }
        self.writer.write(bytes).inspect(|&len| self.extent.extend(&bytes[..len]))
    }

    fn flush(&mut self) -> io::Result<()> {
        self.writer.flush()
    }
}
