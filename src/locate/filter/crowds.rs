//! Libraries of oligos share an adapter, and would all land in one bucket. Their seeds are moved to where they differ.

use super::hash::Hash;
use super::seeds::Seed;
use super::symbols::Symbols;
use crate::locate::position::Position;
use crate::locate::probes::Probes;
use rayon::prelude::*;

const LARGEST_UNMOVED: usize = 16;
/// Crowds may nest: an adapter, one of a few primers, and then the barcode.
const ROUNDS: usize = 4;
/// Each task of a scan reads this much more text.
const GREATEST_OFFSET: usize = 4096;

/// `seeds` are in the order of their buckets. Tells whether any has moved.
///
/// Without mismatches, a literal window is its probe's only seed, and any other literal window serves as well.
pub fn disperse(seeds: &mut [Seed], hash: Hash, window: usize, probes: &Probes, symbols: &Symbols) -> bool {
    let bucket = |seed: &Seed| hash.of(seed.key);
    let head = |seed: &Seed| probes.head(&probes.list[seed.probe as usize]);
    let literal_key = |positions: &[Position]| {
        positions.iter().rev().try_fold(0, |key, position| {
            let set = symbols.set(position.class());
            set.is_power_of_two().then(|| key << symbols.bits | u64::from(set.trailing_zeros()))
        })
    };
    let move_on = |crowd: &mut [Seed]| {
        let rest = |seed: &Seed| &head(seed)[seed.offset as usize..];
        let first_difference = |seed| rest(seed).iter().zip(rest(&crowd[0])).position(|(a, b)| a != b);
        let Some(shared) = crowd.iter().filter_map(first_difference).min() else { return false };
        let mut has_moved = false;
        for seed in crowd {
            let (old, head) = (seed.offset as usize, head(seed));
            let offset = (old + shared).min(head.len() - window).min(GREATEST_OFFSET);
            let [old_key, key] = [old, offset].map(|at| literal_key(&head[at..][..window]));
            if let Some(key) = key.filter(|_| offset > old && old_key.is_some()) {
                (seed.key, seed.offset, has_moved) = (key, offset as u32, true);
            }
        }
        has_moved
    };
    let crowded = seeds.par_chunk_by_mut(|a, b| bucket(a) == bucket(b)).filter(|seeds| seeds.len() > LARGEST_UNMOVED);
    crowded.map(|seeds| move_crowds(seeds, ROUNDS, &move_on)).reduce(|| false, |a, b| a | b)
}

fn move_crowds(seeds: &mut [Seed], rounds: usize, move_on: &impl Fn(&mut [Seed]) -> bool) -> bool {
    seeds.sort_unstable_by_key(|seed| seed.key);
    let mut has_moved = false;
    for crowd in seeds.chunk_by_mut(|a, b| a.key == b.key) {
        if rounds > 0 && crowd.len() > LARGEST_UNMOVED && move_on(crowd) {
            move_crowds(crowd, rounds - 1, move_on);
            has_moved = true;
        }
    }
    has_moved
}
