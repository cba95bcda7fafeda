//! One round: some queries with their subjects, aligned and then rendered in parallel.

use super::pass::Pass;
use super::plot::Plot;
use super::reducer::{Found, Tally};
use super::shard::frame_of;
use super::solver::Solver;
use super::strands::{self, MINUS, Scored, Stranded, Turned};
use crate::bio::statistics::Space;
use crate::error::{Error, Result};
use crate::output::{Hit, Record};
use crate::pairwise::{Alignment, Detail, Ends, Identity, Method, Pairs};
use crate::pipeline::WorkerContext;
use rayon::prelude::*;
use std::cmp::Reverse;
use std::ops::Range;

/// About what one thread renders at a time, and how many such chunks of each thread are sent together.
const CHUNK_BYTES: usize = 1 << 18;
const CHUNKS_PER_THREAD: usize = 2;

pub struct Round<'a, T> {
    pub pass: &'a Pass<'a, T>,
    /// The one whose turn it is, in a sharded job.
    pub shard: u32,
    pub queries: &'a [Record<'a>],
    pub subjects: &'a [Record<'a>],
    pub pairs: Pairs<'a>,
    /// The reverse complement of each query, unless only the plus strand is wanted.
    pub reversed: &'a [&'a [u8]],
}

impl<T: Send> Round<'_, T> {
    pub fn run(&self, aligner: &mut Solver, context: &WorkerContext<Found<T>>) -> Result<()> {
        self.refuse_overflow()?;
        let is_part = self.pass.run.options.shard.is_some();
        match self.pass.detail {
            Detail::Score if is_part => self.send_frames::<i32>(aligner, context)?,
            Detail::Identity if is_part => self.send_frames::<Identity>(aligner, context)?,
            Detail::Path if is_part => self.send_frames::<Alignment>(aligner, context)?,
            Detail::Score => {
                let scores = self.solve::<i32>(aligner, context)?;
                self.send_rows(|place| (scores[place].outcome, scores[place].minus, None), context)?;
            }
            Detail::Identity => {
                let counts = self.solve::<Identity>(aligner, context)?;
                self.send_measures(|place, _, _| counts[place].outcome, context)?;
            }
            Detail::Path => {
                let paths = self.solve::<Alignment>(aligner, context)?;
                let matrix = &self.pass.align.scheme.scoring.matrix;
                let path = |place: usize| &paths[place].outcome;
                self.send_rows(|place| (path(place).score, paths[place].minus, Some(path(place))), context)?;
                self.send_measures(
                    |place, query, subject| {
                        let queries = if paths[place].minus { self.reversed } else { self.pairs.queries };
                        Identity::count(path(place), queries[query], self.pairs.subjects[subject], matrix)
                    },
                    context,
                )?;
                if let (Some(Plot::Dots(_)), Some((place, ..))) = (self.pass.plot, self.wanted(0..paths.len()).next()) {
                    context.send(Found::Path(paths[place].clone()))?;
                }
                // One thread would take as long to free the paths as a GPU took to find them.
                context.pool.install(|| paths.into_par_iter().for_each(drop));
            }
        }
        let rows = || (0..self.queries.len()).map(|query| self.pairs.subjects_of(query).len() as u64);
        let queries = rows().filter(|&pairs| pairs > 0).count() as u64;
        let cells = self.pairs.cells() * self.pass.align.strands_tried() as f64;
        context.send(Found::Tally(Tally { queries, pairs: rows().sum(), cells }))
    }

    fn refuse_overflow(&self) -> Result<()> {
        let (ends, scoring) = (self.pass.align.ends, &self.pass.align.scheme.scoring);
        let longest = |list: &[&[u8]]| list.iter().map(|residues| residues.len()).fold(0, usize::max);
        if ends.holds(longest(self.pairs.queries), longest(self.pairs.subjects), scoring) {
            return Ok(());
        }
        let pairs = self
            .wanted(0..self.pairs.places())
            .map(|(_, query, subject)| (&self.queries[query], &self.subjects[subject]));
        pairs.into_iter().try_for_each(|(query, subject)| {
            if ends.holds(query.residues.len(), subject.residues.len(), scoring) {
                return Ok(());
            }
            let [query, subject] = [query, subject].map(|record| String::from_utf8_lossy(&record.id()).into_owned());
            Err(Error::Input(format!(
                "the score of {query} with {subject} could pass the limit of ±{}; use smaller scores and gap costs",
                Ends::SCORE_LIMIT
            )))
        })
    }

    fn solve<O: Scored>(&self, aligner: &mut Solver, context: &WorkerContext<Found<T>>) -> Result<Vec<Stranded<O>>> {
        if let Some(solved) = self.pass.solved {
            return solved.read(self.shard, self.pairs, self.pass.align.strands, context.pool);
        }
        let (align, simd) = (self.pass.align, self.pass.run.engine.simd);
        let method =
            Method { scoring: &align.scheme.scoring, ends: align.ends, simd, pool: context.pool, stop: context.stop };
        self.pass.timed(|| strands::solve(align.strands, self.pairs, self.reversed, &mut (aligner, &method)))
    }

    fn send_frames<O: Scored>(&self, aligner: &mut Solver, context: &WorkerContext<Found<T>>) -> Result<()> {
        let (outcomes, strands) = (self.solve::<O>(aligner, context)?, self.pass.align.strands);
        let frames = (0..self.queries.len())
            .into_par_iter()
            .flat_map_iter(|query| frame_of(&outcomes, self.pairs, query, strands));
        context.send(Found::Frames(context.pool.install(|| frames.collect())))
    }

    /// Each of these places that holds a pair, with its query and subject.
    fn wanted(&self, places: Range<usize>) -> impl Iterator<Item = (usize, usize, usize)> {
        places.filter_map(|place| self.pairs.at(place).map(|(query, subject)| (place, query, subject)))
    }

    /// Makes something of each chunk of places, and sends those in order.
    fn send_chunks<O: Send>(
        &self,
        bytes_per_pair: usize,
        make: impl Fn(Range<usize>) -> O + Sync,
        wrap: impl Fn(Vec<O>) -> Found<T>,
        context: &WorkerContext<Found<T>>,
    ) -> Result<()> {
        let (places, len) = (self.pairs.places(), CHUNK_BYTES.div_ceil(bytes_per_pair));
        let starts: Vec<_> = (0..places).step_by(len).collect();
        starts.chunks(CHUNKS_PER_THREAD * context.pool.current_num_threads()).try_for_each(|starts| {
            context.stop.check()?;
            let made = starts.par_iter().with_max_len(1).map(|&start| make(start..places.min(start + len)));
            context.send(wrap(context.pool.install(|| made.collect())))
        })
    }

    fn send_rows<'p>(
        &self,
        found: impl Fn(usize) -> (i32, bool, Option<&'p Alignment>) + Sync,
        context: &WorkerContext<Found<T>>,
    ) -> Result<()> {
        let Pass { align, sink: Some(sink), context: shared, .. } = self.pass else { return Ok(()) };
        let needs = sink.needs();
        let mean = |list: &[&[u8]]| list.iter().map(|residues| residues.len()).sum::<usize>() / list.len().max(1);
        let letters =
            if self.pass.detail == Detail::Path { mean(self.pairs.queries) + mean(self.pairs.subjects) } else { 0 };
        let best_subject = |query: usize| {
            self.pairs
                .subjects_of(query)
                .max_by_key(|&subject| (found(self.pairs.place(query, subject)).0, Reverse(subject)))
        };
        let primaries: Vec<_> = (0..self.queries.len()).filter(|_| needs.references).map(best_subject).collect();
        let statistics = align.scheme.statistics.filter(|_| align.ends == Ends::Local && needs.statistics);
        let render = |places: Range<usize>| {
            let mut items = Vec::new();
            for (place, row, column) in self.wanted(places) {
                let (score, minus, mut alignment) = found(place);
                let (mut query, mut subject) = (self.queries[row], self.subjects[column]);
                let space = Space { query: query.len, subject: subject.len, letters: subject.len, records: 1 };
                let evalue = statistics.map(|statistics| statistics.evalue(score.into(), space));
                let bits = statistics.map(|statistics| statistics.bits(score.into()));
                let (is_primary, columns) = (primaries.get(row) == Some(&Some(column)), self.pairs.subjects_of(row));
                if column == columns.start {
                    sink.query(shared, &mut items, &query, columns.len() as u64);
                }
                let turned;
                match alignment {
                    _ if !minus => {}
                    _ if needs.references => query = Record { residues: self.reversed[row], frame: MINUS, ..query },
                    Some(path) => {
                        turned = Turned::new(path, &query, &subject);
                        (alignment, subject) = (Some(&turned.path), turned.subject(subject));
                    }
                    None => subject.frame = MINUS,
                }
                sink.hit(
                    shared,
                    &mut items,
                    &Hit { query, subject, score, evalue, bits, alignment, is_primary, covered: None },
                );
            }
            items
        };
        self.send_chunks(32 + letters, render, Found::Rows, context)
    }

    /// Sends the distances and the heat map's identities, where those are wanted. `counts` takes a place, its query
    /// and its subject.
    fn send_measures(
        &self,
        counts: impl Fn(usize, usize, usize) -> Identity + Sync,
        context: &WorkerContext<Found<T>>,
    ) -> Result<()> {
        let align = self.pass.align;
        let count = |(place, query, subject): (usize, usize, usize)| {
            (counts(place, query, subject), self.pairs.queries[query].len().min(self.pairs.subjects[subject].len()))
        };
        if self.pass.sink.is_none() {
            let distance =
                |(counts, shorter)| align.measure().distance(counts, shorter, align.sequence_type).to_le_bytes();
            let distances = |places| self.wanted(places).map(count).map(distance).collect::<Vec<_>>().into_flattened();
            self.send_chunks(4, distances, Found::Distances, context)?;
        }
        if let Some(Plot::Heat(map)) = self.pass.plot {
            let heat = |pair: (usize, usize, usize)| {
                let (counts, shorter) = count(pair);
                (
                    map.cell(self.queries[pair.1].index, self.subjects[pair.2].index),
                    align.measure().identity(counts, shorter),
                )
            };
            self.send_chunks(8, |places| self.wanted(places).map(heat).collect(), Found::Heat, context)?;
        }
        Ok(())
    }
}
