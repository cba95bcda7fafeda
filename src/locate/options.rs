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
    /// Most substitutions, insertions and deletions in a match; adds the column `cigar`
    #[schemars(extend("x-value" = "K", "x-conflicts" = ["mismatches"]))]
    pub edits: Option<u8>,
    /// Let an ambiguous letter of the database, such as N, match whatever it could stand for
    pub match_ambiguous: bool,
    /// Strands of DNA to look on
    pub strand: Strands,
    /// Let matches run from a record's end on into its start
    #[schemars(extend("x-conflicts" = ["flank"]))]
    pub circular: bool,
    /// What the database is (default: guessed)
    #[schemars(extend("x-value" = "TYPE"))]
    pub db_type: Option<SequenceType>,
    /// IUPAC codes, such as NGG or NGG,NAG, of which one must lie beside each pattern without a mismatch
    #[schemars(extend("x-value" = "CODES", "x-commas" = true))]
    pub pam: Vec<String>,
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
    /// With --count, add a column for each number of mismatches or edits
    #[schemars(extend("x-requires" = "count"))]
    pub by_mismatches: bool,
    /// The records of the database that are used.
    #[serde(flatten)]
    pub taxa: TaxonOptions,
}

impl LocateOptions {
    /// How many numbers of mismatches are counted apart.
    pub(super) fn levels(&self) -> usize {
        if self.by_mismatches { usize::from(self.edits.unwrap_or(self.mismatches)) + 1 } else { 0 }
    }
}
