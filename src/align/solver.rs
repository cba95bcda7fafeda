//! A worker's means of aligning a round.

use super::strands::Solve;
use crate::error::Result;
use crate::pairwise::{Aligner, Alignment, Detail, Ends, Method, Outcome, Pairing, Pairs};
use crate::search;

/// The sweep of `search` needs enough subjects to fill its lanes, and enough rows to repay dealing them out.
const LEAST_SUBJECTS: usize = 128;
const LEAST_ROWS: usize = 256;
/// It cannot be stopped, so it takes no round that is longer than this for each thread.
const MOST_CELLS: f64 = 5e9;
/// From this score on, it sweeps a pair a second time.
const BYTE_OVERFLOW: i32 = 255;

pub struct Solver {
    aligner: Aligner,
    /// Whether many of the last round's scores were too high for bytes.
    has_high_scores: bool,
}

impl Solver {
    pub fn new(aligner: Aligner) -> Self {
        Self { aligner, has_high_scores: false }
    }

    pub fn is_on_gpu(&self) -> bool {
        matches!(self.aligner, Aligner::Gpu(_))
    }

    pub fn solve<T: Outcome>(&mut self, pairs: Pairs, method: &Method) -> Result<Vec<T>> {
        if T::DETAIL != Detail::Score || self.is_on_gpu() || method.ends != Ends::Local || pairs.pairing == Pairing::Zip
        {
            return self.aligner.solve(pairs, method);
        }
        let outcome = |score| T::of(Alignment { score, ..Alignment::default() }, &[], &[], &method.scoring.matrix);
        Ok(self.local_scores_on_cpu(pairs, method)?.into_iter().map(outcome).collect())
    }

    fn local_scores_on_cpu(&mut self, pairs: Pairs, method: &Method) -> Result<Vec<i32>> {
        let [rows, columns] =
            [pairs.queries, pairs.subjects].map(|list| list.iter().map(|residues| residues.len()).sum::<usize>());
        let suits_bytes = !self.has_high_scores
            && pairs.subjects.len() >= LEAST_SUBJECTS
            && rows >= LEAST_ROWS
            && rows as f64 * columns as f64 <= MOST_CELLS * method.pool.current_num_threads() as f64
            && i8::try_from(method.scoring.matrix.highest()).is_ok();
        let scores = match suits_bytes {
            true => search::local_scores(pairs.queries, pairs.subjects, method)?,
            false => self.aligner.solve(pairs, method)?,
        };
        self.has_high_scores = 3 * scores.iter().filter(|&&score| score >= BYTE_OVERFLOW).count() > scores.len();
        Ok(scores)
    }
}

impl Solve for (&mut Solver, &Method<'_>) {
    fn solve<O: Outcome>(&mut self, pairs: Pairs) -> Result<Vec<O>> {
        self.0.solve(pairs, self.1)
    }
}
