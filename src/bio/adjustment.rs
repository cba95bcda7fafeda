//! Compositional matrix adjustment (Yu and Altschul, Bioinformatics 21:902, 2005).
//!
//! The adjusted target frequencies are the nearest to the matrix's own that have the two sequences' compositions as
//! their margins, and a set relative entropy. They have the form `a[i] * b[j] * exp(t * score[i][j])`. For any `t`,
//! scaling rows and columns in turn finds `a` and `b`; the entropy rises with `t`.

use super::alphabet::{AMINO_ACIDS, CODES, STOP, code};
use super::matrix::Matrix;
use std::array::from_fn;

/// Shares of the twenty amino acids, in the order of [`AMINO_ACIDS`].
pub type Shares = [f64; 20];
type Square = [[f64; 20]; 20];

/// BLAST adjusts BLOSUM62 to 0.44 nats, where it has 0.4012 at the usual frequencies. Other matrices gain as much.
const ENTROPY_GAIN: f64 = 0.44 / 0.4012;
const MOST_STEPS: usize = 40;
const MOST_SCALINGS: usize = 200;
/// Of the margins, and of the entropy. Scores are rounded to about a hundredth of a nat.
const TOLERANCE: f64 = 1e-3;
/// Codes that stand for either of two amino acids.
const EITHER: [(u8, [u8; 2]); 4] = [(b'B', *b"DN"), (b'Z', *b"EQ"), (b'J', *b"IL"), (b'U', *b"CC")];

pub struct Adjuster {
    matrix: Matrix,
    scores: [[i32; 20]; 20],
    lambda: f64,
    entropy: f64,
    highest: i32,
    /// For each code, the places of the amino acids that it stands for.
    meanings: [Option<[usize; 2]>; CODES],
}

/// Target frequencies, as the module's page writes them.
struct Targets {
    t: f64,
    a: Shares,
    b: Shares,
}

impl Adjuster {
    /// `lambda` is the matrix's for letters at the `usual` frequencies.
    pub fn new(matrix: &Matrix, lambda: f64, usual: &Shares) -> Self {
        let scores = AMINO_ACIDS.map(|a| AMINO_ACIDS.map(|b| matrix.score(a, b)));
        let term = |i: usize, j: usize| {
            let nats = lambda * f64::from(scores[i][j]);
            usual[i] * usual[j] * libm::exp(nats) * nats
        };
        let entropy: f64 = (0..400).map(|cell| term(cell / 20, cell % 20)).sum();
        let place = |letter: u8| AMINO_ACIDS.iter().position(|&known| known == letter);
        let meanings = from_fn(|letter| match EITHER.iter().find(|(own, _)| code(*own) == letter as u8) {
            Some((_, both)) => Some(both.map(|letter| place(code(letter)).expect("one of the twenty"))),
            None => place(letter as u8).map(|place| [place; 2]),
        });
        Self {
            matrix: matrix.clone(),
            scores,
            lambda,
            entropy: ENTROPY_GAIN * entropy,
            highest: matrix.highest(),
            meanings,
        }
    }

    /// The matrix for these compositions, in `parts` of a point. `None` if they are too biased to have the entropy.
    pub fn adjust(&self, rows: &Shares, columns: &Shares, parts: i32) -> Option<Matrix> {
        let Targets { t, a, b } = self.solve(rows, columns)?;
        let (of_row, of_column): (Shares, Shares) =
            (from_fn(|i| libm::log(a[i] / rows[i])), from_fn(|j| libm::log(b[j] / columns[j])));
        let nats: Square = from_fn(|i| from_fn(|j| t * f64::from(self.scores[i][j]) + of_row[i] + of_column[j]));
        Some(self.in_parts(&nats, [rows, columns], parts))
    }

    fn solve(&self, rows: &Shares, columns: &Shares) -> Option<Targets> {
        let mut targets = Targets { t: self.lambda, a: *rows, b: *columns };
        let mut before: Option<(f64, f64)> = None;
        for _ in 0..MOST_STEPS {
            let (t, entropy) = (targets.t, self.fit_margins(&mut targets, rows, columns)?);
            if (entropy / self.entropy - 1.0).abs() < TOLERANCE {
                return Some(targets);
            }
            // The root of the entropy is nearly a line in `t`, and at first that line is taken through the origin.
            let (earlier_t, earlier_root) = before.replace((t, entropy.sqrt())).unwrap_or((0.0, 0.0));
            let slope = (entropy.sqrt() - earlier_root) / (t - earlier_t);
            targets.t = (t + (self.entropy.sqrt() - entropy.sqrt()) / slope).clamp(t / 2.0, 2.0 * t);
            (slope > 0.0 && targets.t < 8.0 * self.lambda).then_some(())?;
        }
        None
    }

    /// Gives the relative entropy.
    fn fit_margins(&self, Targets { t, a, b }: &mut Targets, rows: &Shares, columns: &Shares) -> Option<f64> {
        let lowest = self.matrix.lowest();
        let powers: Vec<_> = (lowest..=self.highest).map(|score| libm::exp(*t * f64::from(score))).collect();
        let odds: Square = self.scores.map(|row| row.map(|score| powers[(score - lowest) as usize]));
        let turned: Square = from_fn(|j| from_fn(|i| odds[i][j]));
        (0..MOST_SCALINGS).find(|_| {
            let sums = weighted_rows(&turned, b);
            *a = from_fn(|i| rows[i] / sums[i]);
            let sums = weighted_rows(&odds, a);
            let fits = (0..20).all(|j| (b[j] * sums[j] / columns[j] - 1.0).abs() < TOLERANCE);
            *b = from_fn(|j| columns[j] / sums[j]);
            fits
        })?;
        let scored: Square = from_fn(|i| from_fn(|j| odds[i][j] * f64::from(self.scores[i][j])));
        let mean_score: f64 = weighted_rows(&scored, a).iter().zip(&*b).map(|(sum, b)| sum * b).sum();
        let of_factors =
            |at: usize| rows[at] * libm::log(a[at] / rows[at]) + columns[at] * libm::log(b[at] / columns[at]);
        Some(*t * mean_score + (0..20).map(of_factors).sum::<f64>()).filter(|&entropy| entropy > 0.0)
    }

    /// Ambiguous letters score as the mean of their meanings, X no more than -1, and a stop as it did.
    fn in_parts(&self, nats: &Square, [rows, columns]: [&Shares; 2], parts: i32) -> Matrix {
        let dot = |a: &Shares, b: &Shares| a.iter().zip(b).map(|(a, b)| a * b).sum::<f64>();
        let (row_means, column_means) = (nats.each_ref().map(|row| dot(row, columns)), weighted_rows(nats, rows));
        let (unit, most_unknown) = (f64::from(parts) / self.lambda, -self.lambda);
        Matrix::from_fn(|a, b| {
            let nats = match (self.meanings[usize::from(a)], self.meanings[usize::from(b)]) {
                _ if a == STOP || b == STOP => self.lambda * f64::from(self.matrix.score(a, b)),
                (Some([i, k]), Some([j, l])) => (nats[i][j] + nats[i][l] + nats[k][j] + nats[k][l]) / 4.0,
                (Some([i, _]), None) => row_means[i].min(most_unknown),
                (None, Some([j, _])) => column_means[j].min(most_unknown),
                (None, None) => dot(&row_means, rows).min(most_unknown),
            };
            (nats * unit + 0.5f64.copysign(nats)) as i16
        })
    }
}

/// The sum of the rows, each times its weight. It vectorises without changing the order of any sum.
fn weighted_rows(square: &Square, weights: &Shares) -> Shares {
    let mut sums = [0.0; 20];
    for (row, weight) in square.iter().zip(weights) {
        sums.iter_mut().zip(row).for_each(|(sum, entry)| *sum += weight * entry);
    }
    sums
}
