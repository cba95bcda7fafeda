//! E-values and bit scores, with the finite-size correction that BLAST+ uses (Park et al., BMC Res Notes 5:286, 2012).

use std::f64::consts::{FRAC_1_SQRT_2, LN_2, TAU};

const TABLE: &str = include_str!("statistics.tsv");

/// A quantity that grows in step with the score.
#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
struct Line {
    slope: f64,
    intercept: f64,
}

impl Line {
    fn at(self, score: f64) -> f64 {
        self.slope * score + self.intercept
    }
}

/// How chance scores are distributed under one scheme. `libm` keeps results the same on every platform.
#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct Statistics {
    pub lambda: f64,
    pub k: f64,
    /// The mean length of an alignment in either sequence, its variance, and the covariance of the two lengths.
    length: Line,
    variance: Line,
    covariance: Line,
}

impl Statistics {
    /// For a built-in matrix, named in upper case.
    pub fn tabulated(matrix: &str, gap_open: i32, gap_extend: i32) -> Option<Self> {
        let row = |gaps: String| {
            let key = format!("{matrix}\t{gaps}\t");
            let figures = TABLE.lines().find_map(|line| line.strip_prefix(&key))?.split('\t');
            <[f64; 5]>::try_from(figures.filter_map(|figure| figure.parse().ok()).collect::<Vec<_>>()).ok()
        };
        let [lambda, k, a, alpha, sigma] = row(format!("{gap_open}\t{gap_extend}"))?;
        let [_, _, ungapped_a, ungapped_alpha, _] = row("-\t-".into())?;
        let line = |slope, ungapped: f64| Line {
            slope,
            intercept: 2.0 * f64::from(gap_open + gap_extend) * (ungapped - slope),
        };
        Some(Self {
            lambda,
            k,
            length: line(a, ungapped_a),
            variance: line(alpha, ungapped_alpha),
            covariance: line(sigma, ungapped_alpha),
        })
    }

    pub fn bits(&self, score: i32) -> f64 {
        (self.lambda * f64::from(score) - libm::log(self.k)) / LN_2
    }

    /// `database_letters` is only a final factor.
    pub fn evalue(&self, score: i32, query_len: u64, subject_len: u64, database_letters: u64) -> f64 {
        let score = f64::from(score);
        let bounded = |line: Line| line.at(score).max(2.0 * line.slope / self.lambda);
        let deviation = bounded(self.variance).sqrt();
        // The chance that the alignment fits into a sequence, and the mean number of places where it can start.
        let room = |len: u64| {
            let spare = len as f64 - self.length.at(score);
            let z = spare / deviation;
            let fits = 0.5 * libm::erfc(-z * FRAC_1_SQRT_2);
            (fits, spare * fits + deviation * libm::exp(-0.5 * z * z) / TAU.sqrt())
        };
        let (query, subject) = (room(query_len), room(subject_len));
        let area = query.1 * subject.1 + bounded(self.covariance) * query.0 * subject.0;
        self.k * libm::exp(-self.lambda * score) * area * (database_letters as f64 / subject_len as f64)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::bio::matrix::BUILT_IN;

    #[test]
    fn evalues_are_blastps() {
        let statistics = Statistics::tabulated("BLOSUM62", 11, 1).unwrap();
        for (score, query_len, subject_len, expected) in [(41, 8, 8, 3.86996), (43, 23, 330, 8.92577)] {
            let evalue = statistics.evalue(score, query_len, subject_len, 9_055_569);
            assert!((evalue / expected - 1.0).abs() < 1e-4, "{evalue} for {expected}");
        }
        assert!((statistics.bits(53) - 25.0).abs() < 0.05);
    }

    #[test]
    #[ignore = "needs the folder SEQSWEEP_REFERENCE_DATA"]
    fn shared_data_evalues_are_blastps() {
        let folder = std::path::PathBuf::from(std::env::var_os("SEQSWEEP_REFERENCE_DATA").unwrap());
        let text = std::fs::read_to_string(folder.join("expected/evalue_vectors.tsv")).unwrap();
        let statistics = Statistics::tabulated("BLOSUM62", 11, 1).unwrap();
        for line in text.lines().skip(1) {
            let row: Vec<f64> = line.split('\t').map(|field| field.parse().unwrap()).collect();
            let evalue = statistics.evalue(row[0] as i32, row[1] as u64, row[2] as u64, row[3] as u64);
            // BLAST prints 0 for anything smaller than this, as we do.
            let evalue = if evalue < 1e-180 { 0.0 } else { evalue };
            assert!((evalue - row[4]).abs() <= 1e-4 * row[4], "{evalue} for {line}");
        }
        assert_eq!(text.lines().count(), 1 + 1388);
    }

    #[test]
    fn default_gaps_are_tabulated_and_odd_ones_are_not() {
        for (name, _, (open, extend)) in BUILT_IN {
            assert!(Statistics::tabulated(name, open, extend).is_some(), "{name}");
            assert!(Statistics::tabulated(name, 1, 1).is_none(), "{name}");
        }
    }
}
