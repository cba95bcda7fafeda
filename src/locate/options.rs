//! The options that decide what `locate` finds.

use super::rules::{MOST_MISMATCHES, PamSide};
use super::syntax::Syntax;
use crate::bio::alphabet::SequenceType;
use crate::bio::nucleotide::Strands;
use crate::options::TaxonOptions;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// What counts as a match. Each field is the flag of `seqsweep locate` that has its name.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "kebab-case")]
#[non_exhaustive]
pub struct LocateOptions {
    /// How patterns are read
    pub syntax: Syntax,
    /// Most substitutions in a match
    #[schemars(range(max = MOST_MISMATCHES), extend("x-short" = "m", "x-value" = "K"))]
    pub mismatches: u8,
    /// Strands of DNA to look on
    pub strand: Strands,
    /// Let matches run from a record's end on into its start
    #[schemars(extend("x-conflicts" = ["flank"]))]
    pub circular: bool,
    /// What the database is (default: guessed)
    #[schemars(extend("x-value" = "TYPE"))]
    pub db_type: Option<SequenceType>,
    /// IUPAC codes, such as NGG, that must lie beside each pattern without a mismatch
    #[schemars(extend("x-value" = "CODES"))]
    pub pam: Option<String>,
    /// The end of the pattern that the PAM lies at (default: 3)
    #[schemars(extend("x-value" = "END", "x-requires" = "pam"))]
    pub pam_side: Option<PamSide>,
    /// Allow no mismatch in the last N positions of each pattern
    pub fixed_3prime: usize,
    /// Letters that count as the same, such as IL or IL,KQ
    #[schemars(extend("x-value" = "LETTERS", "x-commas" = true))]
    pub equate: Vec<String>,
    /// Also give N residues before and after each match
    #[schemars(range(max = 100_000))]
    pub flank: usize,
    /// The records of the database that are used.
    #[serde(flatten)]
    pub taxa: TaxonOptions,
}
