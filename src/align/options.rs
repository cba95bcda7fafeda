//! The options that decide what `align` gives.

use super::distance::Denominator;
use crate::bio::alphabet::SequenceType;
use crate::bio::nucleotide::Strands;
use crate::options::ScoringOptions;
use crate::pairwise::Ends;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// Which records of A and B go together.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum PairChoice {
    /// Each of A with each of B
    #[default]
    All,
    /// Record k of A with record k of B
    Zip,
}

/// How pairs are aligned. Each field is the flag of `seqsweep align` that has its name.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "kebab-case")]
#[non_exhaustive]
pub struct AlignOptions {
    /// Which records of A and B go together
    pub pairs: PairChoice,
    /// What is aligned (default: local, but global for `--outfmt phylip`)
    pub ends: Option<Ends>,
    /// Strands of each DNA query to try; the one that scores higher is reported
    pub strand: Strands,
    /// What identical pairs are divided by, in distances and heat maps
    #[schemars(extend("x-value" = "OF"))]
    pub identity: Denominator,
    /// Correct the distances of `--outfmt phylip` for repeated changes at one site
    pub kimura: bool,
    /// What the sequences of A and B are (default: guessed)
    #[schemars(extend("x-value" = "TYPE"))]
    pub query_type: Option<SequenceType>,
    /// The matrix and the gap costs.
    #[serde(flatten)]
    pub scoring: ScoringOptions,
}
