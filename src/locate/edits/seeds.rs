//! Seeds: literal strings of which every match holds one.
//!
//! Windows of a probe that do not overlap and allow `e` edits each, with all `e + 1` adding up to more than the edits of
//! a match, cannot all fail. A window's seeds are all strings of its length that a text within its edits can begin with.

use super::myers::{Differences, Word};
use super::needle::{Masks, Needle, code_at};
use crate::locate::candidate::{Candidates, Full};
use crate::locate::filter::{Hash, Packed, Symbols};
use crate::locate::position::Position;
use bytemuck::{Pod, Zeroable};
use rayon::prelude::*;
use std::ops::Range;

/// It has a twin in the kernel.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Seed {
    key: u32,
    needle: u32,
    /// From the seed's place to the first letter that the needle reads.
    lead: i32,
}

/// How a probe is cut into windows, from its anchor on.
#[derive(Clone, Copy)]
pub struct Cut {
    pub len: usize,
    pub windows: usize,
}

impl Cut {
    /// Each window with its offset and its edits. Those at the anchor, where PAMs lie, get fewer.
    fn windows(
        self,
        positions: &[Position],
        minus: bool,
        edits: u8,
    ) -> impl Iterator<Item = (usize, &[Position], usize)> {
        (0..self.windows).map(move |window| {
            let offset = if minus { window * self.len } else { positions.len() - (window + 1) * self.len };
            (offset, &positions[offset..][..self.len], (usize::from(edits) + 1 + window) / self.windows - 1)
        })
    }

    /// About how many seeds it gives.
    pub fn seeds(self, positions: &[Position], minus: bool, edits: u8, symbols: &Symbols) -> f32 {
        let of_window = |(_, window, edits): (_, &[Position], usize)| {
            let spellings: f32 = window.iter().map(|at| symbols.set(at.class()).count_ones() as f32).product();
            let single = (window.iter().filter(|at| !at.is_strict()).count() * 3 * (symbols.count() - 1)) as f32;
            spellings * (1..=edits).map(|edit| (single / edit as f32).max(1.0)).product::<f32>()
        };
        self.windows(positions, minus, edits).map(of_window).sum()
    }

    /// Gives the least and the greatest offset of a window.
    pub fn add_seeds(
        self,
        (index, needle): (usize, &Needle),
        positions: &[Position],
        edits: u8,
        symbols: &Symbols,
        seeds: &mut Vec<Seed>,
    ) -> [usize; 2] {
        let (minus, reach) = (needle.direction < 0, needle.len.min(32) as i32 + i32::from(edits));
        let first_letter = if minus { reach - 1 } else { positions.len() as i32 - reach };
        let (mut keys, mut offsets) = (Vec::new(), [usize::MAX, 0]);
        for (offset, window, edits) in self.windows(positions, minus, edits) {
            Speller { window, symbols, keys: &mut keys }.spell(0, 0, 0, edits);
            keys.sort_unstable();
            keys.dedup();
            let lead = first_letter - offset as i32;
            seeds.extend(keys.drain(..).map(|key| Seed { key, needle: index as u32, lead }));
            offsets = [offsets[0].min(offset), offsets[1].max(offset)];
        }
        offsets
    }
}

struct Speller<'a> {
    window: &'a [Position],
    symbols: &'a Symbols,
    keys: &'a mut Vec<u32>,
}

impl Speller<'_> {
    /// Completes a key that has `filled` symbols for the window's first `at` positions.
    fn spell(&mut self, key: u32, filled: usize, at: usize, edits: usize) {
        if filled == self.window.len() {
            return self.keys.push(key);
        }
        let position = self.window.get(at);
        // Once the window is used up, any letters follow.
        let allowed = position.map_or(!0, |position| self.symbols.set(position.class()));
        let may_edit = edits > 0 && position.is_some_and(|position| !position.is_strict());
        let may_insert = at > 0 && (may_edit || (edits > 0 && position.is_some() && !self.window[at - 1].is_strict()));
        for symbol in 0..self.symbols.count() as u32 {
            let longer = key | symbol << (filled * self.symbols.bits);
            if allowed >> symbol & 1 != 0 {
                self.spell(longer, filled + 1, at + 1, edits);
            } else if may_edit {
                self.spell(longer, filled + 1, at + 1, edits - 1);
            }
            if may_insert {
                self.spell(longer, filled + 1, at, edits - 1);
            }
        }
        if may_edit {
            self.spell(key, filled, at + 1, edits - 1);
        }
    }
}

/// Seeds of one length, by their hash.
pub struct SeedTable {
    /// A bit for each value of `sieve_hash` that a seed has, which spares most places a look into the buckets.
    pub sieve: Vec<u32>,
    pub sieve_hash: Hash,
    pub hash: Hash,
    /// Where each bucket starts among the seeds, and then their number.
    pub starts: Vec<u32>,
    pub seeds: Vec<Seed>,
    /// The least and the greatest offset of a window in its probe.
    offsets: [usize; 2],
}

impl SeedTable {
    pub fn new(len: usize, mut seeds: Vec<Seed>, offsets: [usize; 2], symbols: &Symbols) -> Self {
        let [sieve_hash, hash] =
            [(32 * seeds.len()).max(1 << 16), seeds.len()].map(|places| Hash::new(len, places, symbols));
        seeds.par_sort_unstable_by_key(|seed| hash.of(seed.key.into()));
        let (mut sieve, mut starts) = (vec![0; sieve_hash.places().div_ceil(32)], vec![0; hash.places() + 1]);
        for seed in &seeds {
            let bit = sieve_hash.of(seed.key.into());
            sieve[bit / 32] |= 1 << (bit % 32);
            starts[hash.of(seed.key.into()) + 1] += 1;
        }
        (1..starts.len()).for_each(|bucket| starts[bucket] += starts[bucket - 1]);
        Self { sieve, sieve_hash, hash, starts, seeds, offsets }
    }

    /// Where the seeds of these candidates lie, in a text of `len` letters.
    pub fn places(&self, candidates: &Range<usize>, edits: u8, len: usize) -> Range<usize> {
        let (edits, [nearest, farthest]) = (usize::from(edits), self.offsets);
        let end = len.min(candidates.end + farthest + edits);
        (candidates.start + nearest).saturating_sub(2 * edits).min(end)..end
    }

    /// For each seed at one of `places`, calls `hit` with its needle and the first letter to read. `packed` begins at
    /// the first of the places.
    #[inline]
    pub fn look_up(
        &self,
        packed: Packed,
        places: Range<usize>,
        mut hit: impl FnMut(usize, isize) -> Result<(), Full>,
    ) -> Result<(), Full> {
        for first in (0..places.len()).step_by(32) {
            // Outcomes gather in a word first, so that none costs a branch.
            let passing = (first..places.len().min(first + 32)).rev().fold(0, |passing, at| {
                let bit = self.sieve_hash.of(packed.key(at));
                passing << 1 | self.sieve[bit / 32] >> (bit % 32) & 1
            });
            for at in crate::locate::letters::members(passing).map(|bit| first + bit) {
                let key = packed.key(at) & self.hash.mask;
                let bucket = self.hash.of(key);
                for seed in &self.seeds[self.starts[bucket] as usize..self.starts[bucket + 1] as usize] {
                    if u64::from(seed.key) == key {
                        hit(seed.needle as usize, (places.start + at) as isize + seed.lead as isize)?;
                    }
                }
            }
        }
        Ok(())
    }
}

/// Runs the needle's last word over the letters that a match with a seed can span, from `first` on.
#[inline]
pub fn verify(
    needle: &Needle,
    masks: &[Masks],
    (text, first): (&[u8], isize),
    edits: u8,
    candidates: &mut Candidates,
) -> Result<(), Full> {
    let (masks, rows, edits) =
        (&masks[(needle.first_word + needle.words - 1) as usize], needle.len.min(32), u32::from(edits));
    let (mut state, mut distance, mut place) = (Differences::down(rows), rows, first);
    let mut left = rows + 2 * edits;
    // Each letter lowers the distance by one at most.
    while left > 0 && distance <= edits + left {
        let change = state.advance(Word(masks[usize::from(code_at(text, place))]), Differences::down(0));
        distance = distance + change.rising.0 - change.falling.0;
        if distance <= edits {
            needle.report(text, place, candidates)?;
        }
        (place, left) = (place + needle.direction as isize, left - 1);
    }
    Ok(())
}
