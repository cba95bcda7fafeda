//! Wu-Manber's HASH and PREFIX tables: from a window of text to the probes that may match around it.

use super::crowds::disperse;
use super::hash::Hash;
use super::seeds::Seed;
use super::shortlist::{Shortlist, prefetch};
use super::symbols::{Packed, Symbols};
use crate::locate::candidate::{Candidates, Full};
use crate::locate::position::Position;
use crate::locate::probes::Probes;
use bytemuck::{Pod, Zeroable};
use rayon::prelude::*;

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

/// A window of the text, and the seeds of its bucket that it has yet to meet.
#[derive(Clone, Copy, Default)]
struct Cursor {
    place: u32,
    next: u32,
    end: u32,
}

/// What a look-up needs besides the buckets.
pub struct Lookup<'a> {
    pub packed: Packed<'a>,
    prefixes: &'a [Prefix],
    bits: usize,
    mismatches: u32,
    cursors: [Shortlist<Cursor>; 2],
    /// Each a start and a probe.
    hits: [Shortlist<(u32, u32)>; 2],
}

impl<'a> Lookup<'a> {
    #[inline(always)]
    pub fn new(packed: Packed<'a>, prefixes: &'a [Prefix], bits: usize, mismatches: u8) -> Self {
        let (cursors, hits) = ([Shortlist::new(), Shortlist::new()], [Shortlist::new(), Shortlist::new()]);
        Self { packed, prefixes, bits, mismatches: mismatches.into(), cursors, hits }
    }
}

impl Buckets {
    pub fn new(window: usize, mut seeds: Vec<Seed>, probes: &Probes, symbols: &Symbols) -> Self {
        // Sparse buckets save comparisons, as long as their starts stay in the cache.
        let hash = Hash::new(window, seeds.len() * if seeds.len() < 1 << 18 { 4 } else { 1 }, symbols);
        let sort = |seeds: &mut [Seed]| seeds.par_sort_unstable_by_key(|seed| hash.of(seed.key) as u32);
        sort(&mut seeds);
        if probes.mismatches == 0 && disperse(&mut seeds, hash, window, probes, symbols) {
            sort(&mut seeds);
        }
        let mut starts = vec![0; hash.places() + 1];
        seeds.iter().for_each(|seed| starts[hash.of(seed.key) + 1] += 1);
        (1..starts.len()).for_each(|bucket| starts[bucket] += starts[bucket - 1]);
        let greatest_offset = seeds.iter().map(|seed| seed.offset as usize).max().unwrap_or(0);
        Self { window, hash, starts, seeds, greatest_offset }
    }

    /// Adds the candidates of the windows at these places of the packed text: no more than a [`Shortlist`] holds.
    ///
    /// All buckets give their first seed, then their second, and so on, so that no load waits for another.
    #[inline(always)]
    pub fn look_up(&self, places: &[u32], lookup: &mut Lookup, candidates: &mut Candidates) -> Result<(), Full> {
        let Lookup { packed, prefixes, bits, mismatches, .. } = *lookup;
        let ([mut open, mut still_open], [hits, admitted]) = (lookup.cursors.each_mut(), lookup.hits.each_mut());
        let cursor = |at: usize| {
            let bucket = self.hash.of(packed.key(places[at] as usize));
            Cursor { place: places[at], next: self.starts[bucket], end: self.starts[bucket + 1] }
        };
        places.iter().for_each(|&place| prefetch(&self.starts, self.hash.of(packed.key(place as usize))));
        open.clear();
        open.add_passing(0..places.len(), |at| cursor(at).next < cursor(at).end, cursor);
        while !open.is_empty() {
            let cursors = &open[..];
            cursors.iter().for_each(|cursor| prefetch(&self.seeds, cursor.next as usize));
            let seed = |at: usize| (self.seeds[cursors[at].next as usize], cursors[at].place);
            let is_equal = |(seed, place): (Seed, u32)| {
                (seed.key == packed.key(place as usize) & self.hash.mask) & (seed.offset <= place)
            };
            hits.clear();
            hits.add_passing(
                0..cursors.len(),
                |at| is_equal(seed(at)),
                |at| (seed(at).1 - seed(at).0.offset, seed(at).0.probe),
            );

            let admits = |(start, probe): (u32, u32)| {
                prefixes[probe as usize].admits(packed.key(start as usize), bits, mismatches)
            };
            hits.iter().for_each(|&(_, probe)| prefetch(prefixes, probe as usize));
            admitted.clear();
            admitted.add_passing(0..hits.len(), |at| admits(hits[at]), |at| hits[at]);
            for &(start, probe) in admitted.iter() {
                candidates.push(start as usize, probe)?;
            }

            let advanced = |at: usize| Cursor { next: cursors[at].next + 1, ..cursors[at] };
            still_open.clear();
            still_open.add_passing(0..cursors.len(), |at| advanced(at).next < cursors[at].end, advanced);
            std::mem::swap(&mut open, &mut still_open);
        }
        Ok(())
    }
}
