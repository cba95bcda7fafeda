//! Scores many word hits at once with gaps, one in each lane of a vector, to see which are worth extending.

use crate::bio::alphabet::{PAD, code};
use crate::device::vector::{Algorithm, Vectors};
use std::array::from_fn;

pub const LANES: usize = 32;
/// Query letters on either side of a hit that count.
pub const ROWS: usize = 64;
/// Diagonals on either side of the hit's own.
const SHIFT: usize = 7;
const BAND: usize = 2 * SHIFT + 1;
/// Letters on either side that are read, in whole words of four.
pub const REACH: usize = (ROWS + SHIFT).next_multiple_of(4);
const NEVER: i16 = i16::MIN;

type Lanes = [i16; LANES];

#[derive(Clone, Copy, Debug)]
pub struct Costs {
    pub equal: i16,
    pub unequal: i16,
    pub first_gap: i16,
    pub extend: i16,
}

/// The letters round a cell, padded.
pub type Flanks = [u8; 2 * REACH];

pub fn flanks(letters: &[u8], at: usize) -> Flanks {
    if let Some(all) = at.checked_sub(REACH).and_then(|start| letters[start..].first_chunk()) {
        return *all;
    }
    let (mut padded, near) = ([PAD; 2 * REACH], at.saturating_sub(REACH)..letters.len().min(at + REACH));
    padded[near.start + REACH - at..][..near.len()].copy_from_slice(&letters[near]);
    padded
}

/// Gives each hit's best score through its cell, within the band. The loops are over arrays that the compiler vectorises.
pub struct Trial<'a> {
    /// No more than [`LANES`], each of the query and of the subject.
    pub hits: &'a [[Flanks; 2]],
    pub costs: Costs,
}

impl Algorithm for Trial<'_> {
    type Output = Lanes;

    #[inline(always)]
    fn run<Set: Vectors>(self) -> Lanes {
        let mut total = [0i16; LANES];
        for backward in [false, true] {
            let (mut query, mut subject) = ([[0; LANES]; REACH], [[0; LANES]; SHIFT + REACH]);
            self.read(0, backward, &mut query);
            self.read(1, backward, &mut subject[SHIFT..]);
            let best = self.best(&query, &subject);
            total = from_fn(|lane| total[lane] + best[lane]);
        }
        total
    }
}

impl Trial<'_> {
    /// One side's letters from the cell outwards, with U as T. No ambiguous letter of the query equals the subject's.
    #[inline(always)]
    fn read(&self, which: usize, backward: bool, letters: &mut [Lanes]) {
        let [a, c, g, t, u] = b"ACGTU".map(|letter| i16::from(code(letter)));
        for (step, letters) in letters.chunks_exact_mut(4).enumerate() {
            let (mut words, at) = ([0; LANES], if backward { REACH - 4 - 4 * step } else { REACH + 4 * step });
            for (word, hit) in words.iter_mut().zip(self.hits) {
                *word = u32::from_le_bytes(*hit[which][at..].first_chunk().expect("whole words"));
            }
            for (byte, letters) in letters.iter_mut().enumerate() {
                let shift = 8 * if backward { 3 - byte } else { byte };
                for (letter, word) in letters.iter_mut().zip(words) {
                    let own = (word >> shift & 0xff) as i16;
                    let own = if own == u { t } else { own };
                    *letter = if (which == 1) | (own == a) | (own == c) | (own == g) | (own == t) { own } else { -1 };
                }
            }
        }
    }

    /// Row by row, with a cell for each diagonal.
    #[inline(always)]
    fn best(&self, query: &[Lanes; REACH], subject: &[Lanes; SHIFT + REACH]) -> Lanes {
        let (Costs { equal, unequal, first_gap, extend }, mut best) = (self.costs, [0; LANES]);
        // What a gap would bring to the next row.
        let (mut cells, mut downwards) = ([[NEVER; LANES]; BAND], [[NEVER; LANES]; BAND + 1]);
        let mut score = 0i16;
        for diagonal in SHIFT..BAND {
            (cells[diagonal], downwards[diagonal]) = ([score; LANES], [score.saturating_sub(first_gap); LANES]);
            score = score.saturating_sub(if diagonal == SHIFT { first_gap } else { extend });
        }
        for (row, own) in query[..ROWS].iter().enumerate() {
            let mut rightwards = [NEVER; LANES];
            for (diagonal, other) in subject[row..row + BAND].iter().enumerate() {
                let (before, from_above) = (cells[diagonal], downwards[diagonal + 1]);
                let (mut cell, mut below) = ([0; LANES], [0; LANES]);
                for lane in 0..LANES {
                    let paired = before[lane].saturating_add(if own[lane] == other[lane] { equal } else { unequal });
                    cell[lane] = paired.max(from_above[lane]).max(rightwards[lane]);
                    let opened = cell[lane].saturating_sub(first_gap);
                    below[lane] = opened.max(from_above[lane].saturating_sub(extend));
                    rightwards[lane] = opened.max(rightwards[lane].saturating_sub(extend));
                    best[lane] = best[lane].max(paired);
                }
                (cells[diagonal], downwards[diagonal]) = (cell, below);
            }
        }
        best
    }
}

#[cfg(test)]
mod tests {
    use super::super::planes::base;
    use super::*;
    use crate::device::{Simd, vector::dispatch};

    /// Gotoh's recurrence from a corner, within the band.
    fn reference(query: &[u8], subject: &[u8], costs: Costs) -> i32 {
        let [equal, unequal, first_gap, extend] =
            [costs.equal, costs.unequal, costs.first_gap, costs.extend].map(i32::from);
        let (mut cells, mut best) = (vec![vec![[i32::MIN / 2; 3]; subject.len() + 2]; ROWS + 2], 0);
        for (i, j) in (1..query.len().min(ROWS) + 2).flat_map(|i| (1..subject.len() + 2).map(move |j| (i, j))) {
            let is_equal = i > 1 && j > 1 && base(query[i - 2]).is_some() && base(query[i - 2]) == base(subject[j - 2]);
            let paired =
                if (i, j) == (1, 1) { 0 } else { cells[i - 1][j - 1][0] + if is_equal { equal } else { unequal } };
            let down = (cells[i - 1][j][0] - first_gap).max(cells[i - 1][j][1] - extend);
            let right = (cells[i][j - 1][0] - first_gap).max(cells[i][j - 1][2] - extend);
            if i.abs_diff(j) <= SHIFT {
                cells[i][j] = [paired.max(down).max(right), down, right];
                best = best.max(paired);
            }
        }
        best
    }

    #[test]
    fn every_lane_has_the_reference_s_score() {
        let (random, alphabet) = (&mut fastrand::Rng::with_seed(1), b"ACGTACGTACGUN".map(code));
        let schemes = [(2, -3, 7, 2), (1, -1, 1, 1), (127, -128, 16_000, 0), (5, -4, 10, 1)];
        for (simd, (equal, unequal, first_gap, extend)) in
            Simd::available().into_iter().flat_map(|simd| schemes.map(|scheme| (simd, scheme)))
        {
            let (costs, mut hits, mut expected) = (Costs { equal, unequal, first_gap, extend }, Vec::new(), Vec::new());
            for _ in 0..random.usize(20..=LANES) {
                let mut side = || {
                    let query: Vec<_> = (0..random.usize(..100)).map(|_| alphabet[random.usize(..13)]).collect();
                    let copies = |letter: &u8| vec![*letter; [0, 2, 4, 1][random.usize(..40).min(3)]];
                    [query.iter().flat_map(copies).collect::<Vec<_>>(), query]
                };
                let (before, after) = (side(), side());
                expected
                    .push((reference(&before[0], &before[1], costs) + reference(&after[0], &after[1], costs)) as i16);
                let whole = |which: usize| Vec::from_iter(before[which].iter().rev().chain(&after[which]).copied());
                hits.push([0, 1].map(|which| flanks(&whole(which), before[which].len())));
            }
            assert_eq!(dispatch(simd, Trial { hits: &hits, costs })[..hits.len()], expected);
        }
    }
}
