//! A filter that reads one block of text at fixed strides, and asks a Bloom filter whether any seed holds it.
//!
//! It skips as far as Wu-Manber's longest shift, but its loads do not wait for each other and its table is smaller.

use super::buckets::{Buckets, Lookup};
use super::cost::{self, Block};
use super::hash::SCATTER;
use super::shortlist::{CAPACITY, Shortlist, prefetch};
use super::symbols::{Packed, Symbols};
use crate::locate::candidate::{Candidates, Full};
use rayon::prelude::*;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

/// Keys of up to so many bits each get a bit of their own, which needs no hash and stays in the cache.
const WIDEST_DIRECT_KEY: u32 = 20;

/// Two bits of one word for each key.
struct Bloom {
    mask: u64,
    words: Vec<u64>,
}

impl Bloom {
    /// Small filters can afford to be sparse.
    fn words_for(keys: f32) -> usize {
        let bits = (keys * 256.0).min((32 << 13) as f32).max(keys * 12.0);
        ((bits / 64.0) as usize).clamp(1, 1 << 24).next_power_of_two()
    }

    fn false_rate(keys: f32) -> f32 {
        let per_word = keys / Self::words_for(keys) as f32;
        // The second term is for the words that got more than their share.
        ((per_word * per_word + per_word) / 1024.0).min(1.0)
    }

    /// Of the blocks of `len` symbols at the first `offsets` offsets of each seed.
    fn new(buckets: &Buckets, len: usize, offsets: usize, symbols: &Symbols) -> Self {
        let (mask, keys) = (symbols.mask(len), (buckets.seeds.len() * offsets) as f32);
        let size = if Self::is_direct(mask) { mask as usize / 64 + 1 } else { Self::words_for(keys) };
        let words: Vec<_> = (0..size).map(|_| AtomicU64::new(0)).collect();
        buckets.seeds.par_iter().with_min_len(1 << 14).for_each(|seed| {
            for offset in 0..offsets {
                let key = seed.key >> (offset * symbols.bits) & mask;
                if Self::is_direct(mask) {
                    words[key as usize / 64].fetch_or(1 << (key % 64), Relaxed);
                } else {
                    words[Self::word(Self::hash(key), size)].fetch_or(Self::bits(Self::hash(key)), Relaxed);
                }
            }
        });
        Self { mask, words: words.into_iter().map(AtomicU64::into_inner).collect() }
    }

    #[inline(always)]
    fn is_direct(mask: u64) -> bool {
        mask >> WIDEST_DIRECT_KEY == 0
    }

    #[inline(always)]
    fn hash(key: u64) -> u64 {
        let product = u128::from(key) * u128::from(SCATTER);
        product as u64 ^ (product >> 64) as u64
    }

    #[inline(always)]
    fn word(hash: u64, words: usize) -> usize {
        (hash >> 32) as usize & (words - 1)
    }

    #[inline(always)]
    fn bits(hash: u64) -> u64 {
        1 << (hash >> 58) | 1 << (hash >> 26 & 63)
    }

    /// Lists those of `count` places whose key it may hold. `hashes` is scratch space.
    #[inline(always)]
    fn keep(
        &self,
        packed: Packed,
        count: usize,
        place: impl Fn(usize) -> usize,
        hashes: &mut [u64],
        kept: &mut Shortlist<u32>,
    ) {
        let (mask, words, hashes) = (self.mask, &self.words[..], &mut hashes[..count]);
        assert!(!words.is_empty());
        kept.clear();
        if Self::is_direct(mask) {
            let holds = |key: u64| words[(key & mask) as usize / 64] >> (key & mask & 63) & 1 != 0;
            return kept.add_passing(0..count, |at| holds(packed.key(place(at))), |at| place(at) as u32);
        }
        for (at, hash) in hashes.iter_mut().enumerate() {
            *hash = Self::hash(packed.key(place(at)) & mask);
            prefetch(words, Self::word(*hash, words.len()));
        }
        let may_hold = |at: usize| !words[Self::word(hashes[at], words.len())] & Self::bits(hashes[at]) == 0;
        kept.add_passing(0..count, may_hold, |at| place(at) as u32);
    }
}

pub struct Sampled {
    stride: usize,
    blocks: Bloom,
    /// Finds which of the windows around a block are worth a look-up. With a stride of 1, blocks are windows.
    windows: Option<Bloom>,
}

impl Sampled {
    /// The block size at which the scan is expected to be fastest for so many seeds.
    pub fn choose_block(window: usize, seeds: f32, symbols: &Symbols, text_len: f32) -> Block {
        let test = |keys: f32| cost::SAMPLE + cost::load(Bloom::words_for(keys) as f32 * 8.0);
        Block::cheapest(window, |len| {
            let stride = (window - len + 1) as f32;
            let blocks = seeds * stride;
            let passes = (blocks * symbols.collision(len) + Bloom::false_rate(blocks)).min(1.0);
            let second_test = if len < window { passes * (cost::SAMPLE + test(seeds)) } else { 0.0 };
            let looked_up =
                seeds * symbols.collision(window) + Bloom::false_rate(seeds) * if len < window { passes } else { 1.0 };
            test(blocks) / stride + second_test + looked_up.min(1.0) * cost::BUCKET + blocks * cost::INSERT / text_len
        })
    }

    pub fn new(buckets: &Buckets, block: usize, symbols: &Symbols) -> Self {
        let stride = buckets.window - block + 1;
        let windows = (stride > 1).then(|| Bloom::new(buckets, buckets.window, 1, symbols));
        Self { stride, blocks: Bloom::new(buckets, block, stride, symbols), windows }
    }

    /// Looks up each place below `end` where a window may equal a seed.
    #[inline(always)]
    pub fn scan(
        &self,
        end: usize,
        buckets: &Buckets,
        lookup: &mut Lookup,
        candidates: &mut Candidates,
    ) -> Result<(), Full> {
        let (packed, stride, samples) = (lookup.packed, self.stride, end.div_ceil(self.stride));
        let (mut blocks, mut around, mut windows) = (Shortlist::new(), Shortlist::new(), Shortlist::new());
        let hashes = &mut [0; CAPACITY];
        for first in (0..samples).step_by(CAPACITY) {
            // A sample lies in each of the `stride` windows that start at it or just before.
            let place = |sample: usize| (first + sample) * stride + stride - 1;
            self.blocks.keep(packed, CAPACITY.min(samples - first), place, hashes, &mut blocks);
            let Some(filter) = &self.windows else {
                buckets.look_up(&blocks, lookup, candidates)?;
                continue;
            };
            for blocks in blocks.chunks(CAPACITY / stride) {
                around.clear();
                for &block in blocks {
                    (block + 1 - stride as u32..(end as u32).min(block + 1)).for_each(|place| around.push(place));
                }
                filter.keep(packed, around.len(), |at| around[at] as usize, hashes, &mut windows);
                buckets.look_up(&windows, lookup, candidates)?;
            }
        }
        Ok(())
    }
}
