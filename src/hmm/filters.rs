//! One model and one target, through the filters and on to its domains.

use super::domain::{Matrix, Target};
use super::hit::Match;
use super::model::Distribution;
use super::options::ProfileOptions;
use super::score::{Length, Profile, Rows};
use crate::error::Result;
use crate::stop::Stop;

/// The bit scores that the filters' P-values come to for one model.
pub struct Filters<'a> {
    pub profile: &'a Profile,
    options: &'a ProfileOptions,
    pub msv: f64,
    /// An MSV score that would pass as a Viterbi score does.
    spares_viterbi: f64,
    viterbi: f64,
    forward: f64,
}

/// What a GPU has found: the scores of the best single segment and of the best single alignment.
#[derive(Clone, Copy, Default)]
pub struct Known {
    pub segment: Option<i32>,
    pub alignment: Option<i32>,
}

#[derive(Default)]
pub struct Workspace {
    rows: Rows,
    matrix: Matrix,
}

impl<'a> Filters<'a> {
    pub fn new(profile: &'a Profile, options: &'a ProfileOptions) -> Self {
        let ([f1, f2, f3], model) = (options.filters(), &profile.model);
        let at = |fit: Distribution, tail: f64| f64::from(fit.location) - libm::log(tail) / f64::from(fit.lambda);
        let gumbel = |fit, p: f64| at(fit, -libm::log1p(-p));
        let (msv, spares_viterbi, viterbi) = (gumbel(model.msv, f1), gumbel(model.msv, f2), gumbel(model.viterbi, f2));
        let forward = if f3 < 1.0 { at(model.forward, f3) } else { f64::NEG_INFINITY };
        Self { profile, options, msv, spares_viterbi, viterbi, forward }
    }

    /// Gives how many of the four filters the target passes, and what it then holds.
    pub fn compare(
        &self,
        residues: &[u8],
        known: Known,
        Workspace { rows, matrix }: &mut Workspace,
        stop: &Stop,
    ) -> Result<(usize, Option<Match>)> {
        let (Self { profile, options, .. }, length) = (self, &Length::of(residues.len()));
        let msv = profile.msv_bits(residues, length, known.segment, rows);
        if msv - length.null < self.msv {
            return Ok((0, None));
        }
        let null = length.null + if options.nobias || options.max { 0.0 } else { profile.bias.bits(residues) };
        if msv - null < self.msv {
            return Ok((1, None));
        }
        if msv - null < self.spares_viterbi
            && profile.viterbi_bits(residues, length, known.alignment, rows) - null < self.viterbi
        {
            return Ok((2, None));
        }
        stop.check()?;
        let bits = profile.forward_bits(residues, rows);
        if bits - null < self.forward {
            return Ok((3, None));
        }
        let target = Target { profile, residues, length, bits, specials: &rows.specials };
        Ok((4, target.examine(!options.nonull2, options.seed, matrix, stop)?))
    }
}
