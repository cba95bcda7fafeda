//! The checkpoint file: a first line, a [`Head`], the job's state, and a CRC-32 of all that.

use super::appended::Extent;
use super::fingerprint::Fingerprint;
use super::frames::{Kind, encode};
use crate::error::{Error, Result};
use crate::pipeline::destination::{beside, sync_folder};
use crate::pipeline::run::{Run, signals};
use serde::{Deserialize, Serialize};
use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};

const KIND: Kind = Kind { name: "checkpoint", version: 1 };

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Head {
    pub fingerprint: Fingerprint,
    /// The parts of the unfinished output and of the spill file that the state goes with.
    pub output: Extent,
    pub spill: Extent,
}

pub struct Checkpoint {
    pub path: PathBuf,
}

impl Checkpoint {
    pub fn of(run: &Run) -> Self {
        Self { path: run.options.checkpoint.as_deref().map(Into::into).unwrap_or_default() }
    }

    /// The head and the job's state, which is empty if the job had not got anywhere.
    /// `None` also for a checkpoint whose results follow rules that have changed since.
    /// `in_version_1` is the same fingerprint as the first release made it.
    pub fn load(&self, wanted: &Fingerprint, in_version_1: &Fingerprint) -> Result<Option<(Head, Vec<u8>)>> {
        let mut file = match File::open(&self.path) {
            Err(cause) if cause.kind() == io::ErrorKind::NotFound => return Ok(None),
            other => other.map_err(Error::io("read", &self.path))?,
        };
        // The first line comes first, since a slip of the hand may have named a huge file.
        let mut bytes = Vec::new();
        Read::by_ref(&mut file).take(64).read_to_end(&mut bytes).map_err(Error::io("read", &self.path))?;
        KIND.body(&bytes).map_err(|rest| self.refusal(&rest))?;
        file.read_to_end(&mut bytes).map_err(Error::io("read", &self.path))?;
        let (head, state) = parse(&bytes).ok_or_else(|| self.damaged())?;
        match head.fingerprint.difference(wanted).filter(|_| head.fingerprint != *in_version_1) {
            Some(_) if [wanted, in_version_1].iter().any(|new| head.fingerprint.is_outdated_form_of(new)) => Ok(None),
            Some(names) => Err(self.refusal(&format!("is from a run that differs in {names}"))),
            None => Ok(Some((Head { fingerprint: wanted.clone(), ..head }, state.to_vec()))),
        }
    }

    pub fn damaged(&self) -> Error {
        self.refusal("is damaged")
    }

    pub fn refusal(&self, rest: &str) -> Error {
        let path = self.path.display();
        Error::Input(format!("the checkpoint {path} {rest}; to start afresh, delete it or name another"))
    }

    fn draft(&self) -> PathBuf {
        beside(&self.path, ".seqsweep-new")
    }

    /// So that a bad folder shows now, and not at the first save.
    pub fn check_writable(&self) -> Result<()> {
        File::create(self.draft()).and_then(|_| fs::remove_file(self.draft())).map_err(Error::io("write", &self.path))
    }

    /// Whatever fails, the file is the old one or the new one.
    pub fn save(&self, head: &Head, state: &[u8], mode: u32) -> Result<()> {
        let (_finish_first, draft) = (signals::postpone_exit(), self.draft());
        let saved = write(&draft, head, state, mode).and_then(|()| fs::rename(&draft, &self.path));
        saved.inspect_err(|_| _ = fs::remove_file(&draft)).map_err(Error::io("write the checkpoint", &self.path))?;
        sync_folder(&self.path);
        Ok(())
    }
}

fn write(path: &Path, head: &Head, state: &[u8], mode: u32) -> io::Result<()> {
    let mut file = File::options().write(true).create(true).truncate(true).mode(mode).open(path)?;
    let mut extent = Extent::default();
    for part in [KIND.first_line().as_bytes(), &encode(head), state] {
        extent.extend(part);
        file.write_all(part)?;
    }
    file.write_all(&extent.checksum.to_le_bytes())?;
    file.sync_all()
}

fn parse(bytes: &[u8]) -> Option<(Head, &[u8])> {
    let (content, checksum) = bytes.split_last_chunk()?;
    let body = KIND.body(content).ok().filter(|_| crc32fast::hash(content).to_le_bytes() == *checksum)?;
    postcard::take_from_bytes(body).ok()
}
