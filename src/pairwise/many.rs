//! Which pairs are wanted, and how they are aligned.

use super::grid::Filler;
use super::outcome::Detail;
use super::{Alignment, Ends, Outcome, Pair};
use crate::bio::scoring::Scoring;
use crate::device::Simd;
use crate::error::Result;
use crate::stop::Stop;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pairing {
    /// Query k with subject k.
    Zip,
    All,
    /// Query k with the subjects from k + this on.
    From(usize),
}

/// No sequence is empty, and [`Ends::holds`] for every pair.
///
/// Results are in order of query, then subject. Those that [`Pairing::From`] leaves out keep their places.
#[derive(Clone, Copy)]
pub struct Pairs<'a> {
    pub queries: &'a [&'a [u8]],
    pub subjects: &'a [&'a [u8]],
    pub pairing: Pairing,
}

impl Pairs<'_> {
    pub fn places(&self) -> usize {
        self.queries.len() * if self.pairing == Pairing::Zip { 1 } else { self.subjects.len() }
    }

    pub fn place(&self, query: usize, subject: usize) -> usize {
        if self.pairing == Pairing::Zip { query } else { query * self.subjects.len() + subject }
    }

    /// The query and the subject of a place, unless they are left out.
    pub fn at(&self, place: usize) -> Option<(usize, usize)> {
        let count = self.subjects.len();
        let (query, subject) =
            if self.pairing == Pairing::Zip { (place, place) } else { (place / count, place % count) };
        self.subjects_of(query).contains(&subject).then_some((query, subject))
    }

    pub fn subjects_of(&self, query: usize) -> std::ops::Range<usize> {
        let count = self.subjects.len();
        match self.pairing {
            Pairing::Zip => query..query + 1,
            Pairing::All => 0..count,
            Pairing::From(lead) => (query + lead).min(count)..count,
        }
    }

    /// The cells of all matrices.
    pub fn cells(&self) -> f64 {
        let mut before = vec![0];
        self.subjects.iter().for_each(|subject| before.push(before[before.len() - 1] + subject.len()));
        let row = |(at, query): (usize, &&[u8])| {
            let subjects = self.subjects_of(at);
            query.len() as f64 * (before[subjects.end] - before[subjects.start]) as f64
        };
        self.queries.iter().enumerate().map(row).sum()
    }

    /// Two parts whose results, end to end, are those of the whole. There must be two places at least.
    pub(super) fn halves(&self) -> [Self; 2] {
        let (queries, subjects) = (self.queries.len() / 2, self.subjects.len() / 2);
        let (mut first, mut second) = (*self, *self);
        if queries > 0 {
            (first.queries, second.queries) = self.queries.split_at(queries);
        }
        if queries == 0 || self.pairing == Pairing::Zip {
            (first.subjects, second.subjects) = self.subjects.split_at(subjects);
        }
        if let Pairing::From(lead) = &mut second.pairing {
            *lead = if queries > 0 { *lead + queries } else { lead.saturating_sub(subjects) };
        }
        [first, second]
    }
}

/// How pairs are aligned, and with which threads.
#[derive(Clone, Copy)]
pub struct Method<'a> {
    pub scoring: &'a Scoring,
    pub ends: Ends,
    pub simd: Simd,
    pub pool: &'a rayon::ThreadPool,
    pub stop: &'a Stop,
}

impl Method<'_> {
    pub(super) fn solve_one<T: Outcome>(&self, query: &[u8], subject: &[u8], filler: &mut dyn Filler) -> Result<T> {
        let Self { scoring, ends, simd, stop, .. } = *self;
        let pair = Pair { query, subject, scoring, ends, simd, stop: Some(stop) };
        stop.check()?;
        let alignment = match T::DETAIL {
            Detail::Score => Alignment { score: pair.score_with(filler)?, ..Alignment::default() },
            _ => pair.align_with(filler)?,
        };
        Ok(T::of(alignment, query, subject, &scoring.matrix))
    }
}
