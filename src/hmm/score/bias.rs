//! The bias filter's null model, which switches between the background and the model's own composition.

use crate::bio::alphabet::CODES;
use crate::hmm::amino::{BACKGROUND, expected};
use crate::hmm::model::Model;

/// No more residues than this can take the sums out of range.
const RESCALE_EVERY: usize = 64;

pub struct Bias {
    /// Of each code in the biased state.
    pub odds: [f64; CODES],
    /// The chance of leaving that state.
    pub leave: f64,
}

impl Bias {
    /// The chance of starting in the biased state.
    pub const START: f64 = 0.001;

    pub fn new(model: &Model) -> Self {
        let odds = |code| expected(code as u8, |acid| (model.composition[acid] / BACKGROUND[acid]).into());
        let odds = std::array::from_fn(|code| odds(code).map_or(1.0, |odds| odds.max(1e-4)));
        Self { odds, leave: 1.0 / (model.len() as f64 / 8.0 + 1.0) }
    }

    /// What it scores above the plain null model. It works inward from both ends, so that two chains of sums overlap.
    pub fn bits(&self, residues: &[u8]) -> f64 {
        let (enter, leave) = (1.0 / (residues.len() as f64 + 1.0), self.leave);
        let (stay_plain, stay_biased, odds) = (1.0 - enter, 1.0 - leave, |code: u8| self.odds[usize::from(code)]);
        let forward = |[plain, biased]: [f64; 2], odds: f64| {
            [plain * stay_plain + biased * leave, plain * (enter * odds) + biased * (stay_biased * odds)]
        };
        let (mut ahead, mut behind, mut exponent) = ([1.0 - Self::START, Self::START * odds(residues[0])], [1.0; 2], 0);
        let (left, right) = residues[1..].split_at(residues.len() / 2);
        let (left, middle) = left.split_at(right.len());
        for (left, right) in left.chunks(RESCALE_EVERY).zip(right.rchunks(RESCALE_EVERY)) {
            for (&first, &last) in left.iter().zip(right.iter().rev()) {
                let ([plain, biased], late) = (behind, odds(last));
                behind = [plain * stay_plain + biased * (enter * late), plain * leave + biased * (stay_biased * late)];
                ahead = forward(ahead, odds(first));
            }
            for sums in [&mut ahead, &mut behind] {
                let excess = super::forward::exponent(sums[0] + sums[1]);
                *sums = sums.map(|sum| sum * super::forward::power_of_two(-excess));
                exponent += excess;
            }
        }
        ahead = middle.iter().fold(ahead, |sums, &code| forward(sums, odds(code)));
        libm::log2(ahead[0] * behind[0] + ahead[1] * behind[1]) + f64::from(exponent)
    }
}
