//! A shard's part, and the merge of all parts.
//!
//! The frames are a [`Plan`], and for each block its queries, [`Bundle`]s of their best hits, and an empty one.
//! E-values and alignments wait for the merge, which knows the database's size and the format.

use super::hit::{Bundle, Hit};
use super::references::sam_header;
use super::report::{Report, Tally};
use super::store::{Keep, Store};
use super::{Inputs, Search, USUAL_HIT_MEMORY};
use crate::bio::alphabet::STOP;
use crate::bio::matrix::Matrix;
use crate::bio::profile::Profile;
use crate::error::{Error, Result};
use crate::input::{Files, Sequence};
use crate::output::Format;
use crate::pipeline::{Part, Parts, Results, Run, Task, frame, stored_paths};
use serde::{Deserialize, Serialize};
use std::borrow::Cow;
use std::io::Write;
use std::path::PathBuf;

const HITS_IN_A_FRAME: usize = 4096;

/// A stored format.
#[derive(Serialize, Deserialize)]
struct Plan {
    search: Search,
    queries: u64,
    #[serde(with = "stored_paths")]
    query_paths: Vec<PathBuf>,
    #[serde(with = "stored_paths")]
    database_paths: Vec<PathBuf>,
    /// From the root, for a merge that needs SAM's header.
    #[serde(with = "stored_paths")]
    database_places: Vec<PathBuf>,
}

/// As the value of `--outfmt`, which stays the same when columns are added.
pub mod stored_format {
    use crate::output::Format;
    use serde::{Deserialize, Deserializer, Serializer};

    pub fn serialize<S: Serializer>(format: &Format, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(&format.to_string())
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Format, D::Error> {
        String::deserialize(deserializer)?.parse().map_err(serde::de::Error::custom)
    }
}

pub fn plan(search: &Search, inputs: &Inputs, queries: u64) -> Vec<u8> {
    let (query_paths, database_paths): (_, Vec<_>) = (inputs.queries.paths().into(), inputs.database.paths().into());
    let place = |path: &PathBuf| std::path::absolute(path).unwrap_or_else(|_| path.clone());
    let database_places = database_paths.iter().map(place).collect();
    frame(&Plan { search: search.clone(), queries, query_paths, database_paths, database_places })
}

/// What [`Report::write`] is to a single run, with frames for lines.
pub fn write_block(
    search: &Search,
    queries: &[Sequence],
    store: &Store,
    before: &Tally,
    mut skipped: u64,
    emit: &mut dyn FnMut(Vec<Vec<u8>>) -> Result<()>,
) -> Result<Tally> {
    let mut push = |frame: Vec<u8>| match skipped.checked_sub(1) {
        Some(left) => {
            skipped = left;
            Ok(())
        }
        None => emit(vec![frame]),
    };
    push(frame(&queries))?;
    let (mut tally, mut waiting) = (before.clone(), Vec::new());
    let mut flush = |waiting: &mut Vec<(u32, Cow<Hit>)>| {
        push(frame(&Bundle::of(waiting.iter().map(|(query, hit)| (*query, &**hit))))).map(|()| waiting.clear())
    };
    for query in 0..queries.len() {
        let (keep, mut last) = (search.keep(), None);
        for (place, hit) in search.unculled(store.ranked(query)?).enumerate() {
            let hit = hit?;
            if last.replace(hit.brief().merit).is_some_and(|last| !keep.ties || hit.brief().merit < last)
                && place >= keep.count
            {
                break;
            }
            if waiting.len() == HITS_IN_A_FRAME {
                flush(&mut waiting)?;
            }
            waiting.push((query as u32, hit.load()?));
            tally.hits += 1;
        }
    }
    if !waiting.is_empty() {
        flush(&mut waiting)?;
    }
    flush(&mut waiting)?;
    Ok(Tally { queries: before.queries + queries.len() as u64, ..tally })
}

pub fn merge(mut parts: Parts, format: Option<Format>, run: &Run) -> Result<()> {
    let plan: Plan = parts.plan()?;
    let Plan { search, query_paths, database_paths, database_places, .. } = plan;
    let mut search = Search { format: format.unwrap_or(search.format), hit_memory: USUAL_HIT_MEMORY, ..search };
    if !search.scheme.scoring.is_sound() {
        return Err(parts.list[0].damaged());
    }
    if let Some(profile) = &search.profile {
        profile.is_sound().then_some(()).ok_or_else(|| parts.list[0].damaged())?;
        search.scheme.scoring.matrix = Matrix::of_profile(&profile.rows);
    }
    let (reader, mut task, mut header) = (search.reader()?, Task::new("merge"), Vec::new());
    if search.format == Format::Sam {
        // The folder may have been moved since.
        let paths = if database_places.iter().all(|place| place.exists()) { &database_places } else { &database_paths };
        let database =
            Files::open(paths).map_err(|cause| Error::Input(format!("{cause}; SAM's header needs the database")))?;
        task = task.input("the database", &database);
        parts.require_same_inputs(&task)?;
        header = sam_header(&database, run)?;
    }
    let mut results = parts.results(task, run)?;
    results.write_all(&header).map_err(Error::writing)?;
    search.warn_without_statistics(run);
    let report = Report::new(&search, &reader, run, &query_paths, &database_paths, parts.totals);
    let mut tally = Tally::default();
    while tally.queries < plan.queries {
        let queries = read_queries(&mut parts, query_paths.len(), search.profile.as_ref())?;
        let mut store = Store::new(queries.len(), search.hit_memory);
        for part in &mut parts.list {
            let sizes = (queries.len(), database_paths.len());
            run.stats.time("read_parts", || read_hits(part, sizes, search.keep(), &mut store, &mut results))?;
        }
        store.rank(&mut results, &run.pool)?;
        let mut emit =
            |lines: Vec<Vec<u8>>| lines.iter().try_for_each(|text| results.write_all(text)).map_err(Error::writing);
        tally = run.stats.time("report", || report.write(&queries, &store, &tally, 0, &mut emit))?;
        results.reached_without_spill(&())?;
    }
    search.finish(&tally, results, run)
}

fn read_queries(parts: &mut Parts, files: usize, profile: Option<&Profile>) -> Result<Vec<Sequence>> {
    let queries: Vec<Sequence> = parts.list[0].read()?;
    let is_sound = |query: &Sequence| {
        (query.file as usize) < files
            && profile.is_none_or(|profile| profile.residues == query.residues)
            && query.residues.iter().all(|code| (1..=STOP).contains(code))
    };
    if queries.is_empty() || !queries.iter().all(is_sound) {
        return Err(parts.list[0].damaged());
    }
    for part in &mut parts.list[1..] {
        if part.read::<Vec<Sequence>>()? != queries {
            return Err(part.damaged());
        }
    }
    Ok(queries)
}

fn read_hits(
    part: &mut Part,
    (queries, files): (usize, usize),
    keep: Keep,
    store: &mut Store,
    results: &mut Results,
) -> Result<()> {
    loop {
        let mut bundle: Bundle = part.read()?;
        bundle.renumber(|record| part.renumber(record))?;
        let hits = bundle.unpack(queries, files).ok_or_else(|| part.damaged())?;
        let mut grown: Vec<_> = hits.iter().map(|(query, _)| *query).collect();
        if grown.is_empty() {
            return Ok(());
        }
        hits.into_iter().for_each(|(query, hit)| store.add(query, hit));
        grown.dedup();
        grown.into_iter().for_each(|query| _ = store.trim(query, keep));
        store.spill_if_full(results)?;
    }
}
