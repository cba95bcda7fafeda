//! An alignment as runs of columns.

use super::ends::{End, Ends};
use crate::bio::scoring::Scoring;
use serde::{Deserialize, Serialize};
use std::ops::Range;

/// A kind of column, named as in SAM with the subject as the reference.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Op {
    /// A residue of each, equal or not.
    Pair,
    /// A query residue against a gap.
    Insertion,
    /// A subject residue against a gap.
    Deletion,
}

impl Op {
    /// As in a CIGAR.
    pub fn letter(self) -> u8 {
        match self {
            Self::Pair => b'M',
            Self::Insertion => b'I',
            Self::Deletion => b'D',
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Run {
    pub op: Op,
    pub len: u32,
}

/// Ranges count from 0, and leave out end gaps that are free. Neighbouring runs differ in kind.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Alignment {
    pub score: i32,
    pub query: Range<usize>,
    pub subject: Range<usize>,
    pub ops: Vec<Run>,
}

/// How many columns of each kind an alignment has.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Counts {
    pub columns: usize,
    pub identical: usize,
    pub mismatched: usize,
    /// Pairs that score above zero.
    pub positive: usize,
    pub gap_columns: usize,
    pub gap_opens: usize,
}

impl Alignment {
    /// Completes a path that was traced back from `end` to the cell at `row` and `column`, with its runs in that order.
    pub fn from_traceback(end: End, (mut row, mut column): (usize, usize), mut ops: Vec<Run>, ends: Ends) -> Self {
        if ends.covers_query() {
            Run::append(&mut ops, Op::Insertion, std::mem::take(&mut row));
        }
        if ends.covers_subject() {
            Run::append(&mut ops, Op::Deletion, std::mem::take(&mut column));
        }
        if ops.is_empty() {
            return Self::default();
        }
        ops.reverse();
        Self { score: end.score, query: row..end.row, subject: column..end.column, ops }
    }

    /// Turns positions in a window into positions in its record.
    pub fn shift_subject(&mut self, by: usize) {
        self.subject = self.subject.start + by..self.subject.end + by;
    }

    /// Each run with the residues that it covers, given those of the two ranges.
    pub fn runs<'a>(
        &'a self,
        mut query: &'a [u8],
        mut subject: &'a [u8],
    ) -> impl Iterator<Item = (Op, &'a [u8], &'a [u8])> {
        self.ops.iter().map(move |&Run { op, len }| {
            let take = |rest: &mut &'a [u8], gap: Op| {
                rest.split_off(..if op == gap { 0 } else { len as usize }).expect("the runs fill the ranges")
            };
            (op, take(&mut query, Op::Deletion), take(&mut subject, Op::Insertion))
        })
    }

    /// The first cell and the length of each run of pairs.
    pub fn pair_runs(&self) -> impl Iterator<Item = ((usize, usize), usize)> {
        let mut at = (self.query.start, self.subject.start);
        self.ops.iter().filter_map(move |run| {
            let (first, len) = (at, run.len as usize);
            at = (
                at.0 + if run.op == Op::Deletion { 0 } else { len },
                at.1 + if run.op == Op::Insertion { 0 } else { len },
            );
            (run.op == Op::Pair).then_some((first, len))
        })
    }

    /// The middle of its best stretch without gaps, where any alignment near it is most likely to pass.
    pub fn anchor(&self, query: &[u8], subject: &[u8], scoring: &Scoring) -> (usize, usize) {
        let mut best = (0, (self.query.start, self.subject.start));
        for ((row, column), len) in self.pair_runs() {
            let (mut score, mut start) = (0, 0);
            for at in 0..len {
                if score <= 0 {
                    (score, start) = (0, at);
                }
                score += scoring.matrix.score_at(row + at, query[row + at], subject[column + at]);
                if score > best.0 {
                    best = (score, (row + (start + at) / 2, column + (start + at) / 2));
                }
            }
        }
        best.1
    }

    /// The score that the columns add up to, given the sequences that the ranges refer to.
    #[cfg(test)]
    pub fn rescore(&self, query: &[u8], subject: &[u8], scoring: &Scoring) -> i64 {
        let (mut score, mut position) = (0, self.query.start);
        for (op, query, subject) in self.runs(&query[self.query.clone()], &subject[self.subject.clone()]) {
            let pairs = (position..).zip(query).zip(subject);
            score += match op {
                Op::Pair => pairs.map(|((at, &a), &b)| i64::from(scoring.matrix.score_at(at, a, b))).sum(),
                _ => -scoring.gap_cost(query.len() + subject.len()),
            };
            position += query.len();
        }
        score
    }

    /// Whether the runs fill the ranges, as they must in one that was read from a file.
    pub fn is_sound(&self) -> bool {
        let covered = |gap: Op| self.ops.iter().filter(|run| run.op != gap).map(|run| run.len as usize).sum::<usize>();
        (covered(Op::Deletion), covered(Op::Insertion)) == (self.query.len(), self.subject.len())
    }

    /// Takes the residues of the two ranges.
    pub fn counts(&self, query: &[u8], subject: &[u8], scoring: &Scoring) -> Counts {
        let (mut counts, mut position) = (Counts::default(), self.query.start);
        for (op, query, subject) in self.runs(query, subject) {
            counts.columns += query.len().max(subject.len());
            if op == Op::Pair {
                for ((at, &a), &b) in (position..).zip(query).zip(subject) {
                    counts.identical += usize::from(scoring.matrix.identical(a, b));
                    counts.positive += usize::from(scoring.matrix.score_at(at, a, b) > 0);
                }
            } else {
                counts.gap_columns += query.len() + subject.len();
                counts.gap_opens += 1;
            }
            position += query.len();
        }
        counts.mismatched = counts.columns - counts.gap_columns - counts.identical;
        counts
    }
}

impl Run {
    /// Adds columns, to the last run if that is of their kind.
    #[inline]
    pub fn append(runs: &mut Vec<Self>, op: Op, len: usize) {
        match runs.last_mut() {
            Some(last) if last.op == op => last.len += len as u32,
            _ if len > 0 => runs.push(Self { op, len: len as u32 }),
            _ => {}
        }
    }
}
