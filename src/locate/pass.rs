//! What the workers of a pass share.

use super::candidate::{Candidate, Full};
use super::confirm::{Confirmer, Match, Owners, Reach, Stretch};
use super::edits::LONGEST_PLATEAU;
use super::filter::Method;
use super::finder::{Finder, NearAmbiguous};
use super::gpu_tables::Tables;
use super::patterns::Patterns;
use super::probes::Probes;
use super::rules::Rules;
use crate::device::Simd;
use crate::error::Result;
use crate::pipeline::Database;
use std::ops::Range;

/// How many results the buffers hold. A range that gives more is done again in shorter ones.
#[derive(Clone, Copy)]
pub struct Capacity {
    /// One task on the CPU.
    pub task: usize,
    /// One launch on a GPU.
    pub launch: usize,
}

impl Default for Capacity {
    fn default() -> Self {
        Self { task: 1 << 15, launch: 1 << 22 }
    }
}

pub struct Pass {
    pub probes: Probes,
    pub finder: Finder,
    pub near_ambiguous: Option<NearAmbiguous>,
    pub reach: Reach,
    /// How far past a match's start its candidate may lie.
    pub slack: usize,
    pub capacity: Capacity,
    pub tables: crate::device::PerGpu<Tables>,
    pub threads: usize,
}

/// How long a database is, for deciding how much work the filters' tables are worth.
pub fn expected_len(database: &Database) -> u64 {
    const OF_A_PIPE: u64 = 1 << 30;
    database.files.bytes().unwrap_or(OF_A_PIPE)
}

impl Pass {
    /// Runs on the current thread pool.
    pub fn new(patterns: &Patterns, rules: &Rules, method: Method, text_len: u64) -> Result<Self> {
        let probes = Probes::compile(patterns, rules)?;
        let near_ambiguous = rules.alphabet.matches_ambiguous.then(|| NearAmbiguous::new(&probes, rules));
        let finder = if near_ambiguous.is_some() {
            let mut strict = rules.clone();
            strict.alphabet.matches_ambiguous = false;
            Finder::new(&Probes::compile(patterns, &strict)?, &strict, method, text_len)
        } else {
            Finder::new(&probes, rules, method, text_len)
        };
        let (slack, plateau) = (rules.slack(), LONGEST_PLATEAU);
        let margin = if rules.has_indels { plateau + slack + 2 } else { 0 };
        let reach = Reach { before: margin, after: probes.longest + margin, plateau, owners: Owners::One };
        let (threads, (capacity, tables)) = (rayon::current_num_threads(), Default::default());
        Ok(Self { probes, finder, near_ambiguous, reach, slack, capacity, tables, threads })
    }

    /// Where the candidates lie that give the matches with these starts, in a text of `len` letters.
    pub fn places(&self, starts: &Range<usize>, len: usize) -> Range<usize> {
        starts.start..len.min(starts.end + self.slack)
    }

    /// The candidates of these starts. `find` gives those of [`Self::finder`] for some places, and takes a limit.
    pub fn candidates(
        &self,
        (text, starts): (&[u8], &Range<usize>),
        limit: usize,
        simd: Simd,
        find: impl Fn(Range<usize>, usize) -> Result<Vec<Candidate>, Full>,
    ) -> Result<Vec<Candidate>, Full> {
        // One start cannot be split, and has few candidates for each probe.
        let (places, limit) = (self.places(starts, text.len()), if starts.len() == 1 { usize::MAX } else { limit });
        let mut candidates = find(places.clone(), limit)?;
        self.near_ambiguous.iter().try_for_each(|near| near.add(&mut candidates, text, places.clone(), limit, simd))?;
        Ok(candidates)
    }

    /// The matches of a stretch that is no part of a batch, on this thread. The finder must be prepared for the CPU.
    pub fn matches_in(
        &self,
        stretch: &Stretch,
        (starts, lengths): (Range<usize>, Range<usize>),
        limit: usize,
        simd: Simd,
    ) -> Result<Vec<Match>, Full> {
        let find = |places, limit| self.finder.scan(stretch.residues, places, limit, simd);
        let candidates = self.candidates((stretch.residues, &starts), limit, simd, find)?;
        let mut confirmer = Confirmer::new(&self.probes, self.reach, lengths, limit);
        confirmer.confirm(stretch, 0, starts, &candidates).map(|()| confirmer.matches)
    }

    /// How much of a circular record's start its seam needs.
    pub fn head_len(&self) -> usize {
        if self.reach.owners == Owners::One { self.probes.longest } else { self.reach.overlap() }
    }
}
