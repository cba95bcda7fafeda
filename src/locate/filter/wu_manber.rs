//! Wu-Manber's SHIFT table and its walk (Wu and Manber, University of Arizona TR-94-17, 1994).
//!
//! The block at the end of the current window tells how far the window can move before it could equal a seed.

use super::buckets::{Buckets, Lookup};
use super::cost::{self, Block};
use super::hash::Hash;
use super::shortlist::{CAPACITY, Shortlist};
use super::symbols::Symbols;
use crate::locate::candidate::{Candidates, Full};
use rayon::prelude::*;
use std::sync::atomic::{AtomicU8, Ordering::Relaxed};

const PLACES_PER_BLOCK: f32 = 16.0;
const MOST_PLACES: f32 = (1 << 26) as f32;

pub struct Shifts {
    pub hash: Hash,
    /// From a window's start to its last block.
    pub last_block: usize,
    pub table: Vec<u8>,
}

impl Shifts {
    /// The block size at which the walk is expected to be fastest for so many seeds.
    pub fn choose_block(window: usize, seeds: f32, symbols: &Symbols, text_len: f32) -> Block {
        Block::cheapest(window, |len| {
            let longest_shift = window - len + 1;
            let blocks = seeds * longest_shift as f32;
            let wanted = (blocks * PLACES_PER_BLOCK).min(MOST_PLACES);
            let distinct = (symbols.count() as f32).powi(len as i32);
            // The chance that some seed has the text's block at one given offset.
            let stops = seeds * (symbols.collision(len) + if distinct > wanted { 1.0 / wanted } else { 0.0 });
            let passes = (-stops).exp();
            let advance = 1.0 + (2..=longest_shift).map(|shift| passes.powi(shift as i32)).sum::<f32>();
            let step = cost::SHIFT_STEP + cost::load(wanted.min(distinct)) + (1.0 - passes) * cost::BUCKET;
            step / advance + blocks * cost::INSERT / text_len
        })
    }

    pub fn new(buckets: &Buckets, block: usize, symbols: &Symbols) -> Self {
        let last_block = buckets.window - block;
        let blocks = buckets.seeds.len() * (last_block + 1);
        let hash = Hash::new(block, (blocks as f32 * PLACES_PER_BLOCK).min(MOST_PLACES) as usize, symbols);
        let table: Vec<_> = (0..hash.places()).map(|_| AtomicU8::new(last_block as u8 + 1)).collect();
        // Shorter shifts are written later, so the least one stays.
        for offset in 0..=last_block {
            buckets.seeds.par_iter().with_min_len(1 << 14).for_each(|seed| {
                table[hash.of(seed.key >> (offset * symbols.bits))].store((last_block - offset) as u8, Relaxed)
            });
        }
        Self { hash, last_block, table: table.into_iter().map(AtomicU8::into_inner).collect() }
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
        // Each step waits for the one before, so several walks take turns.
        const WALKS: usize = 8;
        let share = end.div_ceil(WALKS);
        let ends: [usize; WALKS] = std::array::from_fn(|walk| end.min((walk + 1) * share));
        let mut places: [usize; WALKS] = std::array::from_fn(|walk| end.min(walk * share));
        let (packed, mut stops, mut steps) = (lookup.packed, Shortlist::new(), [[(0, false); WALKS]; CAPACITY / WALKS]);
        while places != ends {
            for round in &mut steps {
                for ((place, &end), step) in places.iter_mut().zip(&ends).zip(round) {
                    let shift = usize::from(self.table[self.hash.of(packed.key(*place + self.last_block))]);
                    *step = (*place as u32, (shift == 0) & (*place < end));
                    *place = end.min(*place + shift.max(1));
                }
            }
            let steps = steps.as_flattened();
            stops.clear();
            stops.add_passing(0..CAPACITY, |at| steps[at].1, |at| steps[at].0);
            buckets.look_up(&stops, lookup, candidates)?;
        }
        Ok(())
    }
}
