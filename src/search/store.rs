//! The hits of a block of queries: in memory up to a budget, and beyond that in the spill file.

use super::hit::{Brief, Bundle, Hit};
use super::spill::{Entry, Merged, SortedRun};
use crate::error::{Error, Result};
use crate::pipeline::Results;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use std::borrow::Cow;
use std::fs::File;
use std::sync::Arc;

/// How many of a query's hits can matter.
#[derive(Clone, Copy)]
pub struct Keep {
    pub count: usize,
    /// Also those that tie with the last.
    pub ties: bool,
}

pub struct Store {
    lists: Vec<Vec<Hit>>,
    runs: Vec<SortedRun>,
    /// The spill file, once there is a run in it.
    file: Option<File>,
    /// No less than the lists take.
    bytes: usize,
    budget: usize,
}

#[derive(Serialize, Deserialize)]
pub struct SavedStore {
    held: Bundle,
    runs: Vec<SortedRun>,
}

/// A hit whose subject may still have to be read.
#[derive(Clone, Copy)]
pub enum Ranked<'a> {
    Held(&'a Hit),
    Spilled(&'a File, Entry),
}

impl<'a> Ranked<'a> {
    pub fn brief(&self) -> Brief {
        match self {
            Self::Held(hit) => hit.brief(),
            Self::Spilled(_, entry) => entry.brief,
        }
    }

    pub fn load(self) -> Result<Cow<'a, Hit>> {
        match self {
            Self::Held(hit) => Ok(Cow::Borrowed(hit)),
            Self::Spilled(file, entry) => entry.load(file).map(Cow::Owned).map_err(unreadable),
        }
    }
}

fn unreadable(source: std::io::Error) -> Error {
    Error::Io { action: "cannot read hits back from the spill file".into(), source }
}

/// A list has room for up to twice its hits. `sharers` hits point at the subject.
fn bytes_of(hit: &Hit, sharers: usize) -> usize {
    2 * size_of::<Hit>() + hit.detail_bytes() + hit.subject.bytes() / sharers.max(1)
}

impl Store {
    pub fn new(queries: usize, budget: usize) -> Self {
        Self { lists: vec![Vec::new(); queries], runs: Vec::new(), file: None, bytes: 0, budget }
    }

    pub fn add(&mut self, query: u32, hit: Hit) {
        // The caller may have a handle of its own.
        self.bytes += bytes_of(&hit, Arc::strong_count(&hit.subject) - 1);
        self.lists[query as usize].push(hit);
    }

    /// Holds on to the query's best hits. If it has enough, gives the corrected score of the last.
    pub fn trim(&mut self, query: u32, keep: Keep) -> Option<i64> {
        let list = &mut self.lists[query as usize];
        let last = (list.len() >= keep.count).then(|| list.select_nth_unstable_by_key(keep.count - 1, Hit::rank).1)?;
        let last = last.brief().corrected;
        list.extract_if(keep.count.., |hit| !keep.ties || hit.brief().corrected < last).for_each(drop);
        Some(last)
    }

    pub fn spill_if_full(&mut self, results: &mut Results) -> Result<()> {
        if self.bytes <= self.budget {
            return Ok(());
        }
        self.bytes = self.lists.iter().flatten().map(|hit| bytes_of(hit, Arc::strong_count(&hit.subject))).sum();
        // The margin keeps that count from being taken again at once.
        if self.bytes > self.budget / 4 * 3 { self.spill(results) } else { Ok(()) }
    }

    fn spill(&mut self, results: &mut Results) -> Result<()> {
        self.lists.iter_mut().for_each(|list| list.sort_unstable_by_key(Hit::rank));
        let (run, file) = results.with_spill(|file| Ok((SortedRun::write(&self.lists, file)?, file.reader()?)))?;
        self.runs.push(run);
        self.lists.fill(Vec::new());
        (self.file, self.bytes) = (Some(file), 0);
        Ok(())
    }

    /// Comes after the last hit and before [`Self::ranked`].
    pub fn rank(&mut self, results: &mut Results, pool: &rayon::ThreadPool) -> Result<()> {
        pool.install(|| self.lists.par_iter_mut().for_each(|list| list.sort_unstable_by_key(Hit::rank)));
        if self.file.is_some() && self.bytes > 0 { self.spill(results) } else { Ok(()) }
    }

    /// The query's hits, best first. There may be more than were to be kept.
    pub fn ranked(&self, query: usize) -> Result<impl Iterator<Item = Result<Ranked<'_>>>> {
        let merged = self.file.as_ref().map(|file| Ok((file, Box::new(Merged::new(&self.runs, file, query)?))));
        let spilled = (merged.transpose().map_err(unreadable)?.into_iter())
            .flat_map(|(file, merged)| merged.map(move |entry| Ok(Ranked::Spilled(file, entry.map_err(unreadable)?))));
        Ok(self.lists[query].iter().map(|hit| Ok(Ranked::Held(hit))).chain(spilled))
    }

    /// The hits in the records before this one.
    pub fn saved(&self, record: u64) -> SavedStore {
        let held = (0..).zip(&self.lists).flat_map(|(query, list)| list.iter().map(move |hit| (query, hit)));
        let runs = self.runs.iter().map(|&run| run.before(record)).collect();
        SavedStore { held: Bundle::of(held.filter(|(_, hit)| hit.subject.index < record)), runs }
    }

    /// `files` is the number of database files.
    pub fn restore(&mut self, saved: SavedStore, files: usize, results: &mut Results) -> Result<()> {
        let queries = self.lists.len();
        for (query, hit) in saved.held.unpack(queries, files).ok_or_else(|| results.damaged())? {
            self.bytes += bytes_of(&hit, 1);
            self.lists[query as usize].push(hit);
        }
        if !saved.runs.is_empty() {
            let file = self.file.insert(results.with_spill(|file| file.reader())?);
            if !saved.runs.iter().all(|run| run.is_sound(queries, file)) {
                return Err(results.damaged());
            }
        }
        self.runs = saved.runs;
        Ok(())
    }
}
