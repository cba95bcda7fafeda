//! All parts of one sharded job, checked against each other.

use super::{Results, Task};
use crate::error::{Error, Result};
use crate::input::{Files, Flaws, Recognition};
use crate::pipeline::batch::Totals;
use crate::pipeline::run::Run;
use crate::pipeline::stored::{Fingerprint, LaterOptions, Part};
use rayon::prelude::*;
use serde::de::DeserializeOwned;
use std::collections::BTreeSet;
use std::path::PathBuf;

/// Bytes read ahead, over all parts.
const READ_AHEAD: usize = 32 << 20;

pub struct Parts {
    /// In the order of their shards. Never empty.
    pub list: Vec<Part>,
    /// Of the whole database.
    pub totals: Totals,
    /// Set by a server: its present database of that name, to be read instead of the files that the parts name.
    pub database: Option<Files>,
    /// How the fingerprints in the heads recognise the inputs.
    recognition: Recognition,
}

impl Parts {
    pub fn open(paths: &[PathBuf], run: &Run) -> Result<Self> {
        let buffer = (READ_AHEAD / paths.len()).clamp(4 << 10, 1 << 20);
        let opened: Vec<_> = run.pool.install(|| paths.par_iter().map(|path| Part::open(path, buffer)).collect());
        let mut list = opened.into_iter().collect::<Result<Vec<_>>>()?;
        let has_old_part = list.iter().any(|part| part.notes.identities.is_empty());
        let recognition = if has_old_part { Recognition::Version1 } else { Recognition::Current };
        if !has_old_part {
            list.iter_mut().for_each(|part| part.head.fingerprint.0.extend(part.notes.identities.clone()));
        }
        refuse_foreign(&list)?;
        list.sort_by_key(|part| part.head.shard.index);
        refuse_repeated_and_missing(&list)?;
        number_records(&mut list);
        let sum = |of: fn(Totals) -> u64| list.iter().map(|part| of(part.tail.totals)).sum();
        let totals = Totals { records: sum(|totals| totals.records), residues: sum(|totals| totals.residues) };
        Ok(Self { list, totals, database: None, recognition })
    }

    pub fn job(&self) -> &str {
        &self.list[0].head.job
    }

    /// The first of the job's frames, which says the same in every part.
    pub fn plan<Plan: DeserializeOwned>(&mut self) -> Result<(Plan, LaterOptions)> {
        self.list[1..].iter_mut().try_for_each(|part| part.read_bytes().map(drop))?;
        let bytes = self.list[0].read_bytes()?;
        bytes.and_then(|bytes| LaterOptions::decode_after(&bytes)).ok_or_else(|| self.list[0].damaged())
    }

    /// For a merge that reads the shards' inputs again.
    pub fn require_same_inputs(&self, task: &Task) -> Result<()> {
        match task.changed_inputs(&self.list[0].head.fingerprint, self.recognition)? {
            Some(names) => Err(Error::Input(format!("{names} changed after the shards ran; run them again"))),
            None => Ok(()),
        }
    }

    /// Opens the output of the merge, which warns of all that a single run would have.
    pub fn results<'a>(&self, task: Task, run: &'a Run) -> Result<Results<'a>> {
        let task = self.list.iter().fold(task, |task, part| task.also_reads("a part", part.path()));
        let inputs: BTreeSet<_> = self.list.iter().flat_map(|part| &part.notes.inputs).collect();
        let mut task = inputs.into_iter().fold(task, |task, path| task.also_reads("an input of the shards", path));
        let is_read_again = |role: &str| task.inputs.iter().any(|(known, _)| *known == role);
        let mut all = Vec::new();
        for (place, (role, is_shared_out, _)) in self.list[0].tail.flaws.iter().enumerate() {
            let parts = self.list.iter().take(if *is_shared_out { usize::MAX } else { 1 });
            let flaws =
                parts.filter_map(|part| part.tail.flaws.get(place)).fold(Flaws::default(), |sum, found| sum + found.2);
            let first_empty = self.list.iter().filter_map(|part| part.notes.first_empty.get(role)).min().cloned();
            all.extend((!is_read_again(role)).then(|| (role.clone(), flaws, first_empty)));
        }
        task.earlier_flaws = all;
        run.stats.set_totals(self.totals);
        run.stats.count("parts", self.list.len() as u64);
        Results::open(task, run)
    }
}

/// The part that differs from most others is the one named as foreign.
fn refuse_foreign(list: &[Part]) -> Result<()> {
    let kind = |part: &Part| -> (Fingerprint, u32) { (part.head.fingerprint.clone(), part.head.shard.count) };
    let mut kinds: Vec<(_, &Part, usize)> = Vec::new();
    for part in list {
        match kinds.iter_mut().find(|(known, ..)| *known == kind(part)) {
            Some((.., members)) => *members += 1,
            None => kinds.push((kind(part), part, 1)),
        }
    }
    kinds.sort_by_key(|(.., members)| std::cmp::Reverse(*members));
    let [(_, usual, _), (_, foreign, _), ..] = kinds[..] else { return Ok(()) };
    let names = foreign.head.fingerprint.difference(&usual.head.fingerprint).unwrap_or("the number of shards".into());
    let (foreign, usual) = (foreign.path().display(), usual.path().display());
    Err(Error::Input(format!("the part {foreign} is from another job: it differs from {usual} in {names}")))
}

fn refuse_repeated_and_missing(sorted: &[Part]) -> Result<()> {
    const NAMED: usize = 10;
    if let Some([first, second]) = sorted.windows(2).find(|pair| pair[0].head.shard == pair[1].head.shard) {
        let (shard, first, second) = (first.head.shard, first.path().display(), second.path().display());
        return Err(Error::Input(format!("{first} and {second} are both the part of shard {shard}; give it once")));
    }
    let count = sorted[0].head.shard.count;
    let missing = (0..count).filter(|index| sorted.binary_search_by_key(index, |part| part.head.shard.index).is_err());
    let named: Vec<_> = missing.take(NAMED).map(|index| format!("{}/{count}", index + 1)).collect();
    match count as usize - sorted.len() {
        0 => Ok(()),
        1 => Err(Error::Input(format!("the part of shard {} is missing", named[0]))),
        absent => {
            let more = if absent > NAMED { format!(" and {} more", absent - NAMED) } else { String::new() };
            Err(Error::Input(format!("the parts of shards {}{more} are missing", named.join(", "))))
        }
    }
}

fn number_records(list: &mut [Part]) {
    let mut stretches = Vec::new();
    for (place, Part { tail, .. }) in list.iter().enumerate() {
        let ends = tail.stretches.values().skip(1).chain([&tail.records]);
        stretches
            .extend(tail.stretches.iter().zip(ends).map(|((&stretch, &first), &end)| (stretch, place, first, end)));
    }
    stretches.sort_unstable();
    let mut before = 0;
    for (_, place, first, end) in stretches {
        list[place].numbering.push((first, before));
        before += end - first;
    }
}
