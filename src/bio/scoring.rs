//! A scoring scheme.

use super::matrix::Matrix;
use super::statistics::Statistics;

#[derive(Clone, Debug, serde::Serialize, serde::Deserialize)]
pub struct Scheme {
    pub scoring: Scoring,
    /// The matrix, in words.
    pub name: String,
    /// Absent where none are tabulated.
    pub statistics: Option<Statistics>,
}

/// Follows the matrix in the name of a scheme whose numbers were all multiplied to make them whole.
const SCALED: &str = ", all scores times ";

impl Scheme {
    /// The gap costs have been multiplied already.
    pub fn scaled(self, scale: i16) -> Self {
        let scoring = Scoring { matrix: self.scoring.matrix.map(|score| score * scale), ..self.scoring };
        Self { scoring, name: format!("{}{SCALED}{scale}", self.name), statistics: None }
    }

    /// It is kept in the name, so that checkpoints and parts hold it too.
    pub fn scale(&self) -> u16 {
        self.name.rsplit_once(SCALED).and_then(|(_, scale)| scale.parse().ok()).unwrap_or(1)
    }

    /// A score in the units that the user gave.
    pub fn points(&self, score: i32) -> f64 {
        f64::from(score) / f64::from(self.scale())
    }
}

/// A gap of length k costs `gap_open + k * gap_extend`. Both are in `0..=32767`.
#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub struct Scoring {
    pub matrix: Matrix,
    pub gap_open: i32,
    pub gap_extend: i32,
}

impl Scoring {
    /// Whether one that was read from a file could have come from flags.
    pub fn is_sound(&self) -> bool {
        self.matrix.is_sound() && [self.gap_open, self.gap_extend].iter().all(|cost| (0..=32767).contains(cost))
    }

    pub fn gap_cost(&self, len: usize) -> i64 {
        if len == 0 { 0 } else { i64::from(self.gap_open) + len as i64 * i64::from(self.gap_extend) }
    }

    /// No local alignment of this query scores more.
    pub fn perfect_score(&self, query: &[u8]) -> i64 {
        if let Some(rows) = self.matrix.profile() {
            return rows.iter().map(|row| i64::from(row.iter().copied().fold(0, i16::max))).sum();
        }
        let best: [i32; super::alphabet::CODES] = std::array::from_fn(|code| self.matrix.best_for(code as u8).max(0));
        query.iter().map(|&code| i64::from(best[usize::from(code)])).sum()
    }

    /// The scheme for these positions of the query, which matters only to a profile.
    pub fn for_positions(&self, positions: std::ops::Range<usize>) -> Self {
        Self { matrix: self.matrix.for_positions(positions), ..*self }
    }

    /// The most subject residues that a positive local alignment of this query can cover; unlimited if gaps extend freely.
    pub fn longest_span(&self, query: &[u8]) -> Option<usize> {
        let gap_columns = self.perfect_score(query).checked_div(self.gap_extend.into())?;
        Some(query.len() + gap_columns as usize)
    }
}
