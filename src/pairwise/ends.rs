//! The four kinds of alignment, which differ only at the matrix's borders.

use crate::bio::scoring::Scoring;
use serde::Serialize;

/// What is aligned of two sequences, A and B.
// The numbers are those of `kernels/align_pairs.cuh`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, serde::Deserialize, schemars::JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Ends {
    /// The best-scoring stretch of each
    #[default]
    Local = 0,
    /// All of both
    Global = 1,
    /// An overlap: gaps at the ends of both are free
    Semiglobal = 2,
    /// All of A inside B
    Fit = 3,
}

impl std::fmt::Display for Ends {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        self.serialize(formatter)
    }
}

impl Ends {
    pub(crate) const ALL: [Self; 4] = [Self::Local, Self::Global, Self::Semiglobal, Self::Fit];
    /// No cell may pass this, in either direction.
    pub(crate) const SCORE_LIMIT: i64 = 2_000_000_000;

    pub(crate) fn covers_query(self) -> bool {
        matches!(self, Self::Global | Self::Fit)
    }

    pub(crate) fn covers_subject(self) -> bool {
        self == Self::Global
    }

    /// The cell left of the query's residue number `row`, from 1.
    pub(crate) fn left_border(self, row: usize, scoring: &Scoring) -> i32 {
        if self.covers_query() { -scoring.gap_cost(row) as i32 } else { 0 }
    }

    /// The cell above the subject's residue number `column`, from 1.
    pub(crate) fn top_border(self, column: usize, scoring: &Scoring) -> i32 {
        if self.covers_subject() { -scoring.gap_cost(column) as i32 } else { 0 }
    }

    /// No cell of a matrix of this size lies outside these two.
    pub(crate) fn bounds(self, rows: usize, columns: usize, scoring: &Scoring) -> (i64, i64) {
        let lowest = match self {
            Self::Local => 0,
            Self::Global => scoring.gap_cost(rows) + scoring.gap_cost(columns),
            Self::Semiglobal => scoring.gap_cost(rows.min(columns)),
            Self::Fit => scoring.gap_cost(rows),
        };
        (-lowest, i64::from(scoring.matrix.highest().max(0)) * rows.min(columns) as i64)
    }

    /// Whether 32 bits hold every cell for sequences of these lengths.
    pub(crate) fn holds(self, rows: usize, columns: usize, scoring: &Scoring) -> bool {
        let (lowest, highest) = self.bounds(rows, columns, scoring);
        highest.max(-lowest) <= Self::SCORE_LIMIT
    }
}

/// A cell where an alignment could end. Rows and columns count the residues before it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct End {
    pub score: i32,
    pub row: usize,
    pub column: usize,
}

impl End {
    /// The one that the tie rule prefers.
    pub fn or(self, other: Self) -> Self {
        if (other.score, self.column, self.row) > (self.score, other.column, other.row) { other } else { self }
    }
}
