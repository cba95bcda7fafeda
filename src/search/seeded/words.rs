//! The index of a block's DNA queries: for each word, the places that have it.

use super::planes::{Planes, Shape};
use crate::memory::prefetch_place;
use std::ops::Range;

/// A word is indexed at this many places of one query, and at eight times its share by chance besides.
/// The rest of a repeat's copies would multiply the seeds, and alignments from the first ones run on through them.
const MOST_COPIES: usize = 64;
const AHEAD: usize = 16;

pub struct WordIndex {
    pub shape: Shape,
    /// For each 32 words, a bit for those that occur, and how many occur before them.
    pub occurring: Vec<[u32; 2]>,
    /// For each word that occurs, and one past the last, where its places start.
    pub starts: Vec<u32>,
    pub places: Vec<u32>,
    /// A bit for each place that is among them.
    pub indexed: Vec<u32>,
}

impl WordIndex {
    /// `seeding` has the stretches of each probe that may seed. Words lie at multiples of `stride` from its start.
    pub fn new(
        shape: Shape,
        stride: usize,
        planes: &Planes,
        probes: &[Range<usize>],
        seeding: &[Vec<Range<usize>>],
    ) -> Self {
        let (span, mut words) = (shape.bits.ilog2() as usize + 1, Vec::<[u32; 2]>::new());
        let mut occurring = vec![[0u32; 2]; (1usize << (2 * shape.weight)).div_ceil(32)];
        for (probe, stretches) in probes.iter().zip(seeding) {
            for stretch in stretches {
                let starts = probe.start + stretch.start.next_multiple_of(stride)
                    ..probe.start + (stretch.end + 1).saturating_sub(span);
                let mut take = |at: usize, word: u32| words.push([word, at as u32]);
                match stride {
                    1 => planes.for_each_word(starts, &shape, take),
                    _ => starts.step_by(stride).for_each(|at| planes.for_each_word(at..at + 1, &shape, &mut take)),
                }
            }
        }
        words.iter().for_each(|&[word, _]| occurring[word as usize / 32][0] |= 1 << (word % 32));
        let distinct = occurring.iter_mut().fold(0, |before, [bits, rank]| {
            *rank = before;
            before + bits.count_ones()
        });
        words.iter_mut().for_each(|[word, _]| *word = rank_of(&occurring, *word).expect("it occurs"));
        let (starts, places) = sorted_by_rank(&words, distinct as usize);
        let mut indexed = vec![0; planes.0.len()];
        words.iter().for_each(|&[_, place]| indexed[place as usize / 32] |= 1 << (place % 32));
        let mut index = Self { shape, occurring, starts, places, indexed };
        index.drop_surplus_copies(probes);
        index
    }

    fn drop_surplus_copies(&mut self, probes: &[Range<usize>]) {
        if self.starts.windows(2).all(|list| (list[1] - list[0]) as usize <= MOST_COPIES) {
            return;
        }
        let (mut kept, mut start) = (0, 0);
        for rank in 0..self.starts.len() - 1 {
            let (list, mut probe, mut copies) = (start..self.starts[rank + 1] as usize, 0..0, 0);
            for at in list.clone() {
                let place = self.places[at] as usize;
                if list.len() > MOST_COPIES && !probe.contains(&place) {
                    (probe, copies) = (probes[probes.partition_point(|probe| probe.end <= place)].clone(), 0);
                }
                copies += 1;
                if copies <= MOST_COPIES + ((8 * probe.len()) >> (2 * self.shape.weight)) {
                    self.places[kept] = place as u32;
                    kept += 1;
                } else {
                    self.indexed[place / 32] &= !(1 << (place % 32));
                }
            }
            (start, self.starts[rank + 1]) = (list.end, kept as u32);
        }
        self.places.truncate(kept);
    }

    #[inline(always)]
    pub fn rank(&self, word: u32) -> Option<u32> {
        rank_of(&self.occurring, word)
    }

    #[inline(always)]
    pub fn has_place(&self, place: usize) -> bool {
        self.indexed[place / 32] >> (place % 32) & 1 == 1
    }
}

#[inline(always)]
fn rank_of(occurring: &[[u32; 2]], word: u32) -> Option<u32> {
    let ([bits, before], bit) = (occurring[word as usize / 32], 1 << (word % 32));
    (bits & bit != 0).then(|| before + (bits & (bit - 1)).count_ones())
}

/// A counting sort, which keeps each word's places in order.
fn sorted_by_rank(words: &[[u32; 2]], distinct: usize) -> (Vec<u32>, Vec<u32>) {
    let (mut starts, mut places) = (vec![0u32; distinct + 2], vec![0; words.len()]);
    let rank_at = |at: usize| words.get(at).map_or(0, |&[rank, _]| rank as usize);
    for (at, &[rank, _]) in words.iter().enumerate() {
        prefetch_place(&starts[rank_at(at + AHEAD) + 1]);
        starts[rank as usize + 2] += 1;
    }
    (2..starts.len()).for_each(|rank| starts[rank] += starts[rank - 1]);
    // Each entry is first the start of the word before it, and moves up to that word's end.
    for (at, &[rank, place]) in words.iter().enumerate() {
        prefetch_place(&starts[rank_at(at + 2 * AHEAD) + 1]);
        prefetch_place(places.as_ptr().wrapping_add(starts[rank_at(at + AHEAD) + 1] as usize));
        places[starts[rank as usize + 1] as usize] = place;
        starts[rank as usize + 1] += 1;
    }
    starts.pop();
    (starts, places)
}
