//! Where a target's domains lie, from the posterior probabilities of its flanks, begins and ends.

use crate::device::vector::{Algorithm, Vectors, dispatch};
use crate::hmm::score::{Backward, Decoder, Flanks, Profile, Specials};
use std::ops::Range;

/// HMMER's thresholds: a region has a residue that is this likely to be in a domain, and reaches as far as the next.
const PEAK: f64 = 0.25;
const EDGE: f64 = 0.10;
/// It may hold several domains if one is this likely to end before another begins.
const SEVERAL: f64 = 0.20;

/// For each residue: that it is in a domain, that one begins with it, and that one ends with it.
pub struct Posteriors(pub Vec<[f64; 3]>);

struct Sweep<'a> {
    profile: &'a Profile,
    residues: &'a [u8],
    forward: &'a [Specials],
}

impl Algorithm for Sweep<'_> {
    type Output = Vec<[f64; 3]>;

    #[inline(always)]
    fn run<Set: Vectors>(self) -> Self::Output {
        let Self { profile: Profile { odds, .. }, residues, forward } = self;
        let flanks = Flanks::for_several(residues.len());
        let (decoder, mut backward) = (Decoder::new(flanks, &forward[residues.len()]), Backward::new(odds, flanks));
        let mut posteriors = vec![[0.0; 3]; residues.len()];
        for (at, &code) in residues.iter().enumerate().rev() {
            let (previous, own) = (&forward[at], &forward[at + 1]);
            let [before, between, after] = decoder.flanks(previous, &backward.specials);
            let ends = own.end * backward.specials.end * decoder.factor(own, &backward.specials);
            backward.step::<Set::F32>(odds, code);
            let begins = previous.begin * backward.specials.begin * decoder.factor(previous, &backward.specials);
            posteriors[at] = [1.0 - before - between - after, begins, ends];
        }
        posteriors
    }
}

impl Posteriors {
    pub fn new(profile: &Profile, residues: &[u8], forward: &[Specials]) -> Self {
        Self(dispatch(profile.simd, Sweep { profile, residues, forward }))
    }

    pub fn expected_domains(&self) -> f64 {
        self.0.iter().map(|[_, begins, _]| begins).sum()
    }

    pub fn regions(&self) -> Vec<Range<usize>> {
        let (mut regions, mut start, mut has_peak) = (Vec::new(), 0, false);
        for (at, &[inside, begins, ends]) in self.0.iter().enumerate() {
            if !has_peak {
                start = if inside - begins < EDGE { at } else { start };
                has_peak = inside >= PEAK;
            } else if inside - ends < EDGE {
                regions.push(start..at + 1);
                (start, has_peak) = (at + 1, false);
            }
        }
        regions
    }

    pub fn has_several_domains(&self, region: &Range<usize>) -> bool {
        let own = &self.0[region.clone()];
        let (mut ended, mut to_begin) = (0.0, own.iter().map(|[_, begins, _]| begins).sum::<f64>());
        own.iter().any(|[_, begins, ends]| {
            ended += ends;
            let is_split = ended >= SEVERAL && to_begin >= SEVERAL;
            to_begin -= begins;
            is_split
        })
    }
}
