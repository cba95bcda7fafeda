//! What can be asked of a pair: its score, how alike the two are, or the whole alignment.

use super::ends::End;
use super::{Alignment, Ends, Op, Run};
use crate::bio::alphabet::code;
use crate::bio::matrix::Matrix;

#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub enum Detail {
    /// Needs no traceback.
    Score,
    Identity,
    Path,
}

/// The default stands for a pair that was left out.
pub trait Outcome: Clone + Default + Send + Sync + serde::Serialize + serde::de::DeserializeOwned {
    const DETAIL: Detail;
    /// The size of a result of `kernels/align_pairs.cuh`.
    const WORDS: usize;

    /// For [`Detail::Score`], the alignment has only its score.
    fn of(alignment: Alignment, query: &[u8], subject: &[u8], matrix: &Matrix) -> Self;

    fn from_device(words: &[u32], runs: &[u32], ends: Ends) -> Self;

    /// Whether one that was read from a file can be of sequences with these lengths.
    fn fits(&self, _query: usize, _subject: usize) -> bool {
        true
    }
}

impl Outcome for i32 {
    const DETAIL: Detail = Detail::Score;
    const WORDS: usize = 1;

    fn of(alignment: Alignment, _: &[u8], _: &[u8], _: &Matrix) -> Self {
        alignment.score
    }

    fn from_device(words: &[u32], _: &[u32], _: Ends) -> Self {
        words[0] as i32
    }
}

/// Counts of an alignment's columns.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub struct Identity {
    pub identical: u32,
    /// Only meaningful for DNA.
    pub transitions: u32,
    /// Columns without a gap.
    pub pairs: u32,
    pub columns: u32,
}

impl Identity {
    pub fn count(alignment: &Alignment, query: &[u8], subject: &[u8], matrix: &Matrix) -> Self {
        let mut counts = Self::default();
        for (op, query, subject) in alignment.runs(&query[alignment.query.clone()], &subject[alignment.subject.clone()])
        {
            counts.columns += query.len().max(subject.len()) as u32;
            if op == Op::Pair {
                counts.pairs += query.len() as u32;
                for (&a, &b) in query.iter().zip(subject) {
                    counts.identical += u32::from(matrix.identical(a, b));
                    counts.transitions += u32::from(is_transition(a, b));
                }
            }
        }
        counts
    }
}

/// A purine for the other purine, or a pyrimidine for the other.
#[inline]
pub fn is_transition(a: u8, b: u8) -> bool {
    let (low, high) = (a.min(b), a.max(b));
    // T and U differ only in their lowest bit.
    ((low == code(b'A')) & (high == code(b'G'))) | ((low == code(b'C')) & (high | 1 == code(b'U')))
}

impl Outcome for Identity {
    const DETAIL: Detail = Detail::Identity;
    const WORDS: usize = 4;

    fn fits(&self, query: usize, subject: usize) -> bool {
        let pairs = self.pairs as usize;
        self.identical.max(self.transitions) <= self.pairs
            && pairs <= query.min(subject)
            && (pairs..=query + subject).contains(&(self.columns as usize))
    }

    fn of(alignment: Alignment, query: &[u8], subject: &[u8], matrix: &Matrix) -> Self {
        Self::count(&alignment, query, subject, matrix)
    }

    fn from_device(words: &[u32], _: &[u32], _: Ends) -> Self {
        Self { identical: words[0], transitions: words[1], pairs: words[2], columns: words[3] }
    }
}

impl Outcome for Alignment {
    const DETAIL: Detail = Detail::Path;
    const WORDS: usize = 8;

    fn fits(&self, query: usize, subject: usize) -> bool {
        let lies_in = |range: &std::ops::Range<usize>, len| [range.start, range.end, len].is_sorted();
        self.is_sound() && lies_in(&self.query, query) && lies_in(&self.subject, subject)
    }

    fn of(alignment: Alignment, _: &[u8], _: &[u8], _: &Matrix) -> Self {
        alignment
    }

    fn from_device(words: &[u32], runs: &[u32], ends: Ends) -> Self {
        let [_, row, column, _, first_row, first_column, first_run, count] =
            std::array::from_fn(|at| words[at] as usize);
        let run = |word: &u32| Run { op: [Op::Pair, Op::Insertion, Op::Deletion][*word as usize % 4], len: word / 4 };
        let ops = runs[first_run..][..count].iter().map(run).collect();
        Self::from_traceback(End { score: words[0] as i32, row, column }, (first_row, first_column), ops, ends)
    }
}
