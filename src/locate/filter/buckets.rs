//! Wu-Manber's HASH and PREFIX tables: from a window of text to the probes that may match around it.

use super::Candidates;
use super::symbols::{Packed, Symbols};
use crate::locate::confirm::Full;
use crate::locate::probes::Position;
use bytemuck::{Pod, Zeroable};
use rayon::prelude::*;

/// Fibonacci hashing: the top bits of a product with this depend on the whole key.
pub const SCATTER: u64 = 0x9e37_79b9_7f4a_7c15;

/// From the low symbols of a key to a place in a table. It has a twin in the kernel.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Hash {
    pub mask: u64,
    factor: u64,
    shift: u64,
}

impl Hash {
    /// For keys of `len` symbols and at least `places` places. Where every key can have its own, it gets it.
    pub fn new(len: usize, places: usize, symbols: &Symbols) -> Self {
        let (key_bits, table_bits) = (len * symbols.bits, places.max(2).next_power_of_two().ilog2() as usize);
        let factor = if key_bits <= table_bits { 1 << (64 - key_bits) } else { SCATTER };
        Self { mask: symbols.mask(len), factor, shift: 64 - table_bits.min(key_bits) as u64 }
    }

    pub fn places(&self) -> usize {
        1 << (64 - self.shift)
    }

    #[inline(always)]
    pub fn of(&self, key: u64) -> usize {
        ((key & self.mask).wrapping_mul(self.factor) >> self.shift) as usize
    }
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Seed {
    pub key: u64,
    pub probe: u32,
    /// From the probe's start.
    pub offset: u32,
}

/// The first symbols of a probe, to reject most false hits of a seed in one comparison.
#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
pub struct Prefix {
    symbols: u64,
    /// Each position that has one symbol sets its lowest bit here, and the next bit too if it is strict.
    compared: u64,
}

impl Prefix {
    pub fn new(head: &[Position], symbols: &Symbols) -> Self {
        head.iter().take(symbols.longest_window()).rev().fold(Self::default(), |later, position| {
            let set = symbols.set(position.class());
            let compared = if set.is_power_of_two() { 1 | u64::from(position.is_strict()) << 1 } else { 0 };
            Self {
                symbols: later.symbols << symbols.bits | u64::from(set.trailing_zeros()),
                compared: later.compared << symbols.bits | compared,
            }
        })
    }

    #[inline(always)]
    fn admits(&self, key: u64, bits: usize, mismatches: u32) -> bool {
        let mut differs = self.symbols ^ key;
        differs |= differs >> 1;
        differs |= differs >> (bits - 2);
        let lowest_bits = if bits == 2 { 0x5555_5555_5555_5555 } else { 0x1111_1111_1111_1111 };
        differs &= self.compared & lowest_bits;
        (differs & self.compared >> 1 == 0) & (differs.count_ones() <= mismatches)
    }
}

/// Seeds of one length, by their hash. A bucket has any size.
pub struct Buckets {
    pub window: usize,
    pub hash: Hash,
    /// Where each bucket starts among the seeds, and then their number.
    pub starts: Vec<u32>,
    pub seeds: Vec<Seed>,
    pub greatest_offset: usize,
}

/// What a look-up needs besides the buckets.
pub struct Lookup<'a> {
    pub packed: &'a Packed,
    pub prefixes: &'a [Prefix],
    pub bits: usize,
    pub mismatches: u32,
}

impl Buckets {
    pub fn new(window: usize, mut seeds: Vec<Seed>, symbols: &Symbols) -> Self {
        let hash = Hash::new(window, seeds.len(), symbols);
        seeds.par_sort_unstable_by_key(|seed| hash.of(seed.key) as u32);
        let mut starts = vec![0; hash.places() + 1];
        seeds.iter().for_each(|seed| starts[hash.of(seed.key) + 1] += 1);
        (1..starts.len()).for_each(|bucket| starts[bucket] += starts[bucket - 1]);
        let greatest_offset = seeds.iter().map(|seed| seed.offset as usize).max().unwrap_or(0);
        Self { window, hash, starts, seeds, greatest_offset }
    }

    /// Adds the candidates of the windows at these places of the packed text.
    #[inline(always)]
    pub fn look_up(&self, places: &[u32], lookup: &Lookup, candidates: &mut Candidates) -> Result<(), Full> {
        const AT_ONCE: usize = 64;
        for places in places.chunks(AT_ONCE) {
            // The loads of this loop do not wait for each other, so their cache misses overlap.
            let mut buckets = [(0, 0); AT_ONCE];
            for (bucket, &place) in buckets.iter_mut().zip(places) {
                let index = self.hash.of(lookup.packed.key(place as usize));
                *bucket = (self.starts[index], self.starts[index + 1]);
            }
            for (&(first, end), &place) in buckets.iter().zip(places) {
                let key = lookup.packed.key(place as usize) & self.hash.mask;
                for seed in &self.seeds[first as usize..end as usize] {
                    if seed.key == key
                        && let Some(start) = place.checked_sub(seed.offset)
                        && lookup.prefixes[seed.probe as usize].admits(
                            lookup.packed.key(start as usize),
                            lookup.bits,
                            lookup.mismatches,
                        )
                    {
                        candidates.push(start as usize, seed.probe)?;
                    }
                }
            }
        }
        Ok(())
    }
}
