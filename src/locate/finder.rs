//! Names the candidates of a text, with whichever filters the rules need.

use super::candidate::{Candidate, Full};
use super::edits::EditFilters;
use super::filter::{Filters, Method, Symbols};
use super::letters::Class;
use super::probes::Probes;
use super::rules::Rules;
use crate::device::Simd;
use std::ops::Range;

pub enum Finder {
    Substitutions(Filters),
    Edits(EditFilters),
}

impl Finder {
    /// Runs on the current thread pool.
    pub fn new(probes: &Probes, rules: &Rules, method: Method, text_len: u64) -> Self {
        match rules.has_indels {
            false => Self::Substitutions(Filters::new(probes, &rules.alphabet, method, text_len)),
            true => Self::Edits(EditFilters::new(probes, &rules.alphabet, method, text_len)),
        }
    }

    /// Expected nanoseconds a residue, on one CPU thread.
    pub fn cost(&self) -> f32 {
        match self {
            Self::Substitutions(filters) => filters.cost,
            Self::Edits(filters) => filters.cost,
        }
    }

    /// `None` if no filter reads packed text.
    pub fn symbols(&self) -> Option<&Symbols> {
        match self {
            Self::Substitutions(filters) => (!filters.buckets.is_empty()).then_some(&filters.symbols),
            Self::Edits(filters) => (!filters.tables.is_empty()).then_some(&filters.symbols),
        }
    }

    /// Builds the tables that [`Self::scan`] needs, once. Call it from outside the pool.
    pub fn prepare_cpu(&self, pool: &rayon::ThreadPool) {
        if let Self::Substitutions(filters) = self {
            filters.prepare_cpu(pool);
        }
    }

    /// The candidates in `range` of the text, sorted, unless there are more than `limit`.
    pub fn scan(&self, text: &[u8], range: Range<usize>, limit: usize, simd: Simd) -> Result<Vec<Candidate>, Full> {
        match self {
            Self::Substitutions(filters) => filters.scan(text, range, limit, simd),
            Self::Edits(filters) => filters.scan(text, range, limit, simd),
        }
    }
}

/// `--match-ambiguous`. Seeds are useless where a text letter may be anything, so the usual filters take ambiguous
/// letters for mismatches, and one without seeds goes over the few places that lie near such a letter.
pub struct NearAmbiguous {
    finder: Finder,
    letters: Class,
    /// How far before and after a letter the candidate of a match that holds it may lie.
    before: usize,
    after: usize,
}

impl NearAmbiguous {
    pub fn new(probes: &Probes, rules: &Rules) -> Self {
        let (finder, letters) = (Finder::new(probes, rules, Method::Planes, 1), rules.alphabet.ambiguous());
        Self { finder, letters, before: probes.longest, after: rules.slack() + 1 }
    }

    /// Adds the candidates of `range` to those that are known, and keeps them sorted.
    pub fn add(
        &self,
        known: &mut Vec<Candidate>,
        text: &[u8],
        range: Range<usize>,
        limit: usize,
        simd: Simd,
    ) -> Result<(), Full> {
        /// A scan of fewer letters takes no less time.
        const SHORTEST_SCAN: usize = 2048;
        let (mut stretches, before) = (Vec::<Range<usize>>::new(), known.len());
        let near = range.start.saturating_sub(self.after)..text.len().min(range.end + self.before);
        for place in near.filter(|&place| self.letters >> (text[place] % 32) & 1 != 0) {
            let (start, end) = (range.start.max(place.saturating_sub(self.before)), range.end.min(place + self.after));
            match stretches.last_mut() {
                Some(last) if start <= last.end.max(last.start + SHORTEST_SCAN) => last.end = end,
                _ if start < end => stretches.push(start..end),
                _ => {}
            }
        }
        for stretch in stretches {
            known.extend(self.finder.scan(text, stretch, limit.saturating_sub(known.len() - before), simd)?);
        }
        if known.len() > before {
            known.sort_unstable();
        }
        Ok(())
    }
}
