//! The correction of protein scores for biased composition.
//!
//! Between sequences of biased composition, a point of score means less than the tabulated statistics assume. So the
//! pair is scored again, with the subject's repeats masked and with a matrix of its own: one that is scaled down
//! (Schäffer et al., Nucleic Acids Res 29:2994, 2001), or one that is adjusted (Altschul et al., FEBS J 272:5101, 2005).

use super::adjustment::{Adjuster, Shares};
use super::alphabet::{AMINO_ACIDS, SequenceType, code};
use super::matrix::Matrix;
use super::scoring::Scoring;

/// Corrected scores count in these parts of a point.
pub const PARTS: i32 = 32;
/// The most points that a correction adds. Searches look this far below their thresholds, and need look no further.
pub const MOST_GAIN: i32 = 8;
const LEAST_RATIO: f64 = 0.5;

/// What the statistics assume (Robinson and Robinson, PNAS 88:8880, 1991), in the order of [`AMINO_ACIDS`].
const BACKGROUND: Shares = [
    0.07805, 0.05129, 0.04487, 0.05364, 0.01925, 0.04264, 0.06295, 0.07377, 0.02199, 0.05142, 0.09019, 0.05744,
    0.02243, 0.03856, 0.05203, 0.07120, 0.05841, 0.01330, 0.03216, 0.06441,
];

struct Composition {
    shares: Shares,
    /// Of the residues that are among the twenty.
    len: f64,
}

impl Composition {
    fn of(residues: &[u8]) -> Self {
        let mut counts = [0u32; 32];
        residues.iter().for_each(|&code| counts[usize::from(code & 31)] += 1);
        let total: u32 = AMINO_ACIDS.iter().map(|&code| counts[usize::from(code)]).sum();
        let shares = AMINO_ACIDS.map(|code| f64::from(counts[usize::from(code)]) / f64::from(total.max(1)));
        Self { shares, len: total.into() }
    }

    /// With pseudocounts, since a short sequence says little of its composition.
    fn smoothed(&self) -> Shares {
        const PSEUDOCOUNTS: f64 = 20.0;
        std::array::from_fn(|at| {
            (self.len * self.shares[at] + PSEUDOCOUNTS * BACKGROUND[at]) / (self.len + PSEUDOCOUNTS)
        })
    }

    /// Whether it has over 50 residues, and two letters make up over 40% of them.
    fn is_dominated(&self) -> bool {
        let mut shares = self.shares;
        shares.sort_by(f64::total_cmp);
        self.len > 50.0 && shares[18] + shares[19] > 0.4
    }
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
    let shares = if kind == SequenceType::Dna { Composition::of(&b"ACGT".map(code)).shares } else { BACKGROUND };
    lambda(matrix, &shares, &shares)
}

/// What a letter scores against a usual protein.
pub fn mean_score(matrix: &Matrix, query: u8) -> f64 {
    AMINO_ACIDS.iter().zip(BACKGROUND).map(|(&subject, share)| share * f64::from(matrix.score(query, subject))).sum()
}

/// The values of `--comp-based-stats`, as BLAST numbers them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Method {
    Scaling = 1,
    /// Adjusts the matrix, or scales it for a pair whose compositions and lengths are far apart.
    Adjustment = 2,
}

impl Method {
    pub fn most_gain(self) -> i32 {
        if self == Self::Adjustment { MOST_GAIN } else { 0 }
    }
}

pub struct Correction<'a> {
    scoring: &'a Scoring,
    usual_lambda: f64,
    /// A profile has no target frequencies to adjust.
    adjuster: Option<Adjuster>,
}

impl<'a> Correction<'a> {
    pub fn new(scoring: &'a Scoring, method: Method) -> Self {
        let usual_lambda = lambda(&scoring.matrix, &BACKGROUND, &BACKGROUND);
        let adjusts = method == Method::Adjustment && scoring.matrix.profile().is_none();
        Self {
            scoring,
            usual_lambda,
            adjuster: adjusts.then(|| Adjuster::new(&scoring.matrix, usual_lambda, &BACKGROUND)),
        }
    }

    /// The pair's own scheme in [`PARTS`], with the gaps as they were. `None` if it is the usual one.
    pub fn scheme(&self, query: &[u8], subject: &[u8]) -> Option<Scoring> {
        let (query, subject) = (Composition::of(query), Composition::of(subject));
        let adjuster = self.adjuster.as_ref().filter(|_| suits_adjustment(&query, &subject));
        let adjusted = adjuster.and_then(|adjuster| adjuster.adjust(&query.smoothed(), &subject.smoothed(), PARTS));
        let scaled = || Some(self.ratio(&query.shares, &subject.shares)).filter(|&ratio| ratio < 1.0);
        adjusted.map(|matrix| self.with_gaps(matrix)).or_else(|| scaled().map(|ratio| self.scaled(ratio)))
    }

    /// What scores between these two are worth: from a half to 1.
    fn ratio(&self, query: &Shares, subject: &Shares) -> f64 {
        let own = lambda(&self.scoring.matrix, query, subject);
        if own >= self.usual_lambda { 1.0 } else { (own / self.usual_lambda).max(LEAST_RATIO) }
    }

    /// The scheme in [`PARTS`], with the matrix scaled and the gaps as they were.
    pub fn scaled(&self, ratio: f64) -> Scoring {
        self.with_gaps(self.scoring.matrix.map(|score| (f64::from(score) * f64::from(PARTS) * ratio).round() as i16))
    }

    fn with_gaps(&self, matrix: Matrix) -> Scoring {
        Scoring { matrix, gap_open: self.scoring.gap_open * PARTS, gap_extend: self.scoring.gap_extend * PARTS }
    }
}

/// Adjusting costs sensitivity where a short sequence meets a long one of another bias, as a domain meets its protein.
fn suits_adjustment(query: &Composition, subject: &Composition) -> bool {
    const LENGTH_RATIO: f64 = 3.0;
    const DISTANCE: f64 = 0.16;
    /// Of 70 degrees, between the two ways in which the compositions depart from the usual one.
    const COSINE: f64 = 0.342_020_143;
    if query.len.max(subject.len) <= LENGTH_RATIO * query.len.min(subject.len)
        || query.is_dominated()
        || subject.is_dominated()
    {
        return true;
    }
    let (a, b) = (distance(&query.shares, &BACKGROUND), distance(&subject.shares, &BACKGROUND));
    let apart = distance(&query.shares, &subject.shares);
    apart <= DISTANCE || a * a + b * b - apart * apart >= 2.0 * a * b * COSINE
}

/// The root of the Jensen-Shannon divergence.
fn distance(a: &Shares, b: &Shares) -> f64 {
    let term = |own: f64, other: f64| if own > 0.0 { own * libm::log(2.0 * own / (own + other)) } else { 0.0 };
    (a.iter().zip(b).map(|(&a, &b)| term(a, b) + term(b, a)).sum::<f64>() / 2.0).max(0.0).sqrt()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn blosum62() -> Scoring {
        Scoring { matrix: Matrix::built_in("BLOSUM62").unwrap().0, gap_open: 11, gap_extend: 1 }
    }

    fn composition(text: &str) -> Composition {
        Composition::of(&text.bytes().map(code).collect::<Vec<_>>())
    }

    #[test]
    fn only_a_shared_bias_lowers_the_ratio() {
        let scoring = blosum62();
        let correction = Correction::new(&scoring, Method::Scaling);
        assert!((correction.usual_lambda - 0.3176).abs() < 1e-4);
        let ratio = |a, b| correction.ratio(&composition(a).shares, &composition(b).shares);
        assert_eq!(ratio("EEKKQL", "EKKEQL"), LEAST_RATIO);
        assert_eq!(ratio("EEKKQD", "LLVIFA"), 1.0);
        let mild = ratio("ARNDCQEGHILKMFPSTWYVEKEK", "ARNDCQEGHILKMFPSTWYVEKEK");
        assert!(mild > 0.7 && mild < 1.0, "{mild}");
    }

    #[test]
    fn an_adjusted_matrix_has_the_usual_lambda_for_its_own_compositions() {
        let (scoring, random) = (blosum62(), &mut fastrand::Rng::with_seed(1));
        let correction = Correction::new(&scoring, Method::Adjustment);
        for round in 0..200 {
            let mut biased = || {
                let kinds = random.usize(3..=20);
                let residues: Vec<_> =
                    (0..random.usize(10..400)).map(|_| AMINO_ACIDS[(round + random.usize(..kinds)) % 20]).collect();
                Composition::of(&residues).smoothed()
            };
            let (rows, columns) = (biased(), biased());
            let matrix = correction.adjuster.as_ref().unwrap().adjust(&rows, &columns, PARTS).unwrap();
            let (mut total, mut entropy) = (0.0, 0.0);
            for ((&a, row), (&b, column)) in AMINO_ACIDS
                .iter()
                .zip(rows)
                .flat_map(|row| AMINO_ACIDS.iter().zip(columns).map(move |column| (row, column)))
            {
                let nats = correction.usual_lambda * f64::from(matrix.score(a, b)) / f64::from(PARTS);
                total += row * column * nats.exp();
                entropy += row * column * nats.exp() * nats;
            }
            assert!((total - 1.0).abs() < 0.005 && (entropy - 0.44).abs() < 0.01, "{round}: {total}, {entropy}");
        }
    }

    #[test]
    fn a_short_sequence_and_a_long_one_of_another_bias_are_only_scaled() {
        let (short, long) = (composition("LIVFAMLIVWYGAC"), composition(&"DEKRNQSTHPG".repeat(9)));
        assert!(!suits_adjustment(&short, &long));
        assert!(suits_adjustment(&composition(&"LIVFAMLIVWYGAC".repeat(4)), &long));
        assert!(suits_adjustment(&short, &composition(&"DEKEKQSEKPG".repeat(9))));
    }
}
