//! Hides the repeats of subjects from the correction for composition.

use crate::bio::alphabet::code;
use crate::bio::low_complexity::Seg;
use std::collections::HashMap;
use std::ops::Range;
use std::sync::Mutex;

const LOCKS: usize = 64;
const RECORDS_PER_LOCK: usize = 1 << 11;

type Repeats = Vec<Range<usize>>;

/// Remembers the repeats of whole records, since those that have the most meet the most queries.
pub struct SubjectMasks([Mutex<HashMap<u64, Repeats>>; LOCKS]);

impl SubjectMasks {
    pub fn new() -> Self {
        Self(std::array::from_fn(|_| Mutex::default()))
    }

    /// `record` is the number of the record, if these are all its residues.
    pub fn masked(&self, residues: &[u8], record: Option<u64>) -> Vec<u8> {
        let find = || Seg::FOR_SUBJECTS.find(residues);
        let mut masked = residues.to_vec();
        let repeats = record.map_or_else(find, |record| self.remembered(record, find));
        repeats.into_iter().for_each(|range| masked[range].fill(code(b'X')));
        masked
    }

    fn remembered(&self, record: u64, find: impl FnOnce() -> Repeats) -> Repeats {
        let lock = || self.0[record as usize % LOCKS].lock().expect("no panic under this lock");
        if let Some(repeats) = lock().get(&record) {
            return repeats.clone();
        }
        let (repeats, mut known) = (find(), lock());
        if known.len() == RECORDS_PER_LOCK {
            known.clear();
        }
        known.insert(record, repeats.clone());
        repeats
    }
}
