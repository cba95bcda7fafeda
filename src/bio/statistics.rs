//! E-values and bit scores, as BLAST+ computes them.

use std::f64::consts::{FRAC_1_SQRT_2, LN_2, TAU};

const TABLE: &str = include_str!("statistics.tsv");
const NUCLEOTIDE_TABLE: &str = include_str!("nucleotide_statistics.tsv");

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
    edges: Edges,
}

/// How to allow for alignments that would run over the end of a sequence.
#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
enum Edges {
    /// For proteins (Park et al., BMC Res Notes 5:286, 2012): the mean length of an alignment in either sequence, its
    /// variance, and the covariance of the two lengths.
    FiniteSize { length: Line, variance: Line, covariance: Line },
    /// For DNA: every sequence counts less the length of a chance alignment. Scores count in whole `step`s.
    Shortened { length: Line, step: f64 },
}

/// What an E-value is for.
#[derive(Clone, Copy, Debug)]
pub struct Space {
    pub query: u64,
    pub subject: u64,
    /// Of the whole database.
    pub letters: u64,
    pub records: u64,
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
        let (length, variance) = (line(a, ungapped_a), line(alpha, ungapped_alpha));
        Some(Self { lambda, k, edges: Edges::FiniteSize { length, variance, covariance: line(sigma, ungapped_alpha) } })
    }

    /// For one of blastn's schemes, or a multiple of one.
    pub fn for_bases(matched: i32, mismatched: i32, gap_open: i32, gap_extend: i32) -> Option<Self> {
        NUCLEOTIDE_TABLE.lines().find_map(|line| {
            let figures: Vec<f64> = line.split('\t').map_while(|figure| figure.parse().ok()).collect();
            let [reward, penalty, open, extend, lambda, k, alpha, beta] = figures.try_into().ok()?;
            let scale = f64::from(matched) / reward;
            let [mismatched, gap_open, gap_extend] = [mismatched, gap_open, gap_extend].map(|n| f64::from(n) / scale);
            let fits = |given: f64, listed: f64| given == listed || (given > listed && line.ends_with('+'));
            // With these, odd scores are too rare for the theory to hold.
            let step = if reward == 2.0 || (reward, penalty) == (3.0, -4.0) { 2.0 } else { 1.0 };
            let edges = Edges::Shortened { length: Line { slope: alpha / lambda, intercept: beta }, step };
            (scale.fract() == 0.0 && mismatched == penalty && fits(gap_open, open) && fits(gap_extend, extend))
                .then_some(Self { lambda: lambda / scale, k, edges })
        })
    }

    pub fn bits(&self, score: f64) -> f64 {
        (self.lambda * score - libm::log(self.k)) / LN_2
    }

    pub fn evalue(&self, score: f64, space: Space) -> f64 {
        let (score, area) = match self.edges {
            Edges::FiniteSize { length, variance, covariance } => {
                let bounded = |line: Line| line.at(score).max(2.0 * line.slope / self.lambda);
                let deviation = bounded(variance).sqrt();
                // The chance that the alignment fits into a sequence, and the mean number of places where it can start.
                let room = |len: u64| {
                    let spare = len as f64 - length.at(score);
                    let z = spare / deviation;
                    let fits = 0.5 * libm::erfc(-z * FRAC_1_SQRT_2);
                    (fits, spare * fits + deviation * libm::exp(-0.5 * z * z) / TAU.sqrt())
                };
                let (query, subject) = (room(space.query), room(space.subject));
                let area = query.1 * subject.1 + bounded(covariance) * query.0 * subject.0;
                (score, area * (space.letters as f64 / space.subject as f64))
            }
            Edges::Shortened { length, step } => ((score / step).floor() * step, self.shortened_area(length, space)),
        };
        self.k * libm::exp(-self.lambda * score) * area
    }

    /// Otherwise one score has one E-value for a query, throughout a database.
    pub fn depend_on_subject(&self) -> bool {
        matches!(self.edges, Edges::FiniteSize { .. })
    }

    fn shortened_area(&self, length: Line, space: Space) -> f64 {
        let (query, letters) = (space.query as f64, space.letters as f64);
        let area = |cut: f64| (query - cut).max(0.0) * (letters - cut * space.records as f64).max(0.0);
        let chance_length = |cut: f64| length.at(libm::log(self.k * area(cut)));
        let is_allowed = |&cut: &f64| self.k * area(cut) > query.max(letters) && cut <= chance_length(cut);
        let longest = (chance_length(0.0) as u32).min(4095);
        area((1..=longest).rev().map(f64::from).find(is_allowed).unwrap_or(0.0))
    }

    /// Within a tenth, the least E-value that this score can have in a database of at least this many letters.
    /// No subject shorter than `shortest` can reach the score.
    pub fn least_evalue(&self, score: i32, query: u64, shortest: u64, letters: u64) -> f64 {
        if let Edges::Shortened { .. } = self.edges {
            return (self.k * query as f64).min(1.0) * letters as f64 * libm::exp(-self.lambda * f64::from(score));
        }
        let lengths = std::iter::successors(Some(shortest), |len| Some(len + 1 + len / 8));
        (lengths.take_while(|&len| len < 1000 * shortest).chain([1 << 40]))
            .map(|subject| self.evalue(score.into(), Space { query, subject, letters, records: 1 }))
            .fold(f64::INFINITY, f64::min)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::bio::matrix::BUILT_IN;

    #[test]
    fn evalues_are_blastps() {
        let statistics = Statistics::tabulated("BLOSUM62", 11, 1).unwrap();
        for (score, query, subject, expected) in [(41, 8, 8, 3.86996), (43, 23, 330, 8.92577)] {
            let evalue = statistics.evalue(score.into(), Space { query, subject, letters: 9_055_569, records: 20_000 });
            assert!((evalue / expected - 1.0).abs() < 1e-4, "{evalue} for {expected}");
        }
        assert!((statistics.bits(53.0) - 25.0).abs() < 0.05);
    }

    #[test]
    #[ignore = "needs the folder SEQSWEEP_REFERENCE_DATA"]
    fn shared_data_evalues_are_blastps() {
        let folder = std::path::PathBuf::from(std::env::var_os("SEQSWEEP_REFERENCE_DATA").unwrap());
        let text = std::fs::read_to_string(folder.join("expected/evalue_vectors.tsv")).unwrap();
        let statistics = Statistics::tabulated("BLOSUM62", 11, 1).unwrap();
        for line in text.lines().skip(1) {
            let row: Vec<f64> = line.split('\t').map(|field| field.parse().unwrap()).collect();
            let space = Space { query: row[1] as u64, subject: row[2] as u64, letters: row[3] as u64, records: 20_000 };
            let evalue = statistics.evalue(row[0], space);
            // BLAST prints 0 for anything smaller than this, as we do.
            let evalue = if evalue < 1e-180 { 0.0 } else { evalue };
            assert!((evalue - row[4]).abs() <= 1e-4 * row[4], "{evalue} for {line}");
        }
        assert_eq!(text.lines().count(), 1 + 1388);
    }

    #[test]
    fn blastns_schemes_and_their_multiples_are_known() {
        let lambda =
            |scheme: [i32; 4]| Statistics::for_bases(scheme[0], scheme[1], scheme[2], scheme[3]).map(|s| s.lambda);
        let schemes = [[2, -3, 5, 2], [4, -6, 10, 4], [1, -2, 5, 2], [2, -3, 1, 1], [0, 0, 5, 2], [3, -3, 5, 2]];
        assert_eq!(schemes.map(lambda), [Some(0.625), Some(0.3125), Some(1.3327), None, None, None]);
    }

    #[test]
    fn odd_scores_count_as_the_even_one_below_only_where_blastn_says_so() {
        let is_rounded = |[matched, mismatched, open, extend]: [i32; 4]| {
            let statistics = Statistics::for_bases(matched, mismatched, open, extend).unwrap();
            let evalue =
                |score| statistics.evalue(score, Space { query: 500, subject: 500, letters: 1 << 20, records: 9 });
            evalue(41.0) == evalue(40.0)
        };
        assert_eq!(
            [[2, -3, 5, 2], [3, -4, 6, 3], [3, -2, 5, 5], [1, -2, 2, 2]].map(is_rounded),
            [true, true, false, false]
        );
        let Edges::Shortened { length, .. } = Statistics::for_bases(1, -4, 2, 1).unwrap().edges else { panic!() };
        assert_eq!(length.slope, 1.2 / 1.35);
    }

    #[test]
    fn default_gaps_are_tabulated_and_odd_ones_are_not() {
        for (name, _, (open, extend)) in BUILT_IN {
            assert!(Statistics::tabulated(name, open, extend).is_some(), "{name}");
            assert!(Statistics::tabulated(name, 1, 1).is_none(), "{name}");
        }
    }
}
