//! Traces and prints the hits, in parallel and in order.

use super::listing::{by_subject, listed};
use super::plan::Search;
use super::render::{Place, Renderer, Shown};
use super::store::{Ranked, Store};
use super::tally::Tally;
use crate::bio::scoring::Scheme;
use crate::error::Result;
use crate::input::Sequence;
use crate::output::HitSink;
use crate::pairwise::{Aligner, Alignment, Ends, Method};
use crate::pipeline::{Backend, Results, Run, counted};
use rayon::prelude::*;
use std::sync::atomic::Ordering::Relaxed;

/// Lines that are rendered together: enough to keep all threads busy, and a bound on the memory.
const LINES_AT_ONCE: usize = 8192;
/// A launch of the GPU's traceback lasts as long as its longest pair, so fewer launches are quicker.
const LINES_OF_PROTEOMES: usize = 4 * LINES_AT_ONCE;
const TASKS: usize = 1024;
/// With more cells than this for each thread, those lines are traced sooner on a GPU.
const GPU_TRACE_CELLS: f64 = 1e8;

pub struct Report<'a, T> {
    pub renderer: Renderer<'a>,
    pub sink: &'a dyn HitSink<Item = T>,
}

enum Line<'a> {
    Head,
    Query(&'a Shown<'a>, u64),
    Hit(&'a Shown<'a>, Ranked<'a>, Place),
}

impl<T: Send> Report<'_, T> {
    /// Gives `emit` the items of a block's lines after the first `skipped`, and adds the block to the tally.
    pub fn write(
        &self,
        queries: &[Sequence],
        store: &Store,
        before: &Tally,
        mut skipped: u64,
        emit: &mut dyn FnMut(Vec<Vec<T>>) -> Result<()>,
    ) -> Result<Tally> {
        let all_shown: Vec<_> = queries.iter().map(Shown::new).collect();
        let (mut tally, mut lines, mut rows) = (before.clone(), Vec::new(), Vec::new());
        let mut aligner = None;
        let most_lines = if self.renderer.search.seeding.is_some() { LINES_OF_PROTEOMES } else { LINES_AT_ONCE };
        let mut flush = |lines: &mut Vec<Line>| {
            let traced = self.renderer.run.stats.time("trace_on_gpu", || self.trace_on_gpu(lines, &mut aligner))?;
            let render = || {
                let longest_task = lines.len().div_ceil(TASKS).max(1);
                lines
                    .par_drain(..)
                    .zip(traced)
                    .with_max_len(longest_task)
                    .map(|(line, path)| self.render(&line, path))
                    .collect()
            };
            emit(self.renderer.run.pool.install::<_, Result<_>>(render)?)
        };
        let mut push = |line| {
            match skipped.checked_sub(1) {
                Some(left) => skipped = left,
                None => lines.push(line),
            }
            if lines.len() == most_lines { flush(&mut lines) } else { self.renderer.run.stop.check() }
        };
        if before.queries == 0 {
            push(Line::Head)?;
        }
        self.renderer.run.progress.begin(Some(queries.len() as u64));
        for (place, (query, shown)) in queries.iter().zip(&all_shown).enumerate() {
            rows.push(self.count(query, store.ranked(place)?, &mut tally)?);
            push(Line::Query(shown, rows[place]))?;
            if rows[place] == 0 {
                continue;
            }
            let printed = listed(self.renderer.search, store.ranked(place)?).filter_map(|hit| match hit {
                Ok((hit, is_listed)) => (is_listed && self.passes(query, &hit)).then_some(Ok(hit)),
                Err(error) => Some(Err(error)),
            });
            for (row, hit) in by_subject(self.renderer.search, printed)?.enumerate() {
                let (hit, covered) = hit?;
                push(Line::Hit(shown, hit, Place { is_primary: row == 0, covered }))?;
            }
            self.renderer.run.progress.advance(place as u64 + 1, 0);
        }
        flush(&mut lines)?;
        self.renderer.run.progress.end();
        let unmatched = queries.par_iter().zip(&rows).filter(|&(query, &rows)| rows == 0 && self.is_too_short(query));
        let too_short: Vec<_> = self.renderer.run.pool.install(|| unmatched.collect());
        too_short.into_iter().for_each(|(query, _)| tally.too_short.add(query));
        for (shown, rows) in all_shown.iter().zip(rows) {
            if 2 * shown.in_repeats.load(Relaxed) > rows {
                tally.repetitive.add(shown.query);
            }
        }
        Ok(tally)
    }

    /// Adds a query to the tally, and gives the number of its rows, which some formats print first.
    fn count<'b>(
        &self,
        query: &Sequence,
        hits: impl Iterator<Item = Result<Ranked<'b>>>,
        tally: &mut Tally,
    ) -> Result<u64> {
        let mut rows = 0;
        for hit in listed(self.renderer.search, hits) {
            self.renderer.run.stop.check()?;
            let (hit, is_listed) = hit?;
            *(if is_listed { &mut rows } else { &mut tally.cut_short }) += u64::from(self.passes(query, &hit));
        }
        (tally.queries, tally.hits) = (tally.queries + 1, tally.hits + rows);
        Ok(rows)
    }

    fn passes(&self, query: &Sequence, hit: &Ranked) -> bool {
        let (hit, cutoff) = (hit.brief(), self.renderer.search.evalue);
        cutoff.is_infinite()
            || self.renderer.evalue(query, hit.points(), hit.subject_len).is_none_or(|evalue| evalue <= cutoff)
    }

    /// The best match is taken to be a copy of the query inside a typical protein.
    fn is_too_short(&self, query: &Sequence) -> bool {
        const TYPICAL_SUBJECT: usize = 350;
        let probes = self.renderer.search.reader.probes(&query.residues);
        let scores = probes.iter().map(|probe| self.renderer.search.scheme.scoring.perfect_score(probe.letters()));
        let subject_len = TYPICAL_SUBJECT.max(query.residues.len()) as u64 * self.renderer.search.program.units()[1];
        let best = self.renderer.evalue(query, scores.max().unwrap_or(0) as f64, subject_len);
        best.is_some_and(|evalue| evalue > self.renderer.search.evalue)
    }

    /// Each line's alignment, or none at all if the CPU would be quicker.
    fn trace_on_gpu(&self, lines: &[Line], aligner: &mut Option<Aligner>) -> Result<Vec<Option<Alignment>>> {
        let (Run { engine, pool, stop, .. }, scoring) = (self.renderer.run, &self.renderer.search.scheme.scoring);
        let hits = (0..).zip(lines).filter_map(|(place, line)| match line {
            Line::Hit(shown, hit, _) => Some((place, shown.letters(), *hit)),
            _ => None,
        });
        let cells: f64 = hits.clone().map(|(_, query, hit)| query.len() as f64 * hit.brief().subject_len as f64).sum();
        let mut traced = vec![None; lines.len()];
        if self.renderer.search.needs.alignment
            && self.renderer.search.has_one_plain_alignment()
            && self.renderer.search.profile.is_none()
            && cells > GPU_TRACE_CELLS * engine.threads as f64
            && let Backend::Gpu(gpus) = self.renderer.run.backend()?
        {
            let loaded: Vec<_> = hits.clone().map(|(.., hit)| hit.load()).collect::<Result<_>>()?;
            let list: Vec<_> =
                hits.clone().zip(&loaded).map(|((_, query, _), hit)| (query, &hit.subject.residues[..])).collect();
            let ready = aligner.take().map_or_else(|| Aligner::on(&gpus[0], scoring, Ends::Local), Ok)?;
            let method = Method { scoring, ends: Ends::Local, simd: engine.simd, pool, stop };
            let paths = aligner.insert(ready).align_list(&list, &method)?;
            hits.zip(paths).for_each(|((place, ..), path)| traced[place] = Some(path));
        }
        Ok(traced)
    }

    fn render(&self, line: &Line, traced: Option<Alignment>) -> Result<Vec<T>> {
        let (Self { renderer, sink }, context, mut out) = (self, &self.renderer.context, Vec::new());
        renderer.run.stop.check()?;
        match line {
            Line::Head => sink.head(context, &mut out),
            Line::Query(query, hits) => sink.query(context, &mut out, &renderer.query_record(query), *hits),
            Line::Hit(shown, hit, place) => {
                renderer.with_row(shown, &*hit.load()?, *place, traced, &mut |row| sink.hit(context, &mut out, row))?
            }
        }
        Ok(out)
    }
}

pub fn finish<T: Send>(
    search: &Search,
    tally: &Tally,
    sink: &dyn HitSink<Item = T>,
    mut results: Results,
    run: &Run,
) -> Result<()> {
    let queries = counted(tally.queries, "query");
    run.stats.count("queries", tally.queries);
    if results.is_part() {
        return results.publish(format_args!("{} for {queries}", counted(tally.hits, "candidate")));
    }
    let mut tail = Vec::new();
    sink.tail(&mut tail, tally.queries);
    sink.deliver(tail, &mut results)?;
    advise(search, tally, run);
    run.stats.count("hits", tally.hits);
    run.stats.count("queries_cut_short", tally.cut_short);
    let hits = counted(tally.hits, "hit");
    results.publish(format_args!("{hits} for {queries}; {} had more than --top", tally.cut_short))
}

pub fn warn_without_statistics(search: &Search, run: &Run) {
    let Scheme { name, scoring, statistics: None } = &search.scheme else { return };
    let (open, extend) = (scoring.gap_open, scoring.gap_extend);
    run.progress.warn(format_args!(
        "no statistics are known for {name} with gaps {open}/{extend}: E-values and bit scores are NA"
    ));
}

fn advise(search: &Search, tally: &Tally, run: &Run) {
    if let Some(which) = tally.too_short.subject_of(["is", "are"]) {
        let cutoff = search.evalue;
        run.progress.warn(format_args!(
            "{which} too short to pass -e {cutoff:e} even with a perfect match; raise -e, or use `seqsweep locate`"
        ));
    }
    if let Some(which) = tally.repetitive.subject_of(["has most of its", "have most of their"]) {
        run.progress.note(format_args!("{which} hits in stretches of low complexity; --mask would hide those"));
    }
}
