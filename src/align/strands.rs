//! `--strand`: aligns each pair on the strand of its query that scores higher.

use crate::bio::nucleotide::{ReadingFrame, Strands, reverse_complement};
use crate::error::Result;
use crate::output::Record;
use crate::pairwise::{Alignment, Detail, Identity, Outcome, Pairs};
use serde::{Deserialize, Serialize};
use std::ops::Range;

/// What was found for a pair. With `minus`, it is about the reverse complement of the query. A stored format.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Stranded<O> {
    pub minus: bool,
    pub outcome: O,
}

/// An outcome that may tell by itself which strand is better.
pub trait Scored: Outcome {
    fn score(&self) -> Option<i32>;
}

impl Scored for i32 {
    fn score(&self) -> Option<i32> {
        Some(*self)
    }
}

impl Scored for Alignment {
    fn score(&self) -> Option<i32> {
        Some(self.score)
    }
}

impl Scored for Identity {
    fn score(&self) -> Option<i32> {
        None
    }
}

/// Aligns pairs as they are given.
pub trait Solve {
    fn solve<O: Outcome>(&mut self, pairs: Pairs) -> Result<Vec<O>>;
}

/// `reversed` has the reverse complements of the queries, unless only the plus strand is wanted. Plus wins a tie.
pub fn solve<O: Scored>(
    strands: Strands,
    plus: Pairs,
    reversed: &[&[u8]],
    solver: &mut impl Solve,
) -> Result<Vec<Stranded<O>>> {
    let minus = Pairs { queries: reversed, ..plus };
    let all_on =
        |minus: bool, outcomes: Vec<O>| outcomes.into_iter().map(|outcome| Stranded { minus, outcome }).collect();
    match strands {
        Strands::Plus => return Ok(all_on(false, solver.solve(plus)?)),
        Strands::Minus => return Ok(all_on(true, solver.solve(minus)?)),
        Strands::Both => {}
    }
    let pick = |minus: bool, on_plus, on_minus| Stranded { minus, outcome: if minus { on_minus } else { on_plus } };
    let has_one_pair_a_query = plus.places() == plus.queries.len();
    if O::DETAIL == Detail::Score || (O::DETAIL == Detail::Path && !has_one_pair_a_query) {
        let both = solver.solve::<O>(plus)?.into_iter().zip(solver.solve::<O>(minus)?);
        return Ok(both
            .map(|(on_plus, on_minus)| pick(on_minus.score() > on_plus.score(), on_plus, on_minus))
            .collect());
    }
    // Scores cost less than a traceback, which the worse strand is then spared.
    let scores = solver.solve::<i32>(plus)?.into_iter().zip(solver.solve::<i32>(minus)?);
    let is_minus = |(place, (on_plus, on_minus)): (usize, (i32, i32))| on_minus > on_plus && plus.at(place).is_some();
    let are_minus: Vec<_> = scores.enumerate().map(is_minus).collect();
    if has_one_pair_a_query || !are_minus.contains(&true) {
        let on_strand = |at: usize| if are_minus.get(at) == Some(&true) { reversed[at] } else { plus.queries[at] };
        let queries: Vec<_> = (0..plus.queries.len()).map(on_strand).collect();
        let outcomes = solver.solve(Pairs { queries: &queries, ..plus })?;
        return Ok(are_minus.into_iter().zip(outcomes).map(|(minus, outcome)| Stranded { minus, outcome }).collect());
    }
    let both = solver.solve::<O>(plus)?.into_iter().zip(solver.solve::<O>(minus)?);
    Ok(are_minus.into_iter().zip(both).map(|(minus, (on_plus, on_minus))| pick(minus, on_plus, on_minus)).collect())
}

pub const MINUS: ReadingFrame = ReadingFrame { reverse: true, phase: None };

/// An alignment of the query's reverse complement as BLAST shows it: with the subject reversed instead.
pub struct Turned {
    pub path: Alignment,
    /// The reverse complement of the subject's aligned stretch.
    residues: Vec<u8>,
}

impl Turned {
    pub fn new(path: &Alignment, query: &Record, subject: &Record) -> Self {
        let turn = |range: &Range<usize>, record: &Record| match range.is_empty() {
            true => 0..0,
            false => MINUS.forward(range, record.len as usize),
        };
        let (score, ops) = (path.score, path.ops.iter().rev().copied().collect());
        Self {
            path: Alignment { score, query: turn(&path.query, query), subject: turn(&path.subject, subject), ops },
            residues: reverse_complement(&subject.residues[path.subject.clone()]),
        }
    }

    pub fn subject<'a>(&'a self, forward: Record<'a>) -> Record<'a> {
        Record { residues: &self.residues, offset: self.path.subject.start, frame: MINUS, ..forward }
    }
}
