//! Joins the parts of a sharded search.

use super::hit::Bundle;
use super::hit_subjects::for_each_subject;
use super::plan::{Kinds, Search, Tuning};
use super::program::MASKED;
use super::references::for_each_record;
use super::render::Renderer;
use super::report::{Report, finish, warn_without_statistics};
use super::store::{Keep, Store};
use super::stored::{Inputs, Plan};
use super::tally::Tally;
use crate::bio::alphabet::STOP;
use crate::bio::profile::Profile;
use crate::error::{Error, Result};
use crate::input::{Files, Sequence};
use crate::output::{Format, HitSink, with_dot_plot};
use crate::pipeline::{Part, Parts, Results, Run, Task};
use std::path::Path;

/// Without a format, it takes the one that the shards were given.
pub fn merge(mut parts: Parts, format: Option<Format>, plot: Option<&Path>, run: &Run) -> Result<()> {
    let (plan, later) = parts.plan::<Plan>()?;
    let (options, Plan { scheme, profile, format: given, inputs, .. }) = (plan.options(), plan);
    let read = || {
        let options = later.added_to(options)?;
        let is_sound = scheme.scoring.is_sound() && profile.as_ref().is_none_or(Profile::is_sound);
        let kinds = Kinds { query: options.query_type?, database: options.db_type?, profile };
        is_sound.then_some((options, kinds, format.or_else(|| given.parse().ok())?.sink()))
    };
    let (options, kinds, sink) = read().ok_or_else(|| parts.list[0].damaged())?;
    with_dot_plot(plot, &*sink, |sink| {
        let search = &Search::new(options, kinds, Some(scheme), Tuning::default(), sink.needs())?;
        report(parts, search, inputs, Task::new("merge").output("--plot", plot), sink, run)
    })
}

fn report(
    mut parts: Parts,
    search: &Search,
    inputs: Inputs,
    task: Task,
    sink: &dyn HitSink<Item = u8>,
    run: &Run,
) -> Result<()> {
    let (Inputs { queries: total, query_paths, database_paths, database_places }, mut header) = (inputs, Vec::new());
    let database = (search.needs.references || sink.reads_subjects_again()).then(|| {
        // The folder may have been moved since.
        let paths = if database_places.iter().all(|place| place.exists()) { &database_places } else { &database_paths };
        let opened = parts.database.clone().map_or_else(|| Files::open(paths), Ok);
        let database = opened.map_err(|cause| Error::Input(format!("{cause}; this format needs the database")))?;
        parts.require_same_inputs(&Task::new("merge").input("the database", &database))?;
        search.options.taxa.select(database, &run.stop)
    });
    let database = match database.transpose() {
        // A server's database has been replaced since.
        Err(_) if parts.database.is_some() && search.needs.references => {
            header = sink.references(&mut |take| for_each_subject(&parts, &database_paths, take), &run.progress)?;
            None
        }
        other => other?,
    };
    if let Some(database) = database.as_ref().filter(|_| search.needs.references) {
        header = sink.references(&mut |take| for_each_record(database, run, take), &run.progress)?;
    }
    let task = database.iter().flat_map(Files::places).fold(task, |task, path| task.also_reads("the database", path));
    let mut results =
        parts.results(task.with_second_pass(sink.second_pass(&search.sources(database.as_ref()))?), run)?;
    sink.deliver(header, &mut results)?;
    warn_without_statistics(search, run);
    let report = Report { renderer: Renderer::new(search, run, &query_paths, &database_paths, parts.totals), sink };
    let mut tally = Tally::default();
    while tally.queries < total {
        let queries = read_queries(&mut parts, query_paths.len(), search.profile.as_ref())?;
        let mut store = Store::new(queries.len(), search.tuning.hit_memory.0);
        for part in &mut parts.list {
            let sizes = (queries.len(), database_paths.len());
            run.stats.time("read_parts", || read_hits(part, sizes, search.keep(), &mut store, &mut results))?;
        }
        store.rank(&mut results, &run.pool)?;
        let mut emit = |lines: Vec<_>| lines.into_iter().try_for_each(|line| sink.deliver(line, &mut results));
        tally = run.stats.time("report", || report.write(&queries, &store, &tally, 0, &mut emit))?;
        results.reached_without_spill(&())?;
    }
    finish(search, &tally, sink, results, run)
}

fn read_queries(parts: &mut Parts, files: usize, profile: Option<&Profile>) -> Result<Vec<Sequence>> {
    let queries: Vec<Sequence> = parts.list[0].read()?;
    let is_sound = |query: &Sequence| {
        (query.file as usize) < files
            && profile.is_none_or(|profile| profile.residues == query.residues)
            && query.residues.iter().all(|code| (1..=STOP).contains(&(code & !MASKED)))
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
