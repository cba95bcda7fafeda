//! The Backward algorithm, and the posterior probabilities that it gives together with Forward.

use super::forward::{FLOOR, Flanks, GROWTH, Specials, UNIT, exponent, narrowed, power_of_two};
use super::odds::Odds;
use crate::device::vector::{FloatLanes, Floats};
use crate::hmm::model::{DD, DM};
use bytemuck::{cast, cast_slice, cast_slice_mut};

/// The begin state is the smallest of a row's sums, so it is held lower than Forward's end state.
const BEGIN_UNIT: i32 = UNIT - 8;

/// One row, which moves toward the target's start.
#[derive(Clone)]
pub struct Backward {
    /// The match and insert states.
    pub row: Vec<[FloatLanes; 2]>,
    pub specials: Specials,
    flanks: Flanks,
}

impl Backward {
    /// The row of the last residue.
    pub fn new(odds: &Odds, flanks: Flanks) -> Self {
        let after = power_of_two(UNIT);
        let specials = Specials { after, end: after * (1.0 - flanks.again), scale: -UNIT, ..Specials::default() };
        let ending =
            |own: &[FloatLanes; 10]| [own[Odds::EXIT].mul(Floats::splat(specials.end as f32)), Floats::splat(0.0)];
        Self { row: odds.transitions.iter().map(ending).collect(), specials, flanks }
    }

    /// From the row of this residue to the one before.
    #[inline(always)]
    pub fn step<F: Floats>(&mut self, odds: &Odds, code: u8) {
        let (transitions, emissions) = (cast_slice::<_, [F; 10]>(&odds.transitions), cast_slice(odds.emissions(code)));
        let (row, runs): (&mut [[F; 2]], [F; 4]) = (cast_slice_mut(&mut self.row), cast(odds.runs_above));
        let of_next_lane = row[0][0].mul(emissions[0]).down(1);
        let (mut next, mut deleted, mut begins) = (of_next_lane, F::splat(0.0), F::splat(0.0));
        for ((cells, own), &emission) in row.iter_mut().zip(transitions).zip(emissions).rev() {
            deleted = next.mul(own[DM]).add(deleted.mul(own[DD]));
            next = cells[0].mul(emission);
            cells[0] = next;
            begins = begins.add(next.mul(own[Odds::ENTRY]));
        }
        deleted = deleted.down(1);
        deleted = deleted.add(deleted.down(1).mul(runs[0]));
        deleted = deleted.add(deleted.down(2).mul(runs[1]));
        deleted = deleted.add(deleted.down(4).mul(runs[2]));
        deleted = deleted.add(deleted.down(8).mul(runs[3]));

        let (now, Flanks { stay, leave, again }) = (&mut self.specials, self.flanks);
        now.begin = begins.sum().into();
        now.after *= stay;
        now.between = now.between * stay + now.begin * leave;
        now.before = now.before * stay + now.begin * leave;
        now.end = now.after * (1.0 - again) + now.between * again;
        let end = F::splat(narrowed(now.end));
        next = of_next_lane;
        for (cells, own) in row.iter_mut().zip(transitions).rev() {
            let ([emitted, inserted], [mm, mi, md, im, ii, dm, dd, _, exit, _]) = (*cells, *own);
            let matched = next.mul(mm).add(inserted.mul(mi)).add(deleted.mul(md)).add(end.mul(exit));
            *cells = [matched.max(F::splat(FLOOR)), next.mul(im).add(inserted.mul(ii))];
            deleted = next.mul(dm).add(deleted.mul(dd));
            next = emitted;
        }
        if now.begin > power_of_two(BEGIN_UNIT + GROWTH) {
            now.rescale(row.as_flattened_mut(), exponent(now.begin) - BEGIN_UNIT);
        }
    }
}

/// Turns products of Forward's and Backward's values into probabilities.
#[derive(Clone, Copy)]
pub struct Decoder {
    stay: f64,
    inverse: f64,
    scale: i32,
}

impl Decoder {
    /// `last` is Forward's last row.
    pub fn new(flanks: Flanks, last: &Specials) -> Self {
        Self { stay: flanks.stay, inverse: 1.0 / last.after, scale: last.scale }
    }

    #[inline(always)]
    pub fn factor(&self, forward: &Specials, backward: &Specials) -> f64 {
        self.inverse * power_of_two(forward.scale + backward.scale - self.scale)
    }

    /// That a residue lies before, between and after the alignments. `previous` is Forward's row before it.
    #[inline(always)]
    pub fn flanks(&self, previous: &Specials, backward: &Specials) -> [f64; 3] {
        let factor = self.stay * self.factor(previous, backward);
        let (f, b) = (previous, backward);
        [f.before * b.before * factor, f.between * b.between * factor, f.after * b.after * factor]
    }
}
