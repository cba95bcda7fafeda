//! Fits the distributions of a new model's scores to a small simulation (Eddy 2008).

use super::{Distribution, Model, information};
use crate::bio::alphabet::code;
use crate::device::Simd;
use crate::hmm::amino::{BACKGROUND, LETTERS};
use crate::hmm::score::{Length, Profile, Rows};
use std::f64::consts::LN_2;

const SAMPLES: usize = 200;
const FILTER_LENGTH: usize = 200;
const FORWARD_LENGTH: usize = 100;
/// The share of Forward's scores that counts as its exponential tail.
const TAIL: f64 = 0.04;

/// Gives the model ready for searching.
pub fn calibrated(model: Model, seed: u32, simd: Simd) -> Profile {
    let lambda = LN_2 + 1.44 / (model.len() as f64 * information(&model.emissions)).max(1.0);
    let (mut profile, mut random, mut rows) = (Profile::new(model, simd), RandomProteins::new(seed), Rows::default());
    let mut scores = |len: usize, score: fn(&Profile, &[u8], &Length, &mut Rows) -> f64| -> Vec<f64> {
        let length = Length::of(len);
        (0..SAMPLES).map(|_| score(&profile, &random.take(len), &length, &mut rows) - length.null).collect()
    };
    let msv = scores(FILTER_LENGTH, |profile, residues, length, rows| profile.msv_bits(residues, length, None, rows));
    let viterbi =
        scores(FILTER_LENGTH, |profile, residues, length, rows| profile.viterbi_bits(residues, length, None, rows));
    let forward = scores(FORWARD_LENGTH, |profile, residues, _, rows| profile.forward_bits(residues, rows));
    let own_lambda = gumbel_lambda(&forward);
    let tail_start = gumbel_location(&forward, own_lambda) - libm::log(-libm::log(1.0 - TAIL)) / own_lambda;
    let fit = |location: f64| Distribution { location: location as f32, lambda: lambda as f32 };
    profile.model.msv = fit(gumbel_location(&msv, lambda));
    profile.model.viterbi = fit(gumbel_location(&viterbi, lambda));
    profile.model.forward = fit(tail_start + libm::log(TAIL) / lambda);
    profile
}

fn mean(values: &[f64], of: impl Fn(f64) -> f64) -> f64 {
    values.iter().map(|&value| of(value)).sum::<f64>() / values.len() as f64
}

/// By maximum likelihood, as is the next.
fn gumbel_location(scores: &[f64], lambda: f64) -> f64 {
    -libm::log(mean(scores, |score| libm::exp(-lambda * score))) / lambda
}

fn gumbel_lambda(scores: &[f64]) -> f64 {
    let (centre, least) = (mean(scores, |score| score), scores.iter().copied().fold(f64::INFINITY, f64::min));
    let is_too_steep = |lambda: f64| {
        let weight = |score: f64| libm::exp(-lambda * (score - least));
        centre - mean(scores, |score| score * weight(score)) / mean(scores, weight) > 1.0 / lambda
    };
    super::build::bisect([0.01, 100.0], 1e-7, is_too_steep)
}

/// HMMER's choice of generator, so that a seed gives its E-values: Knuth's, started from Jenkins' hash of the seed.
struct RandomProteins {
    state: u32,
    /// The share of the background up to each letter.
    bounds: [f64; 20],
}

impl RandomProteins {
    fn new(seed: u32) -> Self {
        let mut words = [seed, 87_654_321, 12_345_678];
        for shift in [-13, 8, -13, -12, 16, -5, -3, 10, -15i32] {
            let [a, b, c] = words;
            let shifted = if shift < 0 { c >> -shift } else { c << shift };
            words = [b, c, a.wrapping_sub(b).wrapping_sub(c) ^ shifted];
        }
        let up_to = |end: usize| BACKGROUND[..end].iter().map(|&share| f64::from(share)).sum::<f64>();
        Self { state: words[2], bounds: std::array::from_fn(|acid| up_to(acid + 1) / up_to(20)) }
    }

    fn take(&mut self, len: usize) -> Vec<u8> {
        let residue = |_| {
            self.state = self.state.wrapping_mul(69_069).wrapping_add(1);
            let roll = f64::from(self.state) / (1u64 << 32) as f64;
            code(LETTERS[self.bounds.iter().filter(|&&bound| bound <= roll).count()])
        };
        (0..len).map(residue).collect()
    }
}
