//! The first filter: the best ungapped segments, in thirds of a bit.
//!
//! The nodes are laid in a ring. A diagonal keeps its lane, and the ring turns by one node for each residue, so no cell
//! ever moves between lanes. A cell of -128 stands for zero, which makes saturation the floor.

use super::scores::Scores;
use crate::bio::alphabet::CODES;
use crate::device::Simd;
use crate::device::vector::{Algorithm, Scratch, Vector, Vectors, dispatch, lanes};
use bytemuck::{bytes_of, pod_read_unaligned};

const ZERO: i32 = i8::MIN as i32;
/// Two of the lowest score bring any cell back to zero between the last node and the first.
const SEPARATORS: usize = 2;
/// Vectors of diagonals that stay in registers together.
const GROUP: usize = 8;
/// One for every value of a code's five bits.
const ROWS: usize = 32;

pub struct Ungapped {
    simd: Simd,
    ring: usize,
    /// For each code, two turns of the ring.
    table: Vec<u8>,
}

impl Ungapped {
    pub fn new(scores: &Scores, simd: Simd) -> Self {
        let ring = (scores.len() + SEPARATORS).next_multiple_of(lanes::<i8>(simd));
        let mut table = vec![i8::MIN as u8; ROWS * 2 * ring];
        for (code, turns) in table.chunks_exact_mut(2 * ring).enumerate().take(CODES) {
            (0..scores.len()).for_each(|node| turns[node] = scores.msv_emission(node, code) as u8);
            turns.copy_within(..ring, ring);
        }
        Self { simd, ring, table }
    }

    /// Exact up to 255.
    pub fn best_segment(&self, residues: &[u8]) -> i32 {
        dispatch(self.simd, Single { filter: self, residues })
    }

    /// Each segment after the first costs `restart`. Exact below `ceiling`.
    pub fn best_segments(&self, residues: &[u8], restart: i32, ceiling: i32, scratch: &mut Scratch) -> i32 {
        dispatch(self.simd, Several { filter: self, residues, restart, ceiling, scratch })
    }

    /// The best cells of the `N` vectors of diagonals that start at this place of the ring.
    #[inline(always)]
    fn sweep<V: Vector, const N: usize>(&self, mut residues: &[u8], mut place: usize) -> V {
        let (mut cells, mut best, stride) = ([V::splat(ZERO); N], [V::splat(ZERO); 2], 2 * self.ring);
        assert!(N * V::LANES <= self.ring && self.table.len() == ROWS * stride);
        while !residues.is_empty() {
            let (turn, rest) = residues.split_at(residues.len().min(self.ring - place));
            let mut turned = self.table[place..].as_ptr();
            for &code in turn {
                let scores = turned.wrapping_add(usize::from(code) % ROWS * stride).cast::<V>();
                for vector in 0..N {
                    // SAFETY: the vectors begin in the first turn of one of the table's rows, and are no longer than
                    // a turn. Checking each read would take longer than the sums do.
                    cells[vector] = cells[vector].saturating_add(unsafe { scores.add(vector).read_unaligned() });
                    best[vector % 2] = best[vector % 2].max(cells[vector]);
                }
                turned = turned.wrapping_add(1);
            }
            (residues, place) = (rest, 0);
        }
        best[0].max(best[1])
    }
}

#[inline(always)]
pub(super) fn highest<V: Vector>(cells: V) -> i32 {
    cells.cells().iter().fold(cells.cells()[0], |best, &cell| best.max(cell)).into()
}

struct Single<'a> {
    filter: &'a Ungapped,
    residues: &'a [u8],
}

impl Algorithm for Single<'_> {
    type Output = i32;

    #[inline(always)]
    fn run<Set: Vectors>(self) -> i32 {
        let (Self { filter, residues }, lanes) = (self, Set::I8::LANES);
        let (mut best, mut place) = (Set::I8::splat(ZERO), 0);
        while place < filter.ring {
            let left = (filter.ring - place) / lanes;
            let vectors = if left > GROUP { left.div_ceil(2).min(GROUP) } else { left };
            best = best.max(match vectors {
                1 => filter.sweep::<_, 1>(residues, place),
                2 => filter.sweep::<_, 2>(residues, place),
                3 => filter.sweep::<_, 3>(residues, place),
                4 => filter.sweep::<_, 4>(residues, place),
                5 => filter.sweep::<_, 5>(residues, place),
                6 => filter.sweep::<_, 6>(residues, place),
                7 => filter.sweep::<_, 7>(residues, place),
                _ => filter.sweep::<_, GROUP>(residues, place),
            });
            place += vectors * lanes;
        }
        highest(best) - ZERO
    }
}

struct Several<'a> {
    filter: &'a Ungapped,
    residues: &'a [u8],
    restart: i32,
    ceiling: i32,
    scratch: &'a mut Scratch,
}

impl Algorithm for Several<'_> {
    type Output = i32;

    #[inline(always)]
    fn run<Set: Vectors>(self) -> i32 {
        let Self { filter: Ungapped { ring, table, .. }, residues, restart, ceiling, scratch } = self;
        let cells = scratch.take::<Set::I8>(ring / Set::I8::LANES);
        let (mut begin, mut best, mut known) =
            (Set::I8::splat(ZERO), Set::I8::splat(ZERO), Set::I8::splat(ZERO + restart));
        cells.fill(begin);
        let (ring, mut place) = (*ring, 0);
        for &code in residues {
            let scores = table[usize::from(code) * 2 * ring + place..][..ring].chunks_exact(Set::I8::LANES);
            place = if place + 1 < ring { place + 1 } else { 0 };
            for (cell, scores) in cells.iter_mut().zip(scores) {
                *cell = Vector::max(*cell, begin).saturating_add(pod_read_unaligned(scores));
                best = best.max(*cell);
            }
            if bytes_of(&best.max(known)) != bytes_of(&known) {
                let top = highest(best);
                if top - ZERO >= ceiling {
                    break;
                }
                (known, begin) = (Set::I8::splat(top), Set::I8::splat(top - restart));
            }
        }
        highest(best) - ZERO
    }
}
