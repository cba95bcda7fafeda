//! Chooses which of a probe's positions the bit-plane filter tests.

use super::cost;
use crate::bio::alphabet::SequenceType;
use crate::locate::letters::{ANY, Alphabet, Class};
use crate::locate::position::{Position, Repeat};
use crate::locate::probes::{Probe, Probes};

/// The tests of a sieve lie within this many positions.
pub const SIEVE_SPAN: usize = 64;
/// A place that passes gives a candidate for each length that the gaps before the sieve can have.
const MOST_SLACK: usize = 256;
/// Tests are added until random text gives fewer candidates a residue than this.
const RARE_ENOUGH: f32 = 2e-5;

#[derive(Clone, Copy)]
pub struct Test {
    pub class: Class,
    /// From the sieve's first position.
    pub shift: u32,
    pub strict: bool,
}

/// Tests on a stretch of a probe that has no optional position.
pub struct Sieve {
    /// The stretch begins `offset` to `offset + slack` residues after the start of a match.
    pub offset: usize,
    pub slack: usize,
    /// The strict ones first, and then the rarest classes.
    pub tests: Vec<Test>,
    /// Expected candidates and nanoseconds a residue.
    pub candidates: f32,
    pub cost: f32,
}

impl Sieve {
    pub fn choose(probes: &Probes, probe: &Probe, sequence_type: SequenceType) -> Self {
        let (mut offset, mut slack, mut stretch, mut best) = (0, 0, Vec::with_capacity(SIEVE_SPAN), None::<Self>);
        let mut consider = |stretch: &mut Vec<Position>, end: usize, slack: usize| {
            let sieve = Self::over(stretch, end - stretch.len(), slack, probes.mismatches, sequence_type);
            if best.as_ref().is_none_or(|best| sieve.cost < best.cost) {
                best = Some(sieve);
            }
            stretch.clear();
        };
        for Repeat { position, count } in probes.repeats(probe) {
            let count = count as usize;
            if position.is_optional() {
                if slack + count > MOST_SLACK {
                    break;
                }
                consider(&mut stretch, offset, slack);
                slack += count;
                continue;
            }
            for copy in 0..count.min(SIEVE_SPAN) {
                if stretch.len() == SIEVE_SPAN {
                    consider(&mut stretch, offset + copy, slack);
                }
                stretch.push(position);
            }
            // The rest of a long repeat has nothing that its start lacks.
            if count > SIEVE_SPAN {
                consider(&mut stretch, offset + SIEVE_SPAN, slack);
            }
            offset += count;
        }
        consider(&mut stretch, offset, slack);
        best.expect("a stretch was considered")
    }

    /// How often random text matches positions of which none is optional, if that is not rare.
    pub fn frequency(head: &[Position], mismatches: u8, sequence_type: SequenceType) -> f32 {
        Self::over(&head[..head.len().min(SIEVE_SPAN)], 0, 0, mismatches, sequence_type).candidates
    }

    fn over(stretch: &[Position], offset: usize, slack: usize, mismatches: u8, sequence_type: SequenceType) -> Self {
        let frequency = |test: &Test| Alphabet::frequency(sequence_type, test.class);
        let test = |(shift, at): (u32, &Position)| Test {
            class: at.class(),
            shift,
            strict: mismatches == 0 || at.is_strict(),
        };
        let mut tests: Vec<_> = (0..).zip(stretch).map(test).filter(|test| test.class != ANY).collect();
        tests.sort_by_cached_key(|test| (!test.strict, frequency(test).to_bits()));
        // `within[e]` is the chance that random text has passed the tests so far with at most `e` mismatches.
        let mut within = vec![1.0; usize::from(mismatches) + 1];
        let candidates = |within: &[f32]| within[usize::from(mismatches)] * (slack + 1) as f32;
        let mut cost = cost::SIEVE;
        tests.retain(|test| {
            if candidates(&within) < RARE_ENOUGH {
                return false;
            }
            let passes = frequency(test);
            for errors in (0..within.len()).rev() {
                let one_fewer = if errors > 0 && !test.strict { within[errors - 1] } else { 0.0 };
                within[errors] = within[errors] * passes + one_fewer * (1.0 - passes);
            }
            cost += if test.strict { cost::STRICT_TEST } else { cost::LENIENT_TEST };
            true
        });
        let candidates = Some(candidates(&within)).filter(|&rate| rate >= RARE_ENOUGH).unwrap_or(0.0);
        Self { offset, slack, tests, candidates, cost: cost + candidates * cost::CANDIDATE }
    }
}
