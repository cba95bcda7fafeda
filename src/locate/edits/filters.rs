//! Decides which probes get seeds, and finds the candidates of a text on the CPU.
//!
//! On the minus strand a candidate's place is its anchor. On the plus strand it lies before the anchor by the length of
//! the shortest match, so a match starts at its candidate's place or up to twice the edits before it.

use super::needle::{Masks, Needle};
use super::seeds::{Cut, SeedTable, verify};
use super::sweep::Sweep;
use crate::device::Simd;
use crate::device::vector::dispatch;
use crate::locate::candidate::{Candidate, Candidates, Full};
use crate::locate::filter::{Method, Symbols};
use crate::locate::letters::Alphabet;
use crate::locate::probes::Probes;
use rayon::prelude::*;
use std::collections::BTreeMap;
use std::ops::Range;

// Rough nanoseconds on one core. They choose between seeds and the sweep, and never change a result.
/// For each residue: one word of a needle in the sweep, and a pass for the seeds of one length.
const SWEEP: f32 = 0.5;
const SEED_PASS: f32 = 2.5;
/// Making a seed, and one letter that is read round a hit.
const SEED: f32 = 150.0;
const VERIFY: f32 = 5.0;

/// Over all probes, unless their edits alone need more. Each takes about 24 bytes.
const MOST_SEEDS: f32 = 32e6;
const MOST_SEEDS_PER_PROBE: f32 = 30_000.0;
const MOST_WINDOW_EDITS: usize = 2;
/// Needles share a block of text if their shifts differ by less.
const SHIFT_GROUP: i32 = 256;

pub struct EditFilters {
    pub symbols: Symbols,
    pub edits: u8,
    /// Those that are swept come first, in their groups.
    pub needles: Vec<Needle>,
    pub swept: usize,
    pub masks: Vec<Masks>,
    pub tables: Vec<SeedTable>,
    /// Expected nanoseconds a residue, on one CPU thread.
    pub cost: f32,
}

/// A needle, its cut if it gets seeds, and the cost of each way.
#[derive(Clone, Copy)]
struct Choice {
    needle: Needle,
    cut: Option<Cut>,
    seeded: f32,
    swept: f32,
}

fn group(needle: &Needle) -> (i32, i32) {
    (needle.direction, needle.shift / SHIFT_GROUP)
}

impl EditFilters {
    /// Runs on the current thread pool.
    pub fn new(probes: &Probes, alphabet: &Alphabet, method: Method, text_len: u64) -> Self {
        let (symbols, edits) = (Symbols::new(alphabet), probes.mismatches);
        let choose = |index| choose(index, probes, &symbols, method, text_len.max(1) as f32);
        let mut choices: Vec<_> = (0..probes.list.len() as u32).into_par_iter().map(choose).collect();
        let mut savings = BTreeMap::<usize, f32>::new();
        for Choice { cut, seeded, swept, .. } in &choices {
            cut.iter().for_each(|cut| *savings.entry(cut.len).or_default() += swept - seeded);
        }
        savings.retain(|_, saving| *saving > SEED_PASS || method != Method::Auto);
        choices.iter_mut().for_each(|choice| choice.cut = choice.cut.filter(|cut| savings.contains_key(&cut.len)));
        choices.par_sort_by_key(|choice| (choice.cut.map(|cut| cut.len), group(&choice.needle)));
        let mut words = 0;
        for Choice { needle, .. } in &mut choices {
            (needle.first_word, words) = (words, words + needle.words);
        }

        let table = |&len: &usize| {
            let widen = |a: [usize; 2], b: [usize; 2]| [a[0].min(b[0]), a[1].max(b[1])];
            let add = |(mut seeds, offsets): (Vec<_>, _), (index, choice): (usize, &Choice)| {
                let Some(cut) = choice.cut.filter(|cut| cut.len == len) else { return (seeds, offsets) };
                let positions = probes.positions(&probes.list[choice.needle.probe as usize]);
                let own = cut.add_seeds((index, &choice.needle), positions, edits, &symbols, &mut seeds);
                (seeds, widen(offsets, own))
            };
            let (seeds, offsets): (Vec<_>, Vec<_>) =
                choices.par_iter().enumerate().fold(|| (Vec::new(), [usize::MAX, 0]), add).unzip();
            SeedTable::new(len, seeds.concat(), offsets.into_iter().fold([usize::MAX, 0], widen), &symbols)
        };
        let tables: Vec<_> = savings.keys().map(table).collect();
        let cost = |choice: &Choice| f64::from(if choice.cut.is_some() { choice.seeded } else { choice.swept });
        Self {
            cost: choices.iter().map(cost).sum::<f64>() as f32 + SEED_PASS * tables.len() as f32,
            swept: choices.partition_point(|choice| choice.cut.is_none()),
            masks: choices.par_iter().flat_map_iter(|choice| choice.needle.masks(probes)).collect(),
            needles: choices.iter().map(|choice| choice.needle).collect(),
            tables,
            symbols,
            edits,
        }
    }

    /// The candidates in `range` of the text, sorted, unless there are more than `limit`.
    pub fn scan(&self, text: &[u8], range: Range<usize>, limit: usize, simd: Simd) -> Result<Vec<Candidate>, Full> {
        let Self { symbols, needles, masks, edits, .. } = self;
        let (mut candidates, mut bytes) = (Candidates::new(range.clone(), limit), Vec::new());
        for needles in needles[..self.swept].chunk_by(|a, b| group(a) == group(b)) {
            dispatch(simd, Sweep { needles, masks, edits: *edits, text, candidates: &mut candidates })?;
        }
        for table in &self.tables {
            let places = table.places(&range, *edits, text.len());
            let letters = &text[places.start..text.len().min(places.end + symbols.longest_window())];
            table.look_up(symbols.pack(letters, simd, &mut bytes), places, |needle, first| {
                verify(&needles[needle], masks, (text, first), *edits, &mut candidates)
            })?;
        }
        Ok(candidates.sorted())
    }
}

fn choose(index: u32, probes: &Probes, symbols: &Symbols, method: Method, text_len: f32) -> Choice {
    let (probe, edits, needle) = (&probes.list[index as usize], probes.mismatches, Needle::new(index, probes, 0));
    let (positions, shares) = (probes.positions(probe), usize::from(edits) + 1);
    let most = (MOST_SEEDS / probes.list.len() as f32).clamp(shares as f32, MOST_SEEDS_PER_PROBE);
    // One word tells little about so many edits, and its hits must all be confirmed.
    let confirming = if needle.words > 1 { 4.0 * (shares as f32).powi(3) } else { 0.0 };
    let per_hit = VERIFY * (needle.len.min(32) as usize + 2 * shares) as f32 + confirming;
    let priced = |window_edits: usize| {
        let windows = shares.div_ceil(window_edits + 1);
        let cut = Cut { len: (positions.len() / windows).min(32 / symbols.bits), windows };
        let seeds = Some(cut).filter(|cut| cut.len > window_edits)?.seeds(positions, probe.minus, edits, symbols);
        (seeds <= most).then(|| (seeds * (symbols.collision(cut.len) * per_hit + SEED / text_len), cut))
    };
    let swept = SWEEP * needle.words as f32;
    let best = (0..=MOST_WINDOW_EDITS).filter_map(priced).min_by(|a, b| a.0.total_cmp(&b.0));
    let best = best.filter(|(seeded, _)| match method {
        Method::Auto => *seeded < swept,
        Method::WuManber | Method::Sampled => true,
        Method::Planes => false,
    });
    Choice { needle, cut: best.map(|(_, cut)| cut), seeded: best.map_or(swept, |(seeded, _)| seeded), swept }
}
