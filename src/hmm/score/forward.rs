//! The Forward algorithm, in probabilities that are scaled by powers of two.

use super::odds::Odds;
use crate::device::Simd;
use crate::device::vector::{Algorithm, FloatLanes, Floats, Vectors, dispatch};
use crate::hmm::model::{DM, IM, MM};
use bytemuck::{cast, cast_slice, cast_slice_mut};

/// A row is scaled so that it starts at 2 to this power, and goes back there after growing by [`GROWTH`] bits.
pub(super) const UNIT: i32 = 24;
pub(super) const GROWTH: i32 = 16;
/// No match state falls lower. It is 68 bits below the best cells, and keeps denormal numbers, which are slow, away.
pub(super) const FLOOR: f32 = 1.0 / (1u64 << 44) as f32;

#[inline(always)]
pub fn power_of_two(exponent: i32) -> f64 {
    f64::from_bits(((1023 + exponent.clamp(-900, 900)) as u64) << 52)
}

#[inline(always)]
pub(super) fn exponent(positive: f64) -> i32 {
    (positive.to_bits() >> 52) as i32 - 1023
}

/// For a special state that goes into every cell of a row.
#[inline(always)]
pub(super) fn narrowed(value: f64) -> f32 {
    if value < f64::from(FLOOR) { 0.0 } else { value as f32 }
}

/// The transitions outside the model, which depend on the target's length.
#[derive(Clone, Copy)]
pub struct Flanks {
    pub stay: f64,
    pub leave: f64,
    /// That another alignment follows one.
    pub again: f64,
}

/// A row's states outside the model: the flank before all alignments, those between, and that after.
#[derive(Clone, Copy, Default)]
pub struct Specials {
    pub before: f64,
    pub between: f64,
    pub after: f64,
    pub begin: f64,
    pub end: f64,
    /// The row's values are to be multiplied by 2 to this power.
    pub scale: i32,
}

impl Flanks {
    pub fn for_several(len: usize) -> Self {
        Self::new(3.0 / (len + 3) as f64, 0.5)
    }

    pub fn for_one(len: usize) -> Self {
        Self::new(2.0 / (len + 2) as f64, 0.0)
    }

    fn new(leave: f64, again: f64) -> Self {
        Self { stay: 1.0 - leave, leave, again }
    }

    /// Forward's row 0.
    pub fn start(&self) -> Specials {
        let before = power_of_two(UNIT);
        Specials { before, begin: before * self.leave, scale: -UNIT, ..Specials::default() }
    }

    /// The score, from Forward's last row.
    pub fn bits(&self, last: &Specials) -> f64 {
        libm::log2(last.after * self.leave) + f64::from(last.scale)
    }
}

impl Specials {
    /// Divides these and their row by 2 to this power.
    #[inline(always)]
    pub(super) fn rescale<F: Floats>(&mut self, row: &mut [F], by: i32) {
        let factor = power_of_two(-by);
        for state in [&mut self.before, &mut self.between, &mut self.after, &mut self.begin, &mut self.end] {
            *state = if *state < 1e-100 { 0.0 } else { *state * factor };
        }
        self.scale += by;
        for cells in row {
            *cells = cells.mul(F::splat(factor as f32));
        }
    }
}

/// Goes on from a row through some residues.
pub struct Forward<'a> {
    pub odds: &'a Odds,
    pub flanks: Flanks,
    pub residues: &'a [u8],
    /// The match, insert and delete states, which become those of the last residue.
    pub row: &'a mut [[FloatLanes; 3]],
    /// Those of that row, and room for each residue's.
    pub specials: &'a mut [Specials],
    /// Room for each residue's row, or none.
    pub kept: &'a mut [[FloatLanes; 3]],
}

impl Forward<'_> {
    pub fn fill(self, simd: Simd) {
        dispatch(simd, self)
    }
}

/// All ways from a node's states into the next match state.
#[inline(always)]
fn onward<F: Floats>([m, i, d]: [F; 3], transitions: &[F; 10]) -> F {
    m.mul(transitions[MM]).add(i.mul(transitions[IM])).add(d.mul(transitions[DM]))
}

impl Algorithm for Forward<'_> {
    type Output = ();

    #[inline(always)]
    fn run<Set: Vectors>(self) {
        let Self { odds, flanks: Flanks { stay, leave, again }, residues, row, specials, kept } = self;
        let (transitions, row) = (cast_slice::<_, [Set::F32; 10]>(&odds.transitions), cast_slice_mut(row));
        let (mut kept, splat) =
            (cast_slice_mut::<_, [Set::F32; 3]>(kept).chunks_exact_mut(odds.vectors), Set::F32::splat);
        let (runs, last): ([Set::F32; 4], _) = (cast(odds.runs_below), odds.vectors - 1);
        let mut now = specials[0];
        for (&code, saved) in residues.iter().zip(&mut specials[1..]) {
            let (begin, mut deleted, mut ends) = (splat(narrowed(now.begin)), splat(0.0), splat(0.0));
            let mut arriving = onward(row[last], &transitions[last]).up(1);
            for ((cells, own), &emission) in row.iter_mut().zip(transitions).zip(cast_slice(odds.emissions(code))) {
                let ([m, i, _], [_, mi, md, _, ii, _, dd, entry, exit, _]): ([Set::F32; 3], _) = (*cells, *own);
                let matched = arriving.add(begin.mul(entry)).mul(emission).max(splat(FLOOR));
                arriving = onward(*cells, own);
                *cells = [matched, m.mul(mi).add(i.mul(ii)), deleted];
                deleted = matched.mul(md).add(deleted.mul(dd));
                ends = ends.add(matched.mul(exit));
            }
            // The deletions that come from lower lanes are a prefix scan.
            deleted = deleted.up(1);
            deleted = deleted.add(deleted.up(1).mul(runs[0]));
            deleted = deleted.add(deleted.up(2).mul(runs[1]));
            deleted = deleted.add(deleted.up(4).mul(runs[2]));
            deleted = deleted.add(deleted.up(8).mul(runs[3]));
            for (cells, own) in row.iter_mut().zip(transitions) {
                cells[2] = cells[2].add(deleted.mul(own[Odds::RUN]));
            }
            now.end = ends.sum().into();
            now.before *= stay;
            now.between = now.between * stay + now.end * again;
            now.after = now.after * stay + now.end * (1.0 - again);
            now.begin = (now.before + now.between) * leave;
            if now.end > power_of_two(UNIT + GROWTH) {
                now.rescale(row.as_flattened_mut(), exponent(now.end) - UNIT);
            }
            *saved = now;
            if let Some(kept) = kept.next() {
                kept.copy_from_slice(row);
            }
        }
    }
}
