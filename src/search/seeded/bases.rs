//! A block's DNA queries, ready for seeding, and the definition of a word hit that is worth a look.

use super::planes::{BEFORE, Planes, Shape, WINDOW, base};
use super::rule::BaseRule;
use super::trial::Costs;
use super::words::WordIndex;
use crate::bio::alphabet::PAD;
use crate::bio::low_complexity::dust;
use rayon::prelude::*;
use std::ops::Range;

/// Between probes, so that no word reaches back into the one before.
const SPACING: usize = 32;

/// A position in a batch's text, and a place among the queries, at which the same word starts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub struct WordHit {
    pub at: u32,
    pub place: u32,
}

pub struct BaseQueries<'a> {
    pub rule: &'a BaseRule,
    pub letters: Vec<&'a [u8]>,
    /// Where each probe lies among the places.
    pub probes: Vec<Range<usize>>,
    pub planes: Planes,
    pub indexes: Vec<WordIndex>,
    /// For the differences among eight bases, the best score of a start of them and the score of all.
    /// The first table reads them from the lowest bit, and the second from the highest.
    pub steps: [[[i16; 2]; 256]; 2],
}

impl<'a> BaseQueries<'a> {
    /// Takes each probe's letters, and what is left of them by any mask. If they `are_paired`, every second probe is
    /// the other strand of the one before. Runs on the current thread pool.
    pub fn new(rule: &'a BaseRule, letters: Vec<&'a [u8]>, masked: &[&[u8]], are_paired: bool) -> Self {
        let (mut text, mut probes) = (Vec::new(), Vec::new());
        for probe in &letters {
            text.extend_from_slice(&[PAD; SPACING]);
            probes.push(text.len()..text.len() + probe.len());
            text.extend_from_slice(probe);
        }
        let of_strands = |strands: &[&[u8]]| {
            let (forward, len) = (seeding_stretches(strands[0]), strands[0].len());
            let reverse = forward.iter().rev().map(|stretch| len - stretch.end..len - stretch.start).collect();
            [forward, reverse].into_iter().take(strands.len())
        };
        let seeding = || masked.par_chunks(1 + usize::from(are_paired)).flat_map_iter(of_strands).collect::<Vec<_>>();
        let (planes, seeding) = rayon::join(|| Planes::of(&text), seeding);
        drop(text);
        let index = |&shape: &u32| WordIndex::new(Shape::new(shape), rule.stride, &planes, &probes, &seeding);
        let indexes = rule.shapes.par_iter().map(index).collect();
        let step = |bits: u8| {
            let scores = (0..8).map(|at| if bits >> at & 1 == 0 { rule.costs.equal } else { rule.costs.unequal });
            scores.fold([0, 0], |[best, sum], score| [best.max(sum + score), sum + score])
        };
        let steps = [|bits| bits, u8::reverse_bits]
            .map(|order: fn(u8) -> u8| std::array::from_fn(|bits| step(order(bits as u8))));
        Self { rule, letters, probes, planes, indexes, steps }
    }

    /// The probe that a place lies in, and the position there.
    pub fn locate(&self, place: u32) -> (usize, usize) {
        let probe = self.probes.partition_point(|probe| probe.end <= place as usize);
        (probe, place as usize - self.probes[probe].start)
    }

    /// The scalar reference. A hit counts if its word is indexed and matches, if it is the first such hit in a row on
    /// its diagonal, and if the letters round it reach the trigger without a gap.
    pub fn counts(&self, index: &WordIndex, place: u32, subject: &[u8], column: usize) -> bool {
        let ((probe, row), stride) = (self.locate(place), self.rule.stride);
        let (query, bits) = (self.letters[probe], index.shape.bits);
        let is_hit = |back: usize| {
            let is_equal =
                |at: usize| subject.get(column - back + at).is_some_and(|&code| is_same(query[row - back + at], code));
            row.min(column) >= back
                && index.has_place(place as usize - back)
                && (0..=bits.ilog2() as usize).all(|at| bits >> at & 1 == 0 || is_equal(at))
        };
        if !is_hit(0) || is_hit(stride) {
            return false;
        }
        let before = query[..row].iter().rev().zip(subject[..column].iter().rev()).take(BEFORE);
        let after = query[row..].iter().zip(&subject[column..]).take(WINDOW - BEFORE);
        self.best_start(before) + self.best_start(after) >= self.rule.trigger
    }

    fn best_start<'b>(&self, pairs: impl Iterator<Item = (&'b u8, &'b u8)>) -> i32 {
        let Costs { equal, unequal, .. } = self.rule.costs;
        let scores = pairs.map(|(&a, &b)| i32::from(if is_same(a, b) { equal } else { unequal }));
        scores.fold((0, 0), |(best, sum), score| (best.max(sum + score), sum + score)).0
    }

    /// The best score without gaps through a hit, from the bits of the bases that differ.
    #[inline(always)]
    pub fn window_score(&self, differing: u64) -> i32 {
        let bytes = differing.to_le_bytes();
        let add = |(best, sum): (i16, i16), [own_best, own_sum]: [i16; 2]| (best.max(sum + own_best), sum + own_sum);
        let after = bytes[BEFORE / 8..].iter().map(|&byte| self.steps[0][usize::from(byte)]).fold((0, 0), add);
        let before = bytes[..BEFORE / 8].iter().rev().map(|&byte| self.steps[1][usize::from(byte)]).fold((0, 0), add);
        (after.0 + before.0).into()
    }
}

#[inline(always)]
fn is_same(a: u8, b: u8) -> bool {
    base(a).is_some() & (base(a) == base(b))
}

/// What is neither of low complexity nor ambiguous.
fn seeding_stretches(probe: &[u8]) -> Vec<Range<usize>> {
    let (mut stretches, mut start) = (Vec::new(), 0);
    for repeat in dust(probe).into_iter().chain(std::iter::once(probe.len()..probe.len())) {
        for part in probe[start..repeat.start].split(|&code| base(code).is_none()) {
            stretches.extend((!part.is_empty()).then_some(start..start + part.len()));
            start += part.len() + 1;
        }
        start = repeat.end;
    }
    stretches
}
