//! One round: some queries with their subjects, aligned and then rendered in parallel.

use super::Output;
use super::pass::Pass;
use super::plot::Plot;
use super::reducer::{Found, Tally};
use super::shard::frame_of;
use super::solver::Solver;
use crate::bio::statistics::Space;
use crate::error::{Error, Result};
use crate::output::{Hit, Record, sam};
use crate::pairwise::{Alignment, Detail, Ends, Identity, Method, Outcome, Pairs};
use crate::pipeline::Sink;
use rayon::prelude::*;
use std::cmp::Reverse;
use std::ops::Range;

/// About what one thread renders at a time, and how many such chunks of each thread are sent together.
const CHUNK_BYTES: usize = 1 << 18;
const CHUNKS_PER_THREAD: usize = 2;

pub struct Round<'a> {
    pub pass: &'a Pass<'a>,
    /// The one whose turn it is, in a sharded job.
    pub shard: u32,
    pub queries: &'a [Record<'a>],
    pub subjects: &'a [Record<'a>],
    pub pairs: Pairs<'a>,
}

impl Round<'_> {
    pub fn run(&self, aligner: &mut Solver, sink: &Sink<Found>) -> Result<()> {
        self.refuse_overflow()?;
        let is_part = self.pass.run.settings.shard.is_some();
        match self.pass.detail {
            Detail::Score if is_part => self.send_frames::<i32>(aligner, sink)?,
            Detail::Identity if is_part => self.send_frames::<Identity>(aligner, sink)?,
            Detail::Path if is_part => self.send_frames::<Alignment>(aligner, sink)?,
            Detail::Score => {
                let scores = self.solve::<i32>(aligner, sink)?;
                self.send_rows(|place| (scores[place], None), sink)?;
            }
            Detail::Identity => {
                let counts = self.solve::<Identity>(aligner, sink)?;
                self.send_measures(|place, _, _| counts[place], sink)?;
            }
            Detail::Path => {
                let paths = self.solve::<Alignment>(aligner, sink)?;
                let matrix = &self.pass.align.scheme.scoring.matrix;
                self.send_rows(|place| (paths[place].score, Some(&paths[place])), sink)?;
                self.send_measures(
                    |place, query, subject| Identity::count(&paths[place], query, subject, matrix),
                    sink,
                )?;
                if let (Some(Plot::Dots(_)), Some((place, ..))) = (self.pass.plot, self.wanted(0..paths.len()).next()) {
                    sink.send(Found::Path(paths[place].clone()))?;
                }
                // One thread would take as long to free the paths as a GPU took to find them.
                sink.pool.install(|| paths.into_par_iter().for_each(drop));
            }
        }
        let rows = || (0..self.queries.len()).map(|query| self.pairs.subjects_of(query).len() as u64);
        let queries = rows().filter(|&pairs| pairs > 0).count() as u64;
        sink.send(Found::Tally(Tally { queries, pairs: rows().sum(), cells: self.pairs.cells() }))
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

    fn solve<T: Outcome>(&self, aligner: &mut Solver, sink: &Sink<Found>) -> Result<Vec<T>> {
        if let Some(solved) = self.pass.solved {
            return solved.read(self.shard, self.pairs, sink.pool);
        }
        let (align, simd) = (self.pass.align, self.pass.run.settings.simd);
        let method =
            Method { scoring: &align.scheme.scoring, ends: align.ends, simd, pool: sink.pool, stop: sink.stop };
        self.pass.timed(|| aligner.solve(self.pairs, &method))
    }

    fn send_frames<T: Outcome>(&self, aligner: &mut Solver, sink: &Sink<Found>) -> Result<()> {
        let outcomes = self.solve::<T>(aligner, sink)?;
        let frames =
            (0..self.queries.len()).into_par_iter().flat_map_iter(|query| frame_of(&outcomes, self.pairs, query));
        sink.send(Found::Text(vec![sink.pool.install(|| frames.collect())]))
    }

    /// Each of these places that holds a pair, with its query and subject.
    fn wanted(&self, places: Range<usize>) -> impl Iterator<Item = (usize, usize, usize)> {
        places.filter_map(|place| self.pairs.at(place).map(|(query, subject)| (place, query, subject)))
    }

    /// Makes something of each chunk of places, and sends those in order.
    fn send_chunks<T: Send>(
        &self,
        bytes_per_pair: usize,
        make: impl Fn(Range<usize>) -> T + Sync,
        wrap: impl Fn(Vec<T>) -> Found,
        sink: &Sink<Found>,
    ) -> Result<()> {
        let (places, len) = (self.pairs.places(), CHUNK_BYTES.div_ceil(bytes_per_pair));
        let starts: Vec<_> = (0..places).step_by(len).collect();
        starts.chunks(CHUNKS_PER_THREAD * sink.pool.current_num_threads()).try_for_each(|starts| {
            sink.stop.check()?;
            let made = starts.par_iter().with_max_len(1).map(|&start| make(start..places.min(start + len)));
            sink.send(wrap(sink.pool.install(|| made.collect())))
        })
    }

    fn send_rows<'p>(
        &self,
        found: impl Fn(usize) -> (i32, Option<&'p Alignment>) + Sync,
        sink: &Sink<Found>,
    ) -> Result<()> {
        let Pass { align, printer, .. } = self.pass;
        let mean = |list: &[&[u8]]| list.iter().map(|residues| residues.len()).sum::<usize>() / list.len().max(1);
        let letters =
            if self.pass.detail == Detail::Path { mean(self.pairs.queries) + mean(self.pairs.subjects) } else { 0 };
        let best_subject = |query: usize| {
            self.pairs
                .subjects_of(query)
                .max_by_key(|&subject| (found(self.pairs.place(query, subject)).0, Reverse(subject)))
        };
        let primaries: Vec<_> = match align.output {
            Output::Phylip => return Ok(()),
            Output::Sam => (0..self.queries.len()).map(best_subject).collect(),
            Output::Alignments(_) => Vec::new(),
        };
        let statistics =
            align.scheme.statistics.filter(|_| align.ends == Ends::Local && printer.format.shows_statistics());
        let render = |places: Range<usize>| {
            let mut text = Vec::with_capacity(CHUNK_BYTES);
            for (place, row, column) in self.wanted(places) {
                let ((score, alignment), query, subject) = (found(place), self.queries[row], self.subjects[column]);
                let space = Space { query: query.len, subject: subject.len, letters: subject.len, records: 1 };
                let evalue = statistics.map(|statistics| statistics.evalue(score.into(), space));
                let bits = statistics.map(|statistics| statistics.bits(score.into()));
                let (hit, columns) =
                    (Hit { query, subject, score, evalue, bits, alignment }, self.pairs.subjects_of(row));
                if let Some(&primary) = primaries.get(row) {
                    sam::row(printer, &mut text, &hit, primary == Some(column));
                    continue;
                }
                if column == columns.start {
                    printer.query_head(&mut text, &query, columns.len() as u64);
                }
                printer.hit(&mut text, &hit);
            }
            text
        };
        self.send_chunks(32 + letters, render, Found::Text, sink)
    }

    /// Sends the distances and the heat map's identities, where those are wanted.
    fn send_measures(&self, counts: impl Fn(usize, &[u8], &[u8]) -> Identity + Sync, sink: &Sink<Found>) -> Result<()> {
        let align = self.pass.align;
        let count = |(place, query, subject): (usize, usize, usize)| {
            let (query, subject) = (self.pairs.queries[query], self.pairs.subjects[subject]);
            (counts(place, query, subject), query.len().min(subject.len()))
        };
        if matches!(align.output, Output::Phylip) {
            let distance =
                |(counts, shorter)| align.measure.distance(counts, shorter, align.sequence_type).to_le_bytes();
            let distances = |places| self.wanted(places).map(count).map(distance).collect::<Vec<_>>().into_flattened();
            self.send_chunks(4, distances, Found::Distances, sink)?;
        }
        if let Some(Plot::Heat(map)) = self.pass.plot {
            let heat = |pair: (usize, usize, usize)| {
                let (counts, shorter) = count(pair);
                (
                    map.cell(self.queries[pair.1].index, self.subjects[pair.2].index),
                    align.measure.identity(counts, shorter),
                )
            };
            self.send_chunks(8, |places| self.wanted(places).map(heat).collect(), Found::Heat, sink)?;
        }
        Ok(())
    }
}
