//! A filter that reads one block of text at fixed strides, and asks a Bloom filter whether any seed holds it.
//!
//! It skips as far as Wu-Manber's longest shift, but its loads do not wait for each other and its table is smaller.

use super::buckets::{Buckets, Lookup, SCATTER};
use super::symbols::{Packed, Symbols};
use super::{Block, Candidates, cost};
use crate::locate::confirm::Full;
use rayon::prelude::*;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

/// Two bits of one word for each key.
struct Bloom {
    mask: u64,
    words: Vec<u64>,
}

impl Bloom {
    /// Small filters can afford to be sparse.
    fn words_for(keys: f32) -> usize {
        let bits = (keys * 256.0).min((32 << 13) as f32).max(keys * 16.0);
        ((bits / 64.0) as usize).clamp(1, 1 << 24).next_power_of_two()
    }

    fn false_rate(keys: f32) -> f32 {
        let per_word = keys / Self::words_for(keys) as f32;
        // The second term is for the words that got more than their share.
        ((per_word * per_word + per_word) / 1024.0).min(1.0)
    }

    /// Of the blocks of `len` symbols at the first `offsets` offsets of each seed.
    fn new(buckets: &Buckets, len: usize, offsets: usize, symbols: &Symbols) -> Self {
        let size = Self::words_for((buckets.seeds.len() * offsets) as f32);
        let (mask, words) = (symbols.mask(len), (0..size).map(|_| AtomicU64::new(0)).collect::<Vec<_>>());
        buckets.seeds.par_iter().with_min_len(1 << 14).for_each(|seed| {
            for offset in 0..offsets {
                let (word, bits) = Self::place(seed.key >> (offset * symbols.bits) & mask, size);
                words[word].fetch_or(bits, Relaxed);
            }
        });
        Self { mask, words: words.into_iter().map(AtomicU64::into_inner).collect() }
    }

    #[inline(always)]
    fn place(key: u64, words: usize) -> (usize, u64) {
        let product = u128::from(key) * u128::from(SCATTER);
        let hash = product as u64 ^ (product >> 64) as u64;
        ((hash >> 32) as usize & (words - 1), 1 << (hash >> 58) | 1 << (hash >> 26 & 63))
    }

    /// Writes those of the places whose key it may hold to `kept`, without a branch, and gives their number.
    #[inline(always)]
    fn keep(&self, packed: &Packed, places: impl Iterator<Item = usize>, kept: &mut [u32; AT_ONCE]) -> usize {
        let (mut count, words) = (0, &self.words[..]);
        assert!(!words.is_empty());
        for place in places {
            let (word, bits) = Self::place(packed.key(place) & self.mask, words.len());
            kept[count % AT_ONCE] = place as u32;
            count += usize::from(words[word] & bits == bits);
        }
        count
    }
}

const AT_ONCE: usize = 1024;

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
            let each_window =
                if len < window { test(seeds) + Bloom::false_rate(seeds) * cost::BUCKET } else { cost::BUCKET };
            test(blocks) / stride + passes * each_window + blocks * cost::INSERT / text_len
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
        lookup: &Lookup,
        candidates: &mut Candidates,
    ) -> Result<(), Full> {
        let (stride, samples) = (self.stride, end.div_ceil(self.stride));
        let (mut blocks, mut windows) = ([0; AT_ONCE], [0; AT_ONCE]);
        for first in (0..samples).step_by(AT_ONCE) {
            // A sample lies in each of the `stride` windows that start at it or just before.
            let places = (first..samples.min(first + AT_ONCE)).map(|sample| sample * stride + stride - 1);
            let count = self.blocks.keep(lookup.packed, places, &mut blocks);
            let Some(filter) = &self.windows else {
                buckets.look_up(&blocks[..count], lookup, candidates)?;
                continue;
            };
            for blocks in blocks[..count].chunks(AT_ONCE / stride) {
                let places = blocks.iter().flat_map(|&block| block as usize + 1 - stride..end.min(block as usize + 1));
                let count = filter.keep(lookup.packed, places, &mut windows);
                buckets.look_up(&windows[..count], lookup, candidates)?;
            }
        }
        Ok(())
    }
}
