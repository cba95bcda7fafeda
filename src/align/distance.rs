//! From an alignment's counts to identity and distance, in millionths so that sums never depend on their order.

use crate::bio::alphabet::SequenceType;
use crate::pairwise::Identity;

pub const ONE: u32 = 1_000_000;
/// Stands for a corrected distance that has no value. Those that have one are smaller.
pub const SATURATED: u32 = 10 * ONE;

/// What the identical columns of an alignment are divided by.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize, schemars::JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Denominator {
    /// The alignment's columns, gaps included, as for pident
    #[default]
    Columns,
    /// Its columns that have no gap
    Pairs,
    /// The length of the shorter sequence
    Shorter,
}

#[derive(Clone, Copy, Debug, serde::Serialize, serde::Deserialize)]
pub struct Measure {
    pub denominator: Denominator,
    pub kimura: bool,
}

fn millionths(value: f64) -> u32 {
    (value * f64::from(ONE) + 0.5) as u32
}

impl Measure {
    /// An empty alignment has no identity.
    fn share(&self, part: u32, counts: Identity, shorter: usize) -> f64 {
        let whole = match self.denominator {
            Denominator::Columns => counts.columns,
            Denominator::Pairs => counts.pairs,
            Denominator::Shorter => shorter as u32,
        };
        f64::from(part) / f64::from(whole.max(1))
    }

    pub fn identity(&self, counts: Identity, shorter: usize) -> u32 {
        millionths(self.share(counts.identical, counts, shorter))
    }

    /// Kimura's corrections are his two-parameter distance for DNA (1980), and his empirical one for proteins (1983).
    pub fn distance(&self, counts: Identity, shorter: usize, sequence_type: SequenceType) -> u32 {
        let differing = 1.0 - self.share(counts.identical, counts, shorter);
        if !self.kimura {
            return millionths(differing);
        }
        let corrected = match sequence_type {
            SequenceType::Protein => -libm::log(1.0 - differing - 0.2 * differing * differing),
            SequenceType::Dna => {
                let transitions = self.share(counts.transitions, counts, shorter);
                let transversions = differing - transitions;
                -0.5 * libm::log(1.0 - 2.0 * transitions - transversions) - 0.25 * libm::log(1.0 - 2.0 * transversions)
            }
        };
        // Rounding leaves a logarithm of nothing finite, but large.
        if corrected.is_nan() || corrected > 8.0 { SATURATED } else { millionths(corrected) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use SequenceType::{Dna, Protein};

    const COUNTS: Identity = Identity { identical: 80, transitions: 15, pairs: 100, columns: 125 };

    #[test]
    fn the_denominator_is_chosen() {
        let distance = |denominator| Measure { denominator, kimura: false }.distance(COUNTS, 160, Dna);
        assert_eq!(
            [Denominator::Columns, Denominator::Pairs, Denominator::Shorter].map(distance),
            [360_000, 200_000, 500_000]
        );
    }

    #[test]
    fn kimuras_corrections_depend_on_the_type_and_saturate() {
        let measure = Measure { denominator: Denominator::Pairs, kimura: true };
        assert_eq!([Protein, Dna].map(|kind| measure.distance(COUNTS, 160, kind)), [233_194, 241_732]);
        for counts in [Identity::default(), Identity { identical: 10, ..COUNTS }] {
            assert_eq!([Protein, Dna].map(|kind| measure.distance(counts, 160, kind)), [SATURATED; 2]);
        }
        assert_eq!(measure.distance(Identity { identical: 35, transitions: 15, ..COUNTS }, 160, Dna), SATURATED);
    }
}
