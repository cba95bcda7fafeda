//! A shard's part, and the merge of all parts.
//!
//! The frames are a [`Plan`], and for each block its queries, [`Bundle`]s of their best hits, and an empty one.
//! E-values and alignments wait for the merge, which knows the database's size and the format.

use super::hit::{Bundle, Hit};
use super::report::{Report, Tally};
use super::store::Store;
use super::{Inputs, Search, Sweep, USUAL_HIT_MEMORY};
use crate::bio::alphabet::STOP;
use crate::bio::scoring::Scheme;
use crate::error::{Error, Result};
use crate::input::Sequence;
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
    scheme: Scheme,
    top: usize,
    evalue: f64,
    min_score: i32,
    dbsize: Option<u64>,
    format: String,
    queries: u64,
    #[serde(with = "stored_paths")]
    query_paths: Vec<PathBuf>,
    #[serde(with = "stored_paths")]
    database_paths: Vec<PathBuf>,
}

pub fn plan(search: &Search, inputs: &Inputs, queries: u64) -> Vec<u8> {
    let Search { ref scheme, top, evalue, min_score, dbsize, ref format, sweep: _, hit_memory: _ } = *search;
    let (query_paths, database_paths) = (inputs.queries.paths().into(), inputs.database.paths().into());
    let (scheme, format) = (scheme.clone(), format.to_string());
    frame(&Plan { scheme, top, evalue, min_score, dbsize, format, queries, query_paths, database_paths })
}

/// What [`Report::write`] is to a single run, with frames for lines.
pub fn write_block(
    keep: usize,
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
        for hit in store.ranked(query)?.take(keep) {
            if waiting.len() == HITS_IN_A_FRAME {
                flush(&mut waiting)?;
            }
            waiting.push((query as u32, hit?.load()?));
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
    let Plan { scheme, top, evalue, min_score, dbsize, query_paths, database_paths, .. } = plan;
    let format = format.or_else(|| plan.format.parse().ok()).ok_or_else(|| parts.list[0].damaged())?;
    let search =
        Search { scheme, top, evalue, min_score, dbsize, format, sweep: Sweep::Auto, hit_memory: USUAL_HIT_MEMORY };
    let mut results = parts.results(Task::new("merge"), run)?;
    search.warn_without_statistics(run);
    let report = Report::new(&search, run, &query_paths, &database_paths, parts.totals.residues);
    let mut tally = Tally::default();
    while tally.queries < plan.queries {
        let queries = read_queries(&mut parts, query_paths.len())?;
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

fn read_queries(parts: &mut Parts, files: usize) -> Result<Vec<Sequence>> {
    let queries: Vec<Sequence> = parts.list[0].read()?;
    let is_sound =
        |query: &Sequence| (query.file as usize) < files && query.residues.iter().all(|code| (1..=STOP).contains(code));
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
    keep: usize,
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
