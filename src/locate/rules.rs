//! What counts as a match, besides the patterns.

use super::letters::{Alphabet, Class};
use super::syntax::{Motif, Parser, Syntax};
use crate::bio::nucleotide::Strands;
use crate::error::{Error, Result};

pub const MOST_MISMATCHES: u8 = 63;
const MOST_PAMS: usize = 64;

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
    /// With `has_indels`, the most edits.
    pub mismatches: u8,
    pub strands: Strands,
    /// IUPAC codes in upper case, with commas between several PAMs; empty for none.
    pub pam: Vec<u8>,
    pub pam_side: PamSide,
    pub fixed_3prime: usize,
    /// For finishing a job of 0.1.0, where `--syntax auto` took B, Z, J and X in a peptide for themselves.
    #[serde(skip)]
    pub has_plain_peptides: bool,
    #[serde(skip)]
    pub has_indels: bool,
}

impl Rules {
    pub fn parser(&self) -> Parser {
        Parser::new(self.alphabet.clone(), self.syntax, self.has_plain_peptides)
    }

    /// How far past a match's start its candidate may lie.
    pub fn slack(&self) -> usize {
        if self.has_indels { 2 * usize::from(self.mismatches) } else { 0 }
    }

    /// An empty one if there is none.
    pub fn pams(&self) -> impl Iterator<Item = &[u8]> {
        self.pam.split(|&byte| byte == b',')
    }

    /// Of each of [`Self::pams`].
    pub fn pam_classes(&self) -> Result<Vec<Vec<Class>>> {
        if self.pams().count() > MOST_PAMS {
            return Err(Error::Usage(format!("--pam takes {MOST_PAMS} PAMs at most; use IUPAC codes for the rest")));
        }
        let parser = Parser::new(self.alphabet.clone(), Syntax::Iupac, false);
        let classes = |text: &[u8]| {
            let mut pam = Motif::default();
            if !self.pam.is_empty() {
                parser.parse(text, &mut pam).map_err(|fault| {
                    let (position, text) = (fault.at + 1, text.escape_ascii());
                    Error::Usage(format!(
                        "--pam takes IUPAC codes such as NGG, and position {position} of `{text}` is none"
                    ))
                })?;
            }
            Ok(pam.elements.iter().map(|element| element.class).collect())
        };
        self.pams().map(classes).collect()
    }
}
