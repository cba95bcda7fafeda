//! Finds word hits on the CPU. Each step goes through many positions, and asks early for the memory of the next.

use super::bases::{BaseQueries, WordHit};
use super::planes::{BEFORE, Planes};
use super::words::WordIndex;
use crate::device::{InstructionSet, Simd};
use crate::memory::prefetch_place;
use crate::pipeline::Piece;
use std::ops::Range;

const POSITIONS_AT_ONCE: usize = 256;

pub struct Scanner<'a> {
    pub queries: &'a BaseQueries<'a>,
    pub text: &'a Planes,
    pub pieces: &'a [Piece],
    pub simd: Simd,
}

impl Scanner<'_> {
    /// Those in this range of the text that count, and some more where a window reaches into another piece.
    pub fn hits(&self, index: &WordIndex, range: Range<usize>) -> Vec<WordHit> {
        match self.simd.set() {
            // SAFETY: a `Simd` names only instructions that this CPU has.
            #[cfg(target_arch = "x86_64")]
            InstructionSet::Avx2 | InstructionSet::Avx512 => unsafe { self.hits_with_bmi(index, range) },
            _ => self.find(index, range),
        }
    }

    #[cfg(target_arch = "x86_64")]
    #[target_feature(enable = "avx2,bmi2,popcnt")]
    fn hits_with_bmi(&self, index: &WordIndex, range: Range<usize>) -> Vec<WordHit> {
        self.find(index, range)
    }

    #[inline(always)]
    fn find(&self, index: &WordIndex, range: Range<usize>) -> Vec<WordHit> {
        let (queries, stride, mut hits) = (self.queries, self.queries.rule.stride, Vec::new());
        let (mut words, mut lists) = (Vec::with_capacity(POSITIONS_AT_ONCE), Vec::with_capacity(POSITIONS_AT_ONCE));
        for start in range.clone().step_by(POSITIONS_AT_ONCE) {
            self.text.for_each_word(start..range.end.min(start + POSITIONS_AT_ONCE), &index.shape, |at, word| {
                prefetch_place(index.occurring.as_ptr().wrapping_add(word as usize / 32));
                words.push((at, word));
            });
            words.retain_mut(|(_, word)| {
                let Some(rank) = index.rank(*word) else { return false };
                prefetch_place(index.starts.as_ptr().wrapping_add(rank as usize));
                *word = rank;
                true
            });
            for (at, rank) in words.drain(..) {
                let places =
                    &index.places[index.starts[rank as usize] as usize..index.starts[rank as usize + 1] as usize];
                prefetch_place(places.as_ptr());
                lists.push((at, places));
            }
            for (_, places) in &lists {
                places
                    .iter()
                    .take(8)
                    .for_each(|&place| prefetch_place(queries.planes.0.as_ptr().wrapping_add(place as usize / 32 + 1)));
            }
            for (at, places) in lists.drain(..) {
                let [high, low, known] = self.text.window(at);
                for &place in places {
                    let own = queries.planes.window(place as usize);
                    let differing = (high ^ own[0]) | (low ^ own[1]) | !(known & own[2]);
                    if queries.window_score(differing) < queries.rule.trigger {
                        continue;
                    }
                    let follows_a_hit = (differing >> (BEFORE - stride)) as u32 & index.shape.bits == 0
                        && index.has_place(place as usize - stride)
                        && self.offset_in_piece(at) >= stride;
                    if !follows_a_hit {
                        hits.push(WordHit { at: at as u32, place });
                    }
                }
            }
        }
        hits
    }

    fn offset_in_piece(&self, at: usize) -> usize {
        at - self.pieces[self.pieces.partition_point(|piece| piece.start as usize <= at) - 1].start as usize
    }
}
