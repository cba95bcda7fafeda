//! A model as it is searched, and the scores of a whole target: the filters, Forward and Backward (Eddy 2011).
//!
//! Alignments are local and may be several. Nodes count from 0 here.

mod backward;
mod bias;
mod forward;
mod odds;
mod scores;
mod ungapped;
mod viterbi;

pub use backward::{Backward, Decoder};
pub use bias::Bias;
pub use forward::{Flanks, Forward, Specials};
pub use odds::Odds;
pub use scores::{Length, Scores};

use super::model::Model;
use crate::device::Simd;
use crate::device::vector::{FloatLanes, Scratch};
use std::f64::consts::LOG2_E;

/// The filters let residues outside the alignments go free, and charge this for all of them.
pub const FLANK_BITS: f64 = 3.0 * LOG2_E;

pub struct Profile {
    pub model: Model,
    pub scores: Scores,
    pub odds: Odds,
    pub bias: bias::Bias,
    pub ungapped: ungapped::Ungapped,
    pub viterbi: viterbi::Viterbi,
    pub simd: Simd,
}

/// One thread's working memory for whole targets.
#[derive(Default)]
pub struct Rows {
    pub integers: Scratch,
    floats: Vec<[FloatLanes; 3]>,
    /// Of the last call of [`Profile::forward_bits`], from row 0.
    pub specials: Vec<Specials>,
}

impl Profile {
    pub fn new(model: Model, simd: Simd) -> Self {
        let scores = Scores::new(&model);
        let (ungapped, viterbi) = (ungapped::Ungapped::new(&scores, simd), viterbi::Viterbi::new(&scores, simd));
        Self { odds: Odds::new(&model, &scores), bias: bias::Bias::new(&model), ungapped, viterbi, model, scores, simd }
    }

    /// `single` is the score of the best single segment, if that is known. None of these scores has the null model's
    /// taken off yet, and a filter's is infinite when it reaches its ceiling.
    pub fn msv_bits(&self, residues: &[u8], length: &Length, single: Option<i32>, rows: &mut Rows) -> f64 {
        let (restart, ceiling) = (self.scores.msv_restart(length), self.scores.msv_ceiling(length));
        let mut score = single.unwrap_or_else(|| self.ungapped.best_segment(residues));
        // A second segment can add to the score only if the best one pays for a new start.
        if restart < score && score < ceiling {
            score = self.ungapped.best_segments(residues, restart, ceiling, &mut rows.integers);
        }
        if score >= ceiling { f64::INFINITY } else { f64::from(score - restart - length.msv_move) / 3.0 - FLANK_BITS }
    }

    /// Likewise, where `single` is the score of the best single alignment.
    pub fn viterbi_bits(&self, residues: &[u8], length: &Length, single: Option<i32>, rows: &mut Rows) -> f64 {
        let (restart, ceiling) = (length.viterbi_restart(), length.viterbi_ceiling());
        let known = single.filter(|&score| score <= restart || score >= ceiling);
        let score = known.unwrap_or_else(|| self.viterbi.best_alignments(residues, length, &mut rows.integers));
        if score >= ceiling {
            f64::INFINITY
        } else {
            f64::from(score - restart - length.viterbi_move) / 500.0 - FLANK_BITS
        }
    }

    pub fn forward_bits(&self, residues: &[u8], rows: &mut Rows) -> f64 {
        let flanks = Flanks::for_several(residues.len());
        rows.floats.clear();
        rows.floats.resize(self.odds.vectors, Default::default());
        rows.specials.clear();
        rows.specials.resize(residues.len() + 1, flanks.start());
        Forward {
            odds: &self.odds,
            flanks,
            residues,
            row: &mut rows.floats,
            specials: &mut rows.specials,
            kept: &mut [],
        }
        .fill(self.simd);
        flanks.bits(&rows.specials[residues.len()])
    }
}
