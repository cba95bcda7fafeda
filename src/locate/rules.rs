//! What counts as a match, besides the patterns.

use super::letters::{Alphabet, Class};
use super::syntax::{Motif, Parser, Syntax};
use crate::bio::nucleotide::Strands;
use crate::error::{Error, Result};

pub const MOST_MISMATCHES: u8 = 63;

/// The end of a pattern that its PAM lies at.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize, schemars::JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum PamSide {
    /// After the pattern, as for Cas9
    #[default]
    #[serde(rename = "3")]
    ThreePrime,
    /// Before the pattern, as for Cas12a
    #[serde(rename = "5")]
    FivePrime,
}

/// Everything besides the patterns that decides what a match is. A stored format.
#[derive(Clone, serde::Serialize, serde::Deserialize)]
pub struct Rules {
    pub alphabet: Alphabet,
    pub syntax: Syntax,
    pub mismatches: u8,
    pub strands: Strands,
    /// IUPAC codes in upper case; empty for none.
    pub pam: Vec<u8>,
    pub pam_side: PamSide,
    pub fixed_3prime: usize,
    /// For finishing a job of 0.1.0, where `--syntax auto` took B, Z, J and X in a peptide for themselves.
    #[serde(skip)]
    pub has_plain_peptides: bool,
}

impl Rules {
    pub fn parser(&self) -> Parser {
        Parser::new(self.alphabet.clone(), self.syntax, self.has_plain_peptides)
    }

    pub fn pam_classes(&self) -> Result<Vec<Class>> {
        let mut pam = Motif::default();
        if !self.pam.is_empty() {
            Parser::new(self.alphabet.clone(), Syntax::Iupac, false).parse(&self.pam, &mut pam).map_err(|fault| {
                Error::Usage(format!("--pam takes IUPAC codes such as NGG, and position {} is none", fault.at + 1))
            })?;
        }
        Ok(pam.elements.iter().map(|element| element.class).collect())
    }
}
