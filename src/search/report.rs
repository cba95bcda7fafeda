//! Traces and prints the hits, in parallel and in order.

use super::program::Reader;
use super::render::Shown;
use super::store::{Ranked, Store};
use super::{Search, name_of};
use crate::bio::statistics::Space;
use crate::error::Result;
use crate::input::Sequence;
use crate::output::Printer;
use crate::pairwise::{Aligner, Alignment, Ends, Method};
use crate::pipeline::{Backend, Run, Totals};
use rayon::prelude::*;
use std::path::PathBuf;
use std::sync::atomic::AtomicU64;
use std::sync::{Arc, OnceLock};

/// Lines that are rendered together: enough to keep all threads busy, and a bound on the memory.
const LINES_AT_ONCE: usize = 8192;
/// With more cells than this for each thread, those lines are traced sooner on a GPU.
const GPU_TRACE_CELLS: f64 = 1e8;

pub struct Report<'a> {
    pub(super) search: &'a Search,
    reader: &'a Reader,
    pub(super) run: &'a Run,
    pub(super) query_paths: &'a [PathBuf],
    pub(super) printer: Printer<'a>,
    /// The database size that E-values are for.
    size: Totals,
}

/// What the summary says of the queries.
#[derive(Clone, Default, serde::Serialize, serde::Deserialize)]
pub struct Tally {
    pub queries: u64,
    pub hits: u64,
    /// Queries whose next hit would have been printed too.
    pub cut_short: u64,
    /// Queries that no match could get past `-e`.
    pub too_short: Named,
    /// Queries most of whose hits lie in stretches of low complexity.
    pub repetitive: Named,
}

/// Some queries, and the first of them.
#[derive(Clone, Default, serde::Serialize, serde::Deserialize)]
pub struct Named {
    count: u64,
    first: String,
}

impl Named {
    fn add(&mut self, query: &Sequence) {
        if self.count == 0 {
            self.first = name_of(query);
        }
        self.count = self.count.saturating_add(1);
    }

    /// The start of a sentence, with the verb's form for one query or for several.
    pub fn subject_of(&self, [one, several]: [&str; 2]) -> Option<String> {
        Some(match self.count.checked_sub(1)? {
            0 => format!("query {} {one}", self.first),
            more => format!("query {} and {more} more {several}", self.first),
        })
    }
}

enum Line<'a> {
    Head,
    Query(&'a Sequence, u64),
    /// With whether it is the query's first.
    Hit(Arc<Shown<'a>>, Ranked<'a>, bool),
}

impl<'a> Report<'a> {
    pub fn new(
        search: &'a Search,
        reader: &'a Reader,
        run: &'a Run,
        queries: &'a [PathBuf],
        database: &'a [PathBuf],
        totals: Totals,
    ) -> Self {
        let size = Totals { residues: search.dbsize.unwrap_or(totals.residues), ..totals };
        Self { search, reader, run, query_paths: queries, printer: search.printer(database), size }
    }

    /// Gives `emit` the text of a block's lines after the first `skipped`, and adds the block to the tally.
    pub fn write(
        &self,
        queries: &[Sequence],
        store: &Store,
        before: &Tally,
        mut skipped: u64,
        emit: &mut dyn FnMut(Vec<Vec<u8>>) -> Result<()>,
    ) -> Result<Tally> {
        let in_repeats: Vec<_> = queries.iter().map(|_| AtomicU64::new(0)).collect();
        let (mut tally, mut lines, mut rows) = (before.clone(), Vec::new(), Vec::new());
        let mut aligner = None;
        let mut flush = |lines: &mut Vec<Line>| {
            let traced = self.trace_on_gpu(lines, &mut aligner)?;
            let render = || {
                lines.par_drain(..).zip(traced).with_max_len(1).map(|(line, path)| self.render(&line, path)).collect()
            };
            emit(self.run.pool.install::<_, Result<_>>(render)?)
        };
        let mut push = |line| {
            match skipped.checked_sub(1) {
                Some(left) => skipped = left,
                None => lines.push(line),
            }
            if lines.len() == LINES_AT_ONCE { flush(&mut lines) } else { self.run.stop.check() }
        };
        if before.queries == 0 {
            push(Line::Head)?;
        }
        self.run.progress.begin(Some(queries.len() as u64));
        for (place, query) in queries.iter().enumerate() {
            let probes =
                self.reader.probes(&query.residues).into_iter().map(|probe| (probe, OnceLock::new())).collect();
            let shown = Arc::new(Shown { query, probes, in_repeats: &in_repeats[place] });
            rows.push(self.count(&shown, store.ranked(place)?, &mut tally)?);
            push(Line::Query(query, rows[place]))?;
            let mut is_first = true;
            for hit in self.search.listed(store.ranked(place)?) {
                if let (hit, true) = hit?
                    && self.passes(query, &hit)
                {
                    push(Line::Hit(shown.clone(), hit, std::mem::take(&mut is_first)))?;
                }
            }
            self.run.progress.advance(place as u64 + 1, 0);
        }
        flush(&mut lines)?;
        drop(lines);
        self.run.progress.end();
        for ((query, rows), in_repeats) in queries.iter().zip(rows).zip(in_repeats) {
            if 2 * in_repeats.into_inner() > rows {
                tally.repetitive.add(query);
            }
        }
        Ok(tally)
    }

    /// Adds a query to the tally, and gives the number of its rows, which some formats print first.
    fn count<'b>(
        &self,
        shown: &Shown,
        hits: impl Iterator<Item = Result<Ranked<'b>>>,
        tally: &mut Tally,
    ) -> Result<u64> {
        let (mut rows, query) = (0, shown.query);
        for hit in self.search.listed(hits) {
            self.run.stop.check()?;
            let (hit, is_listed) = hit?;
            *(if is_listed { &mut rows } else { &mut tally.cut_short }) += u64::from(self.passes(query, &hit));
        }
        (tally.queries, tally.hits) = (tally.queries + 1, tally.hits + rows);
        if self.is_too_short(shown) {
            tally.too_short.add(query);
        }
        Ok(rows)
    }

    fn passes(&self, query: &Sequence, hit: &Ranked) -> bool {
        let (hit, cutoff) = (hit.brief(), self.search.evalue);
        cutoff.is_infinite() || self.evalue(query, hit.points(), hit.subject_len).is_none_or(|evalue| evalue <= cutoff)
    }

    /// The best match is taken to be a copy of the query inside a typical protein.
    fn is_too_short(&self, Shown { query, probes, .. }: &Shown) -> bool {
        const TYPICAL_SUBJECT: usize = 350;
        let scores = probes.iter().map(|(probe, _)| self.search.scheme.scoring.perfect_score(&probe.residues));
        let subject_len = TYPICAL_SUBJECT.max(query.residues.len()) as u64 * self.search.program.units()[1];
        let best = self.evalue(query, scores.max().unwrap_or(0) as f64, subject_len);
        best.is_some_and(|evalue| evalue > self.search.evalue)
    }

    pub(super) fn evalue(&self, query: &Sequence, score: f64, subject_len: u64) -> Option<f64> {
        let [query_unit, unit] = self.search.program.units();
        let (query, subject) = (query.residues.len() as u64 / query_unit, (subject_len / unit).max(1));
        let space = Space { query, subject, letters: self.size.residues / unit, records: self.size.records };
        Some(self.search.scheme.statistics?.evalue(score, space))
    }

    /// Each line's alignment, or none at all if the CPU would be quicker.
    fn trace_on_gpu(&self, lines: &[Line], aligner: &mut Option<Aligner>) -> Result<Vec<Option<Alignment>>> {
        let (Run { settings, pool, stop, .. }, scoring) = (self.run, &self.search.scheme.scoring);
        let hits = (0..).zip(lines).filter_map(|(place, line)| match line {
            Line::Hit(shown, hit, _) => Some((place, &shown.query.residues[..], *hit)),
            _ => None,
        });
        let cells: f64 = hits.clone().map(|(_, query, hit)| query.len() as f64 * hit.brief().subject_len as f64).sum();
        let mut traced = vec![None; lines.len()];
        if self.search.format.needs_alignment()
            && self.search.has_one_plain_alignment()
            && self.search.profile.is_none()
            && cells > GPU_TRACE_CELLS * settings.threads as f64
            && let Backend::Gpu(gpus) = self.run.backend()?
        {
            let loaded: Vec<_> = hits.clone().map(|(.., hit)| hit.load()).collect::<Result<_>>()?;
            let list: Vec<_> =
                hits.clone().zip(&loaded).map(|((_, query, _), hit)| (query, &hit.subject.residues[..])).collect();
            let ready = aligner.take().map_or_else(|| Aligner::on(&gpus[0], scoring, Ends::Local), Ok)?;
            let method = Method { scoring, ends: Ends::Local, simd: settings.simd, pool, stop };
            let paths = aligner.insert(ready).align_list(&list, &method)?;
            hits.zip(paths).for_each(|((place, ..), path)| traced[place] = Some(path));
        }
        Ok(traced)
    }

    fn render(&self, line: &Line, traced: Option<Alignment>) -> Result<Vec<u8>> {
        self.run.stop.check()?;
        let mut text = Vec::new();
        match line {
            Line::Head => self.printer.head(&mut text),
            Line::Query(query, hits) => self.printer.query_head(&mut text, &self.query_record(query), *hits),
            Line::Hit(shown, hit, is_first) => return self.render_hit(shown, &*hit.load()?, *is_first, traced),
        }
        Ok(text)
    }
}
