//! Traces and prints the hits, in parallel and in order.

use super::hit::Hit;
use super::store::{Ranked, Store};
use super::{Search, name_of};
use crate::error::{Error, Result};
use crate::input::Sequence;
use crate::output::{self, Printer, Record};
use crate::pairwise::{Aligner, Alignment, Ends, Method, Pair};
use crate::pipeline::{Backend, Run};
use rayon::prelude::*;
use std::path::PathBuf;

/// Lines that are rendered together: enough to keep all threads busy, and a bound on the memory.
const LINES_AT_ONCE: usize = 8192;
/// With more cells than this for each thread, those lines are traced sooner on a GPU.
const GPU_TRACE_CELLS: f64 = 1e8;

pub struct Report<'a> {
    search: &'a Search,
    run: &'a Run,
    query_paths: &'a [PathBuf],
    printer: Printer<'a>,
    /// The database size that E-values are for.
    letters: u64,
}

/// What the summary says of the queries.
#[derive(Clone, Default, serde::Serialize, serde::Deserialize)]
pub struct Tally {
    pub queries: u64,
    pub hits: u64,
    /// Queries whose next hit would have been printed too.
    pub cut_short: u64,
    /// Queries that no match could get past `-e`, and the first of them.
    pub too_short: u64,
    pub first_too_short: Option<String>,
}

enum Line<'a> {
    Head,
    Query(&'a Sequence, u64),
    Hit(&'a Sequence, Ranked<'a>),
}

impl<'a> Report<'a> {
    pub fn new(
        search: &'a Search,
        run: &'a Run,
        queries: &'a [PathBuf],
        database: &'a [PathBuf],
        letters: u64,
    ) -> Self {
        let (printer, letters) = (search.printer(database), search.dbsize.unwrap_or(letters));
        Self { search, run, query_paths: queries, printer, letters }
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
        let (mut tally, mut lines) = (before.clone(), Vec::new());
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
            push(Line::Query(query, self.count(query, store.ranked(place)?, &mut tally)?))?;
            for hit in store.ranked(place)?.take(self.search.top) {
                let hit = hit?;
                if self.passes(query, &hit) {
                    push(Line::Hit(query, hit))?;
                }
            }
            self.run.progress.advance(place as u64 + 1, 0);
        }
        flush(&mut lines)?;
        self.run.progress.end();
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
        for (rank, hit) in hits.take(self.search.keep()).enumerate() {
            self.run.stop.check()?;
            *(if rank < self.search.top { &mut rows } else { &mut tally.cut_short }) +=
                u64::from(self.passes(query, &hit?));
        }
        (tally.queries, tally.hits) = (tally.queries + 1, tally.hits + rows);
        if self.is_too_short(query) {
            tally.too_short += 1;
            tally.first_too_short.get_or_insert_with(|| name_of(query));
        }
        Ok(rows)
    }

    fn passes(&self, query: &Sequence, hit: &Ranked) -> bool {
        let ((score, subject_len), cutoff) = (hit.score_and_subject_len(), self.search.evalue);
        cutoff.is_infinite() || self.evalue(query, score, subject_len).is_none_or(|evalue| evalue <= cutoff)
    }

    /// The best match is taken to be a copy of the query inside a typical protein.
    fn is_too_short(&self, query: &Sequence) -> bool {
        const TYPICAL_SUBJECT: u64 = 350;
        let score = self.search.scheme.scoring.perfect_score(&query.residues) as i32;
        let best = self.evalue(query, score, TYPICAL_SUBJECT.max(query.residues.len() as u64));
        best.is_some_and(|evalue| evalue > self.search.evalue)
    }

    fn evalue(&self, query: &Sequence, score: i32, subject_len: u64) -> Option<f64> {
        Some(self.search.scheme.statistics?.evalue(score, query.residues.len() as u64, subject_len, self.letters))
    }

    fn query_record<'b>(&'b self, query: &'b Sequence) -> Record<'b> {
        let Sequence { index, file, title, residues } = query;
        let file = &self.query_paths[*file as usize];
        Record { title, index: *index, file, len: residues.len() as u64, residues, offset: 0 }
    }

    /// Each line's alignment, or none at all if the CPU would be quicker.
    fn trace_on_gpu(&self, lines: &[Line], aligner: &mut Option<Aligner>) -> Result<Vec<Option<Alignment>>> {
        let (Run { settings, pool, stop, .. }, scoring) = (self.run, &self.search.scheme.scoring);
        let hits = (0..).zip(lines).filter_map(|(place, line)| match *line {
            Line::Hit(query, hit) => Some((place, &query.residues[..], hit)),
            _ => None,
        });
        let cells: f64 =
            hits.clone().map(|(_, query, hit)| query.len() as f64 * hit.score_and_subject_len().1 as f64).sum();
        let mut traced = vec![None; lines.len()];
        if self.search.format.needs_alignment()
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
        match *line {
            Line::Head => self.printer.head(&mut text),
            Line::Query(query, hits) => self.printer.query_head(&mut text, &self.query_record(query), hits),
            Line::Hit(query, hit) => self.render_hit(&mut text, query, &*hit.load()?, traced)?,
        }
        Ok(text)
    }

    fn render_hit(&self, text: &mut Vec<u8>, query: &Sequence, hit: &Hit, traced: Option<Alignment>) -> Result<()> {
        let (scheme, subject) = (&self.search.scheme, &*hit.subject);
        let (simd, stop) = (self.run.settings.simd, Some(&self.run.stop));
        let pair = Pair {
            query: &query.residues,
            subject: &subject.residues,
            scoring: &scheme.scoring,
            ends: Ends::Local,
            simd,
            stop,
        };
        let mut alignment =
            self.search.format.needs_alignment().then(|| traced.map_or_else(|| pair.align(), Ok)).transpose()?;
        if let Some(alignment) = &mut alignment {
            // The traceback is a second, independent computation of the score, so faulty hardware shows here.
            if alignment.score != hit.score {
                let (swept, traced, record) = (hit.score, alignment.score, subject.index + 1);
                return Err(Error::Check(format!(
                    "record {record} scored {swept} in the scan but {traced} when traced; run `seqsweep doctor`"
                )));
            }
            alignment.shift_subject(subject.offset as usize);
        }
        let subject = Record {
            title: &subject.title,
            index: subject.index,
            file: &self.printer.database[subject.file as usize],
            len: hit.subject_len,
            residues: &subject.residues,
            offset: subject.offset as usize,
        };
        let (evalue, bits) = (
            self.evalue(query, hit.score, hit.subject_len),
            scheme.statistics.map(|statistics| statistics.bits(hit.score)),
        );
        let (query, alignment) = (self.query_record(query), alignment.as_ref());
        self.printer.hit(text, &output::Hit { query, subject, score: hit.score, evalue, bits, alignment });
        Ok(())
    }
}
