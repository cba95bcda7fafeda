//! The filters of a set of probes, and their scan on the CPU.

use super::buckets::{Buckets, Lookup, Prefix};
use super::method::Method;
use super::plan::Planner;
use super::planes::Planes;
use super::sampled::Sampled;
use super::seeds::{Seed, Window};
use super::sieve::Sieve;
use super::symbols::Symbols;
use super::wu_manber::Shifts;
use crate::device::{InstructionSet, Simd};
use crate::locate::candidate::{Candidate, Candidates, Full};
use crate::locate::letters::Alphabet;
use crate::locate::probes::Probes;
use rayon::prelude::*;
use std::ops::Range;
use std::sync::OnceLock;

/// What finds the windows of a text that are worth a look into the buckets.
enum Skipper {
    Shifts(Shifts),
    Sampled(Sampled),
}

pub struct Filters {
    pub symbols: Symbols,
    pub mismatches: u8,
    /// For each window length.
    pub buckets: Vec<Buckets>,
    /// For each probe.
    pub prefixes: Vec<Prefix>,
    pub planes: Vec<Planes>,
    /// Expected nanoseconds a residue, on one CPU thread.
    pub cost: f32,
    method: Method,
    text_len: f32,
    /// For each of the buckets. A GPU needs other ones.
    skippers: OnceLock<Vec<Skipper>>,
}

impl Filters {
    /// Runs on the current thread pool.
    pub fn new(probes: &Probes, alphabet: &Alphabet, method: Method, text_len: u64) -> Self {
        let (symbols, sequence_type, text_len) =
            (Symbols::new(alphabet), alphabet.sequence_type, text_len.max(1) as f32);
        let plan = Planner { probes, symbols: &symbols, sequence_type, method, text_len }.plan();
        let choices = || {
            (probes.list.par_iter().zip(&plan.families).enumerate())
                .map(|(index, (probe, &family))| (index as u32, probe, &plan.choices[family as usize]))
        };

        let mut lengths: Vec<_> = plan.choices.iter().flatten().map(|(len, _)| *len).collect();
        lengths.sort_unstable();
        lengths.dedup();
        let buckets_of = |window: usize| {
            let add = |mut seeds: Vec<Seed>, (index, probe, choice): (_, _, &Option<(_, Vec<Window>)>)| {
                for place in choice.iter().filter(|(len, _)| *len == window).flat_map(|(_, places)| places) {
                    let mut push = |key| seeds.push(Seed { key, probe: index, offset: place.offset as u32 });
                    place.for_each_seed(probes.head(probe), window, &symbols, &mut push);
                }
                seeds
            };
            Buckets::new(window, choices().fold(Vec::new, add).collect::<Vec<_>>().concat(), probes, &symbols)
        };
        let buckets = lengths.into_iter().map(buckets_of).collect();
        let prefixes = probes.list.par_iter().map(|probe| Prefix::new(probes.head(probe), &symbols)).collect();
        let sieves = choices()
            .filter(|(.., choice)| choice.is_none())
            .map(|(index, probe, _)| (index, Sieve::choose(probes, probe, sequence_type)));
        let (planes, mismatches) = (Planes::sets_of(sieves.collect(), probes), probes.mismatches);
        Self {
            symbols,
            mismatches,
            buckets,
            prefixes,
            planes,
            cost: plan.cost,
            method,
            text_len,
            skippers: OnceLock::new(),
        }
    }

    /// Builds Wu-Manber's SHIFT table for each of the buckets, as a GPU needs them.
    pub fn shifts(&self) -> impl Iterator<Item = Shifts> {
        self.buckets.iter().map(|buckets| self.shifts_of(buckets))
    }

    fn shifts_of(&self, buckets: &Buckets) -> Shifts {
        let block = Shifts::choose_block(buckets.window, buckets.seeds.len() as f32, &self.symbols, self.text_len);
        Shifts::new(buckets, block.len, &self.symbols)
    }

    /// Builds the tables that [`Filters::scan`] needs, once. Call it from outside the pool.
    pub fn prepare_cpu(&self, pool: &rayon::ThreadPool) {
        let skipper = |buckets: &Buckets| {
            if self.method == Method::WuManber {
                return Skipper::Shifts(self.shifts_of(buckets));
            }
            let block = Sampled::choose_block(buckets.window, buckets.seeds.len() as f32, &self.symbols, self.text_len);
            Skipper::Sampled(Sampled::new(buckets, block.len, &self.symbols))
        };
        self.skippers.get_or_init(|| pool.install(|| self.buckets.iter().map(skipper).collect()));
    }

    /// The candidates that start in `range` of the text, sorted, unless there are more than `limit`.
    pub fn scan(&self, text: &[u8], range: Range<usize>, limit: usize, simd: Simd) -> Result<Vec<Candidate>, Full> {
        let text = &text[range.start..];
        let mut candidates = Candidates::new(range, limit);
        match simd.set() {
            // SAFETY: `simd` names only what this CPU has.
            #[cfg(target_arch = "x86_64")]
            InstructionSet::Avx512 => unsafe { self.scan_avx512(text, simd, &mut candidates) },
            // SAFETY: likewise.
            #[cfg(target_arch = "x86_64")]
            InstructionSet::Avx2 => unsafe { self.scan_avx2(text, simd, &mut candidates) },
            _ => self.scan_with(text, simd, &mut candidates),
        }?;
        Ok(candidates.sorted())
    }

    #[cfg(target_arch = "x86_64")]
    #[target_feature(enable = "avx512bw,avx512vl,bmi2,popcnt")]
    fn scan_avx512(&self, text: &[u8], simd: Simd, candidates: &mut Candidates) -> Result<(), Full> {
        self.scan_with(text, simd, candidates)
    }

    #[cfg(target_arch = "x86_64")]
    #[target_feature(enable = "avx2,bmi2,popcnt")]
    fn scan_avx2(&self, text: &[u8], simd: Simd, candidates: &mut Candidates) -> Result<(), Full> {
        self.scan_with(text, simd, candidates)
    }

    /// Inlined with all that it calls, so that the compiler vectorises it for each instruction set.
    #[inline(always)]
    fn scan_with(&self, text: &[u8], simd: Simd, candidates: &mut Candidates) -> Result<(), Full> {
        if !self.buckets.is_empty() {
            let mut bytes = Vec::new();
            let packed =
                self.symbols.pack(&text[..text.len().min(candidates.starts() + self.seed_reach())], simd, &mut bytes);
            let mut lookup = Lookup::new(packed, &self.prefixes, self.symbols.bits, self.mismatches);
            for (buckets, skipper) in
                self.buckets.iter().zip(self.skippers.get().expect("the CPU's tables are prepared"))
            {
                let end = text.len().min(candidates.starts() + buckets.greatest_offset);
                match skipper {
                    Skipper::Shifts(shifts) => shifts.scan(end, buckets, &mut lookup, candidates)?,
                    Skipper::Sampled(sampled) => sampled.scan(end, buckets, &mut lookup, candidates)?,
                }
            }
        }
        for planes in &self.planes {
            planes.scan(text, self.mismatches, simd, candidates)?;
        }
        Ok(())
    }

    /// How far past a start the hash filters read.
    fn seed_reach(&self) -> usize {
        self.buckets.iter().map(|buckets| buckets.greatest_offset).max().unwrap_or(0) + self.symbols.longest_window()
    }
}
