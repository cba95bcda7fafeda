//! The settings that decide which pairs survive.

use crate::bio::alphabet::{AMINO_ACIDS, CODES, SequenceType};
use crate::bio::composition::{mean_score, ungapped_lambda};
use crate::bio::matrix::Matrix;
use crate::error::{Error, Result};
use std::collections::BTreeMap;

/// Columns of a hit's diagonal that are scored before it is extended, and how many of them lie before its word.
pub const WINDOW: usize = 32;
pub const BEFORE: usize = 14;
/// Longer records are searched exactly. They may be cut, and no piece could tell whether another has a seed.
pub const LONGEST_SEEDED: usize = 1 << 16;
/// The digit of a letter that no word holds.
pub const NO_DIGIT: u8 = u8::MAX;

/// Scores in this file are BLOSUM62's. Other matrices get those that are as rare.
const BLOSUM62_LAMBDA: f64 = 0.3176;
const LEAST_LAMBDA: f64 = 0.02;
const DROP: i32 = 20;
/// Residues on either side that show the local bias of a query.
const BIAS_REACH: usize = 20;
/// Less than a half, so that chance seldom earns a discount.
const ROUNDING: f64 = 0.25;
/// For the mean word. It keeps a block's table to a few hundred megabytes.
const MOST_NEIGHBOURS: f64 = 128.0;

/// How fast mode weighs time against weak hits.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize, schemars::JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Preset {
    /// The fewest seeds
    Quick,
    /// Finds about what BLAST finds
    #[default]
    Balanced,
    /// Misses the fewest weak hits
    Sensitive,
}

#[derive(Clone, Copy, Debug, serde::Serialize)]
pub struct Rule {
    /// Always protein. Fingerprints hold it.
    kind: SequenceType,
    pub word_size: usize,
    /// What unequal words must score. Without it only equal words hit.
    pub word_threshold: Option<i32>,
    /// What some stretch of a hit's window must score: from 1 to 127.
    pub window_score: i32,
    /// An extension ends this far below its best.
    pub drop: i32,
    /// What an extension must score beyond the handicaps of the query and the record.
    pub margin: i32,
    lambda: f64,
    /// Whether hits will be corrected for composition, so that a shared bias need not seed.
    #[serde(skip)]
    pub discounts_bias: bool,
    /// A weaker bias, such as that of a coiled coil, costs nothing.
    #[serde(skip)]
    least_discount: i32,
    /// Of the mean word, which sets the size of a table.
    #[serde(skip)]
    pub neighbours: usize,
}

impl Rule {
    pub fn new(preset: Preset, word_size: Option<usize>, word_threshold: Option<i32>, matrix: &Matrix) -> Result<Self> {
        let refuse = |message: &str| Err(Error::Usage(message.into()));
        let kind = SequenceType::Protein;
        let lambda = ungapped_lambda(matrix, kind);
        if matrix.lowest() < i8::MIN.into() || matrix.highest() > i8::MAX.into() || lambda < LEAST_LAMBDA {
            return refuse("--mode fast needs scores from -128 to 127 by which random letters lose; use --mode exact");
        }
        let (three_letter_score, window_score, margin, least_discount) = match preset {
            Preset::Quick => (17, 40, 17, 1),
            Preset::Balanced => (14, 34, 11, 2),
            Preset::Sensitive => (11, 31, 5, 2),
        };
        let scaled = |score: i32| ((f64::from(score) * BLOSUM62_LAMBDA / lambda).round() as i32).max(1);
        let word_size @ 2..=4 = word_size.unwrap_or(3) else {
            return refuse("--word-size must be from 2 to 4 for proteins");
        };
        let word_threshold = word_threshold.or(Some(scaled(three_letter_score + 5 * (word_size as i32 - 3))));
        let (window_score, drop, margin) = (scaled(window_score).min(i8::MAX.into()), scaled(DROP), scaled(margin));
        let (discounts_bias, neighbours) = Default::default();
        let rule = Self {
            kind,
            word_size,
            word_threshold,
            window_score,
            drop,
            margin,
            lambda,
            discounts_bias,
            least_discount,
            neighbours,
        };
        let neighbours = rule.mean_neighbours(matrix);
        if neighbours > MOST_NEIGHBOURS {
            return refuse(&format!(
                "words would have more than the limit of {MOST_NEIGHBOURS} neighbours on average; raise --word-threshold"
            ));
        }
        Ok(Self { neighbours: neighbours as usize, ..rule })
    }

    fn mean_neighbours(&self, matrix: &Matrix) -> f64 {
        let Some(threshold) = self.word_threshold else { return 1.0 };
        let mut pairs_by_score = BTreeMap::from([(0, 1.0)]);
        for _ in 0..self.word_size {
            for (score, pairs) in std::mem::take(&mut pairs_by_score) {
                for (a, b) in AMINO_ACIDS.into_iter().flat_map(|a| AMINO_ACIDS.map(|b| (a, b))) {
                    *pairs_by_score.entry(score + matrix.score(a, b)).or_default() += pairs;
                }
            }
        }
        pairs_by_score.range(threshold..).map(|(_, pairs)| pairs).sum::<f64>() / self.words() as f64
    }

    /// The letters of words, in the order of their digits.
    pub fn letters(&self) -> &'static [u8] {
        &AMINO_ACIDS
    }

    pub fn words(&self) -> usize {
        self.letters().len().pow(self.word_size as u32)
    }

    /// By code.
    pub fn digits(&self) -> [u8; 32] {
        let mut digits = [NO_DIGIT; 32];
        (0..).zip(self.letters()).for_each(|(digit, &letter)| digits[usize::from(letter)] = digit);
        digits
    }

    /// Whether a query fills a window and holds a word.
    pub fn can_seed(&self, query: &[u8]) -> bool {
        let digits = self.digits();
        let mut runs = query.split(|&code| digits[usize::from(code)] == NO_DIGIT);
        query.len() >= WINDOW && runs.any(|run| run.len() >= self.word_size)
    }

    /// For each position of a query, what an extension pays there: how much more its letter scores against its
    /// neighbours than against a usual protein. A copy of the query still gains a point.
    pub fn discounts(&self, matrix: &Matrix, query: &[u8]) -> Vec<u8> {
        if !self.discounts_bias {
            return vec![0; query.len()];
        }
        let usual: [f64; CODES] = std::array::from_fn(|code| mean_score(matrix, code as u8));
        let discount = |(at, &code): (usize, &u8)| {
            let (near, own) =
                (&query[at.saturating_sub(BIAS_REACH)..query.len().min(at + BIAS_REACH + 1)], matrix.score(code, code));
            let others = near.iter().map(|&other| matrix.score(code, other)).sum::<i32>() - own;
            let excess =
                (f64::from(others) - (near.len() - 1) as f64 * usual[usize::from(code)]) / (2 * BIAS_REACH) as f64;
            let discount = (excess + ROUNDING) as i32;
            if discount < self.least_discount { 0 } else { discount.min(own - 1).max(0) as u8 }
        };
        query.iter().enumerate().map(discount).collect()
    }

    /// Longer sequences need higher scores, so that unrelated pairs of any size survive equally seldom.
    pub fn handicap(&self, len: usize) -> i32 {
        (libm::log(len as f64) / self.lambda).round() as i32
    }
}
