//! The options that decide what `pcr` finds.

use crate::bio::alphabet::SequenceType;
use crate::error::{Error, Result};
use crate::locate::sites::{MOST_MISMATCHES, Rules, rules};
use crate::locate::{LocateOptions, Syntax};
use crate::options::TaxonOptions;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// What counts as a product. Each field is the flag of `seqsweep pcr` that has its name.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "kebab-case")]
#[non_exhaustive]
pub struct PcrOptions {
    /// Most substitutions in the site of each primer
    #[schemars(range(max = MOST_MISMATCHES), extend("x-short" = "m", "x-value" = "K"))]
    pub mismatches: u8,
    /// Allow no mismatch in the last N bases of each primer
    pub fixed_3prime: usize,
    /// Let an ambiguous base of the database, such as N, match whatever it could stand for
    pub match_ambiguous: bool,
    /// Shortest product, with its primers
    pub min_length: usize,
    /// Longest product, with its primers
    #[schemars(range(min = 1, max = 10_000_000))]
    pub max_length: usize,
    /// Let products run from a record's end on into its start
    pub circular: bool,
    /// What the database is, which must be DNA (default: guessed)
    #[schemars(extend("x-value" = "TYPE"))]
    pub db_type: Option<SequenceType>,
    /// The records of the database that are used.
    #[serde(flatten)]
    pub taxa: TaxonOptions,
}

impl Default for PcrOptions {
    fn default() -> Self {
        Self {
            mismatches: 0,
            fixed_3prime: 0,
            match_ambiguous: false,
            min_length: 0,
            max_length: 4000,
            circular: false,
            db_type: None,
            taxa: TaxonOptions::default(),
        }
    }
}

impl PcrOptions {
    /// What counts as a primer's site.
    pub(super) fn rules(&self) -> Result<Rules> {
        let Self { mismatches, fixed_3prime, match_ambiguous, min_length, max_length, .. } = *self;
        if min_length > max_length {
            return Err(Error::Usage(format!(
                "--min-length {min_length} is above --max-length, which is {max_length}"
            )));
        }
        let options =
            LocateOptions { syntax: Syntax::Iupac, mismatches, fixed_3prime, match_ambiguous, ..Default::default() };
        rules(&options, SequenceType::Dna)
    }
}
