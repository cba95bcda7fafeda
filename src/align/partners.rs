//! The records of B for `--pairs zip`, handed to the workers in the order of their batches.

use super::plan::admit;
use crate::error::{Error, Result};
use crate::input::{Files, Sequence};
use crate::output::Record;
use crate::pipeline::{Position, counted};
use crate::stop::Stop;
use std::sync::{Condvar, Mutex};
use std::time::Duration;

/// Residues of B that one round takes, besides its last record.
const ROUND_RESIDUES: usize = 64 << 20;

pub struct Partners {
    files: Files,
    /// Of B's first record, as a guess at the others'.
    pub first_len: usize,
    reader: Mutex<Reader>,
    turn: Condvar,
}

struct Reader {
    sequences: Box<dyn Iterator<Item = Result<Sequence>> + Send>,
    ahead: Option<Sequence>,
    /// Records of B with residues that have been read.
    read: u64,
    /// Records of A with residues that have been served.
    served: u64,
}

impl Partners {
    pub fn new(files: &Files, from: Position, stop: &Stop) -> Result<Self> {
        let mut reader =
            Reader { sequences: Box::new(files.sequences(stop)?), ahead: None, read: 0, served: from.totals.records };
        reader.ahead = reader.sequences.next().transpose()?;
        reader.read = reader.ahead.is_some().into();
        let first_len = reader.ahead.as_ref().map_or(0, |first| first.residues.len());
        Ok(Self { files: files.clone(), first_len, reader: Mutex::new(reader), turn: Condvar::new() })
    }

    /// The partners of the first few `queries`, once the `before` earlier ones have theirs.
    /// A query has none if its record of B is empty, or if B has ended.
    pub fn take(&self, before: u64, queries: &[Record], stop: &Stop) -> Result<Vec<Option<Sequence>>> {
        let mut reader = self.reader.lock().expect("no panic under this lock");
        while reader.served != before {
            stop.check()?;
            reader = self.turn.wait_timeout(reader, Duration::from_millis(50)).expect("no panic under this lock").0;
        }
        let (mut partners, mut residues) = (Vec::new(), 0);
        while let Some(query) = queries.get(partners.len()).filter(|_| residues < ROUND_RESIDUES) {
            let partner = reader.seek(query.index)?.map(|partner| admit(partner, &self.files)).transpose()?;
            residues += partner.as_ref().map_or(0, |partner| partner.residues.len());
            partners.push(partner);
        }
        reader.served += partners.len() as u64;
        self.turn.notify_all();
        Ok(partners)
    }

    /// A has been read to its end, and had so many records with residues.
    pub fn require_as_many_as(self, a: &Files, with_residues: u64) -> Result<()> {
        let mut reader = self.reader.into_inner().expect("no panic under this lock");
        reader.seek(u64::MAX)?;
        let count = |files: &Files, filled: u64| filled + files.flaws().map_or(0, |flaws| flaws.empty_records);
        let (in_a, in_b) = (count(a, with_residues), count(&self.files, reader.read));
        if in_a == in_b {
            return Ok(());
        }
        let [a, b] = [(a, in_a), (&self.files, in_b)]
            .map(|(files, count)| format!("{} has {}", files.paths()[0].display(), counted(count, "record")));
        Err(Error::Input(format!("--pairs zip needs files of equal length, but {a} and {b}")))
    }
}

impl Reader {
    fn seek(&mut self, index: u64) -> Result<Option<Sequence>> {
        while self.ahead.as_ref().is_none_or(|sequence| sequence.index < index) {
            self.ahead = self.sequences.next().transpose()?;
            if self.ahead.is_none() {
                break;
            }
            self.read += 1;
        }
        Ok(self.ahead.take_if(|sequence| sequence.index == index))
    }
}
