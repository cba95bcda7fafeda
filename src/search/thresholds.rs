//! The least score that can still matter, for each query. Thresholds only rise, so a stale one is always safe.

use crate::bio::statistics::{Space, Statistics};
use crate::pipeline::Totals;
use std::collections::HashMap;
use std::sync::atomic::{AtomicI32, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

/// An E-value cut-off, seen as a limit on raw scores.
#[derive(Clone, Copy)]
pub struct Significance {
    pub statistics: Statistics,
    pub cutoff: f64,
    /// The highest entry of the matrix.
    pub best_column: i32,
    /// `--dbsize`, which stands in for the database's letters.
    pub fixed_letters: Option<u64>,
    /// Letters of the database for each residue that is aligned.
    pub unit: u64,
    /// What the correction for composition may add to a score.
    pub most_gain: i32,
}

impl Significance {
    fn best_evalue(&self, score: i32, query_len: usize, letters: u64) -> f64 {
        let shortest = (score / self.best_column.max(1)).max(1) as u64;
        self.statistics.least_evalue(
            score,
            query_len as u64,
            shortest,
            self.fixed_letters.unwrap_or(letters) / self.unit,
        )
    }

    /// No lower score passes in a database of at least this many letters.
    fn least_score(&self, query_len: usize, letters: u64) -> i32 {
        // The precision of the least E-value.
        const MARGIN: f64 = 1.1;
        self.first_passing(|score| self.best_evalue(score, query_len, letters) / MARGIN)
    }

    /// The same for a database of just this size, where the subject does not matter.
    fn least_score_in(&self, query_len: usize, Totals { records, residues }: Totals) -> i32 {
        let letters = self.fixed_letters.unwrap_or(residues) / self.unit;
        let space = Space { query: query_len as u64, subject: 1, letters, records };
        self.first_passing(|score| self.statistics.evalue(score.into(), space))
    }

    fn first_passing(&self, evalue: impl Fn(i32) -> f64) -> i32 {
        let (mut low, mut high) = (1, 1 << 14);
        while low < high {
            let middle = (low + high) / 2;
            if evalue(middle) > self.cutoff { low = middle + 1 } else { high = middle }
        }
        low - self.most_gain
    }
}

/// A clone is another handle to the same thresholds.
#[derive(Clone)]
pub struct Thresholds {
    /// For each query, its search and its number there.
    places: Vec<(Arc<OfSearch>, usize)>,
}

struct OfSearch {
    least: Vec<AtomicI32>,
    query_lens: Vec<usize>,
    significance: Option<Significance>,
    min_score: i32,
    letters_seen: Mutex<u64>,
}

impl Thresholds {
    pub fn new(queries: &[&[u8]], min_score: i32, significance: Option<Significance>) -> Self {
        let search = Arc::new(OfSearch {
            least: queries.iter().map(|_| AtomicI32::new(min_score)).collect(),
            query_lens: queries.iter().map(|query| query.len()).collect(),
            significance,
            min_score,
            letters_seen: Mutex::new(0),
        });
        Self { places: (0..queries.len()).map(|query| (search.clone(), query)).collect() }
    }

    /// Those of several searches, one after another.
    pub fn joined<'a>(searches: impl Iterator<Item = &'a Self>) -> Self {
        Self { places: searches.flat_map(|search| &search.places).cloned().collect() }
    }

    /// Whether the threshold means something before any hit has been found.
    pub fn has_cutoff(&self, query: usize) -> bool {
        let (search, _) = &self.places[query];
        search.significance.is_some() || search.min_score > 1
    }

    fn least(&self, query: usize) -> &AtomicI32 {
        let (search, query) = &self.places[query];
        &search.least[*query]
    }

    pub fn get(&self, query: usize) -> i32 {
        self.least(query).load(Relaxed)
    }

    pub fn raise(&self, query: usize, score: i32) {
        self.least(query).fetch_max(score, Relaxed);
    }

    /// The database has at least this many letters. A score that then fails `-e` against every subject ranks below all
    /// that are printed, so dropping it changes no row.
    pub fn raise_for_database(&self, letters: u64) {
        // A shorter query has a lower threshold, so a few lengths serve for all.
        let rounded_down = |len: usize| len & !(len.next_power_of_two() / 16).saturating_sub(1);
        for (search, significance) in self.with_significance() {
            let mut seen = search.letters_seen.lock().expect("no panic under this lock");
            if letters >= *seen + *seen / 8 {
                *seen = letters;
                search.raise_by_length(rounded_down, |len| significance.least_score(len, letters));
            }
        }
    }

    /// The database has just this size. Until that is known, a threshold for DNA must allow for so many short records
    /// to come that they shrink the search space, which lets through several times the alignments that are printed.
    pub fn raise_for_whole_database(&self, totals: Totals) {
        for (search, significance) in self.with_significance().filter(|(_, own)| !own.statistics.depend_on_subject()) {
            search.raise_by_length(|len| len, |len| significance.least_score_in(len, totals));
        }
    }

    /// Each search that has a cut-off, once.
    fn with_significance(&self) -> impl Iterator<Item = (&OfSearch, Significance)> {
        let searches = self.places.iter().filter(|(_, query)| *query == 0);
        searches.filter_map(|(search, _)| Some((&**search, search.significance?)))
    }
}

impl OfSearch {
    /// Queries of one `class` of length share a threshold, which `least_score` works out once.
    fn raise_by_length(&self, class: impl Fn(usize) -> usize, least_score: impl Fn(usize) -> i32) {
        let mut by_length = HashMap::new();
        for (least, &len) in self.least.iter().zip(&self.query_lens) {
            least.fetch_max(*by_length.entry(class(len)).or_insert_with_key(|&len| least_score(len)), Relaxed);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::bio::matrix::{BUILT_IN, Matrix};

    #[test]
    fn in_a_whole_database_of_dna_the_threshold_is_the_lowest_score_that_passes() {
        let (mut random, statistics) = (fastrand::Rng::with_seed(1), Statistics::for_bases(2, -3, 5, 2).unwrap());
        for _ in 0..200 {
            let (cutoff, query) = (10f64.powi(random.i32(-60..0)), vec![0; 20 << random.usize(0..12)]);
            let (letters, fixed_letters) = (1000 << random.u64(0..24), random.bool().then_some(1 << 33));
            let totals = Totals { records: 1 + (letters >> random.u64(1..30)), residues: letters };
            let significance =
                Significance { statistics, cutoff, best_column: 2, fixed_letters, unit: 1, most_gain: 0 };
            let thresholds = Thresholds::new(&[&query], 1, Some(significance));
            thresholds.raise_for_database(letters);
            thresholds.raise_for_whole_database(totals);
            let (query, letters) = (query.len() as u64, fixed_letters.unwrap_or(letters));
            let space = Space { query, subject: 500, letters, records: totals.records };
            assert_eq!((1..).find(|&score| statistics.evalue(score.into(), space) <= cutoff), Some(thresholds.get(0)));
        }
    }

    #[test]
    fn no_score_below_the_threshold_passes_the_cutoff() {
        let mut random = fastrand::Rng::with_seed(1);
        for (name, ..) in BUILT_IN.iter().cycle().take(64) {
            let (matrix, (gap_open, gap_extend)) = Matrix::built_in(name).unwrap();
            let best_column = matrix.highest();
            let statistics = Statistics::tabulated(name, gap_open, gap_extend).unwrap();
            let cutoff = 10f64.powi(random.i32(-60..3));
            let significance =
                Significance { statistics, cutoff, best_column, fixed_letters: None, unit: 1, most_gain: 0 };
            let (query_len, letters) = (3 << random.usize(0..13), 100 << random.u64(0..30));
            let least = significance.least_score(query_len, letters);
            for score in (1..least).rev().step_by(least as usize / 8 + 1) {
                for subject_len in (score as u64).div_ceil(best_column as u64)..3000 {
                    let evalue = statistics.evalue(
                        score.into(),
                        Space { query: query_len as u64, subject: subject_len, letters, records: 1 },
                    );
                    assert!(
                        evalue > cutoff,
                        "{name}: {score} of {query_len} x {subject_len} in {letters} has {evalue} <= {cutoff}"
                    );
                }
            }
        }
    }
}
