//! Hits that did not fit in memory, as sorted runs in a file.
//!
//! A run is its subjects and details, then its [`Entry`]s by query and rank, then the number of each query's first entry.

use super::hit::{Brief, Hit, Rank};
use crate::pipeline::Appended;
use bytemuck::{Pod, Zeroable};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use std::cmp::Reverse;
use std::collections::hash_map::Entry::Vacant;
use std::collections::{BinaryHeap, HashMap};
use std::fs::File;
use std::io::{self, Write};
use std::ops::Range;
use std::os::unix::fs::FileExt;
use std::sync::Arc;

/// Entries read ahead while merging, over all runs.
const READ_AHEAD: usize = 1 << 16;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Entry {
    pub brief: Brief,
    score: i64,
    /// Where each lies in the file, and its length.
    subject: [u64; 2],
    detail: [u64; 2],
}

impl Entry {
    pub fn load(&self, file: &File) -> io::Result<Hit> {
        let (subject, detail) =
            (Arc::new(load(file, self.subject)?), (self.detail[1] > 0).then(|| load(file, self.detail)));
        Ok(Hit { score: self.score as i32, subject_len: self.brief.subject_len, subject, detail: detail.transpose()? })
    }
}

fn load<T: DeserializeOwned>(file: &File, [at, len]: [u64; 2]) -> io::Result<T> {
    postcard::from_bytes(&read(file, at, len as usize)?).map_err(io::Error::other)
}

fn append(file: &mut Appended, value: &impl Serialize) -> io::Result<[u64; 2]> {
    let (at, bytes) = (file.extent().len, postcard::to_stdvec(value).map_err(io::Error::other)?);
    file.write_all(&bytes).map(|()| [at, bytes.len() as u64])
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct SortedRun {
    entries_at: u64,
    firsts_at: u64,
    /// Hits in records from this one on are void: a resumed scan finds them again.
    void_from: u64,
}

impl SortedRun {
    /// Each query's list must be ranked.
    pub fn write(lists: &[Vec<Hit>], file: &mut Appended) -> io::Result<Self> {
        let (mut places, mut details) = (HashMap::new(), Vec::new());
        for hit in lists.iter().flatten() {
            if let Vacant(place) = places.entry(Arc::as_ptr(&hit.subject)) {
                place.insert(append(file, &hit.subject)?);
            }
            details.extend(hit.detail.as_ref().map(|detail| append(file, detail)).transpose()?);
        }
        let mut details = details.into_iter();
        let (entries_at, mut firsts) = (file.extent().len, vec![0u64]);
        for list in lists {
            for some in list.chunks(READ_AHEAD) {
                let entry = |hit: &Hit| {
                    let detail = hit.detail.as_ref().and_then(|_| details.next()).unwrap_or_default();
                    Entry {
                        brief: hit.brief(),
                        score: hit.score.into(),
                        subject: places[&Arc::as_ptr(&hit.subject)],
                        detail,
                    }
                };
                file.write_all(bytemuck::cast_slice(&some.iter().map(entry).collect::<Vec<_>>()))?;
            }
            firsts.push(firsts[firsts.len() - 1] + list.len() as u64);
        }
        let firsts_at = file.extent().len;
        file.write_all(bytemuck::cast_slice(&firsts))?;
        Ok(Self { entries_at, firsts_at, void_from: u64::MAX })
    }

    pub fn before(self, record: u64) -> Self {
        Self { void_from: self.void_from.min(record), ..self }
    }

    /// Whether one that was read from a checkpoint lies where a run was written.
    pub fn is_sound(&self, queries: usize, file: &File) -> bool {
        let total = self.firsts_at.checked_add(8 * queries as u64).and_then(|at| read::<u64>(file, at, 1).ok());
        let bytes = total.and_then(|total| total[0].checked_mul(size_of::<Entry>() as u64));
        bytes.is_some() && bytes == self.firsts_at.checked_sub(self.entries_at)
    }
}

struct Cursor {
    run: SortedRun,
    unread: Range<u64>,
    ahead: std::vec::IntoIter<Entry>,
    /// The one that is in the heap.
    head: Entry,
}

/// One query's entries of all runs, best first.
pub struct Merged<'a> {
    file: &'a File,
    cursors: Vec<Cursor>,
    heads: BinaryHeap<(Reverse<Rank>, usize)>,
}

impl<'a> Merged<'a> {
    pub fn new(runs: &[SortedRun], file: &'a File, query: usize) -> io::Result<Self> {
        let cursor = |&run: &SortedRun| {
            let firsts: Vec<u64> = read(file, run.firsts_at + 8 * query as u64, 2)?;
            Ok(Cursor { run, unread: firsts[0]..firsts[1], ahead: Default::default(), head: Entry::zeroed() })
        };
        let cursors = runs.iter().map(cursor).collect::<io::Result<_>>()?;
        let mut merged = Self { file, cursors, heads: BinaryHeap::new() };
        (0..runs.len()).try_for_each(|place| merged.advance(place))?;
        Ok(merged)
    }

    fn advance(&mut self, place: usize) -> io::Result<()> {
        let share = (READ_AHEAD / self.cursors.len()).max(64) as u64;
        let Cursor { run, unread, ahead, head } = &mut self.cursors[place];
        loop {
            if let Some(entry) = ahead.find(|entry| entry.brief.record < run.void_from) {
                *head = entry;
                self.heads.push((Reverse(entry.brief.rank()), place));
                return Ok(());
            }
            if unread.is_empty() {
                return Ok(());
            }
            let (at, len) =
                (run.entries_at + unread.start * size_of::<Entry>() as u64, share.min(unread.end - unread.start));
            *ahead = read(self.file, at, len as usize)?.into_iter();
            unread.start += len;
        }
    }
}

impl Iterator for Merged<'_> {
    type Item = io::Result<Entry>;

    fn next(&mut self) -> Option<Self::Item> {
        let (.., place) = self.heads.pop()?;
        let best = self.cursors[place].head;
        Some(self.advance(place).map(|()| best))
    }
}

fn read<T: Pod>(file: &File, at: u64, len: usize) -> io::Result<Vec<T>> {
    let mut values = vec![T::zeroed(); len];
    file.read_exact_at(bytemuck::cast_slice_mut(&mut values), at).map(|()| values)
}
