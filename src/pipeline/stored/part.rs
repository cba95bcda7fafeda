//! The file that a shard writes.
//!
//! After its first line come frames: a [`Head`], the job's own, a [`Tail`], and [`Notes`] unless the first release
//! wrote it. It ends with the tail's offset and a CRC-32 of all before.

use super::appended::Extent;
use super::fingerprint::Fingerprint;
use super::frames::{Kind, frame, read_frame, read_frame_bytes};
use crate::error::{Error, Result};
use crate::input::{EmptyRecord, Flaws, Shard, Stamp, Stretches};
use crate::pipeline::batch::Totals;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::ops::Range;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};

const KIND: Kind = Kind { name: "part", version: 1 };
const FOOTER: u64 = 12;

#[derive(Serialize, Deserialize)]
pub struct Head {
    pub job: String,
    pub fingerprint: Fingerprint,
    pub shard: Shard,
}

#[derive(Serialize, Deserialize)]
pub struct Tail {
    /// Of the shard's share, as are the next two.
    pub totals: Totals,
    pub stretches: Stretches,
    /// Empty ones included.
    pub records: u64,
    /// For each input its role, whether it was shared out, and what it is warned of.
    pub flaws: Vec<(String, bool, Flaws)>,
}

/// Stored as JSON, so that fields can be added.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Notes {
    /// For each input's role, a checksum that survives copying better than the one in the head.
    pub identities: BTreeMap<String, u32>,
    /// The files that the shard read, which the merge must not overwrite.
    #[serde(with = "super::frames::paths")]
    pub inputs: Vec<PathBuf>,
    /// By role.
    pub first_empty: BTreeMap<String, EmptyRecord>,
}

impl Head {
    pub fn opening(&self) -> Vec<u8> {
        [KIND.first_line().into_bytes(), frame(self)].concat()
    }
}

impl Tail {
    /// What follows the bytes written so far.
    pub fn closing(&self, notes: &Notes, mut written: Extent) -> Vec<u8> {
        let mut bytes = [frame(self), frame(&serde_json::json!(notes).to_string())].concat();
        bytes.extend(written.len.to_le_bytes());
        written.extend(&bytes);
        bytes.extend(written.checksum.to_le_bytes());
        bytes
    }
}

pub struct Part {
    pub head: Head,
    pub tail: Tail,
    pub notes: Notes,
    /// For each stretch, the number of its first record in the shard and in the whole database.
    pub numbering: Vec<(u64, u64)>,
    frames: BufReader<Window>,
}

/// Opens the file anew for each read, since there can be more parts than a process may have open.
#[derive(Clone)]
struct Window {
    path: PathBuf,
    stamp: Stamp,
    unread: Range<u64>,
}

impl Read for Window {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        let (file, len) = (File::open(&self.path)?, out.len().min((self.unread.end - self.unread.start) as usize));
        if Stamp::from(file.metadata()?) != self.stamp {
            return Err(io::Error::other("it changed while it was being read"));
        }
        file.read_exact_at(&mut out[..len], self.unread.start)?;
        self.unread.start += len as u64;
        Ok(len)
    }
}

impl Part {
    /// Reads all of it once, so that damage is found before anything is printed.
    pub fn open(path: &Path, buffer: usize) -> Result<Self> {
        let found = path.metadata().map_err(Error::io("open", path))?;
        let window = |unread| Window { path: path.into(), stamp: found.clone().into(), unread };
        let (len, mut start, mut footer) = (found.len(), Vec::new(), [0; FOOTER as usize]);
        window(0..len.min(64)).read_to_end(&mut start).map_err(Error::io("read", path))?;
        let body = KIND.body(&start).map_err(|rest| Error::Input(format!("{} {rest}", path.display())))?;
        let mut read = || {
            let (head_at, footer_at) = ((start.len() - body.len()) as u64, len.saturating_sub(FOOTER));
            window(footer_at..len).read_exact(&mut footer)?;
            let (tail_at, checksum) = footer.split_first_chunk().expect("the footer has both");
            let tail_at = u64::from_le_bytes(*tail_at);
            if Extent::of(window(0..len - 4))?.checksum.to_le_bytes() != checksum
                || !(head_at..footer_at).contains(&tail_at)
            {
                return Err(io::ErrorKind::InvalidData.into());
            }
            let mut frames = BufReader::with_capacity(buffer, window(head_at..tail_at));
            let mut end = window(tail_at..footer_at);
            let (head, tail): (Head, Tail) = (read_frame(&mut frames)?, read_frame(&mut end)?);
            let notes = if end.unread.is_empty() { "{}".into() } else { read_frame::<String>(&mut end)? };
            let notes = serde_json::from_str(&notes)?;
            let counts = tail.stretches.values().copied().chain([tail.records, 1 << 46]);
            if !head.shard.is_sound() || !counts.is_sorted() || tail.totals.residues.max(tail.totals.records) > 1 << 46
            {
                return Err(io::ErrorKind::InvalidData.into());
            }
            Ok(Self { head, tail, notes, numbering: Vec::new(), frames })
        };
        read().map_err(|cause| explain(path, cause))
    }

    pub fn path(&self) -> &Path {
        &self.frames.get_ref().path
    }

    pub fn damaged(&self) -> Error {
        explain(self.path(), io::ErrorKind::InvalidData.into())
    }

    /// The job's next frame.
    pub fn read<T: DeserializeOwned>(&mut self) -> Result<T> {
        read_frame(&mut self.frames).map_err(|cause| explain(self.path(), cause))
    }

    /// The job's next frame, not yet decoded, or `None` after the last.
    pub fn read_bytes(&mut self) -> Result<Option<Vec<u8>>> {
        let has_more = self.frames.fill_buf().map(|ahead| !ahead.is_empty());
        let bytes = has_more.and_then(|has_more| has_more.then(|| read_frame_bytes(&mut self.frames)).transpose());
        bytes.map_err(|cause| explain(self.path(), cause))
    }

    /// Turns the shard's number for a record into the whole database's.
    pub fn renumber(&self, record: u64) -> Result<u64> {
        let stretch = self.numbering.partition_point(|&(first, _)| first <= record).checked_sub(1);
        let (first, whole) =
            self.numbering[stretch.filter(|_| record < self.tail.records).ok_or_else(|| self.damaged())?];
        Ok(whole + (record - first))
    }
}

fn explain(path: &Path, cause: io::Error) -> Error {
    match cause.kind() {
        io::ErrorKind::InvalidData | io::ErrorKind::UnexpectedEof => {
            Error::Input(format!("the part {} is damaged or cut short; run its shard again", path.display()))
        }
        _ => Error::io("read", path)(cause),
    }
}
