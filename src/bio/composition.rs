//! Composition-based statistics (Schäffer et al., Nucleic Acids Res 29:2994, 2001).
//!
//! Between sequences of biased composition, a point of score means less than the tabulated statistics assume. The
//! scores are scaled down until it means the same, and the pair is scored again, with the subject's repeats masked.

use super::alphabet::{AMINO_ACIDS, SequenceType, code};
use super::low_complexity::Seg;
use super::matrix::Matrix;
use super::scoring::Scoring;

/// Corrected scores count in these parts of a point.
pub const PARTS: i32 = 32;
const LEAST_RATIO: f64 = 0.5;

/// Shares of the twenty amino acids.
type Shares = [f64; 20];

/// What the statistics assume (Robinson and Robinson, PNAS 88:8880, 1991), in the order of [`AMINO_ACIDS`].
const BACKGROUND: Shares = [
    0.07805, 0.05129, 0.04487, 0.05364, 0.01925, 0.04264, 0.06295, 0.07377, 0.02199, 0.05142, 0.09019, 0.05744,
    0.02243, 0.03856, 0.05203, 0.07120, 0.05841, 0.01330, 0.03216, 0.06441,
];

fn shares_of(residues: &[u8]) -> Shares {
    let mut counts = [0u32; 32];
    residues.iter().for_each(|&code| counts[usize::from(code & 31)] += 1);
    let total: u32 = AMINO_ACIDS.iter().map(|&code| counts[usize::from(code)]).sum();
    AMINO_ACIDS.map(|code| f64::from(counts[usize::from(code)]) / f64::from(total.max(1)))
}

/// The positive root of E[exp(lambda * score)] = 1 for random pairs, or 0 if they do not lose on average.
/// A profile has its own composition, and ignores `query`.
fn lambda(matrix: &Matrix, query: &Shares, subject: &Shares) -> f64 {
    let (lowest, highest) = (matrix.lowest(), matrix.highest());
    let mut chances = vec![0.0; (highest - lowest + 1) as usize];
    let mut add = |row: &[i16; 32], weight: f64| {
        for (&code, share) in AMINO_ACIDS.iter().zip(subject) {
            chances[(i32::from(row[usize::from(code)]) - lowest) as usize] += weight * share;
        }
    };
    match matrix.profile() {
        Some(rows) => rows.iter().for_each(|row| add(row, 1.0 / rows.len() as f64)),
        None => AMINO_ACIDS.iter().zip(query).for_each(|(&code, &share)| add(&matrix.rows()[usize::from(code)], share)),
    }
    // In terms of exp(lambda), the equation is a polynomial.
    let (mut low, mut high) = (1.0, 8.0);
    for _ in 0..28 {
        let middle = (low + high) / 2.0;
        let sum = chances.iter().rev().fold(0.0, |sum, chance| sum * middle + chance);
        if sum > (lowest..0).fold(1.0, |power, _| power * middle) { high = middle } else { low = middle }
    }
    libm::log(low)
}

/// For letters at their usual frequencies.
pub fn ungapped_lambda(matrix: &Matrix, kind: SequenceType) -> f64 {
    let shares = if kind == SequenceType::Dna { shares_of(&b"ACGT".map(code)) } else { BACKGROUND };
    lambda(matrix, &shares, &shares)
}

pub fn with_repeats_masked(subject: &[u8]) -> Vec<u8> {
    let mut masked = subject.to_vec();
    Seg::FOR_SUBJECTS.find(subject).into_iter().for_each(|range| masked[range].fill(code(b'X')));
    masked
}

pub struct Correction<'a> {
    scoring: &'a Scoring,
    usual_lambda: f64,
}

impl<'a> Correction<'a> {
    pub fn new(scoring: &'a Scoring) -> Self {
        Self { scoring, usual_lambda: lambda(&scoring.matrix, &BACKGROUND, &BACKGROUND) }
    }

    /// What scores between these two are worth: from a half to 1.
    pub fn ratio(&self, query: &[u8], masked_subject: &[u8]) -> f64 {
        let own = lambda(&self.scoring.matrix, &shares_of(query), &shares_of(masked_subject));
        if own >= self.usual_lambda { 1.0 } else { (own / self.usual_lambda).max(LEAST_RATIO) }
    }

    /// The scheme in [`PARTS`], with the matrix scaled and the gaps as they were.
    pub fn scaled(&self, ratio: f64) -> Scoring {
        let Scoring { matrix, gap_open, gap_extend } = self.scoring;
        let matrix = matrix.map(|score| (f64::from(score) * f64::from(PARTS) * ratio).round() as i16);
        Scoring { matrix, gap_open: gap_open * PARTS, gap_extend: gap_extend * PARTS }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_shared_bias_lowers_the_ratio() {
        let scoring = Scoring { matrix: Matrix::built_in("BLOSUM62").unwrap().0, gap_open: 11, gap_extend: 1 };
        let correction = Correction::new(&scoring);
        assert!((correction.usual_lambda - 0.3176).abs() < 1e-4);
        let ratio = |a: &[u8], b: &[u8]| {
            let [a, b] = [a, b].map(|text| text.iter().map(|&letter| code(letter)).collect::<Vec<_>>());
            correction.ratio(&a, &b)
        };
        assert_eq!(ratio(b"EEKKQL", b"EKKEQL"), LEAST_RATIO);
        assert_eq!(ratio(b"EEKKQD", b"LLVIFA"), 1.0);
        let mild = ratio(b"ARNDCQEGHILKMFPSTWYVEKEK", b"ARNDCQEGHILKMFPSTWYVEKEK");
        assert!(mild > 0.7 && mild < 1.0, "{mild}");
    }
}
