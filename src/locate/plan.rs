//! Checks the options of `locate` against its database.

use super::filter::Method;
use super::letters::Alphabet;
use super::options::LocateOptions;
use super::patterns::Patterns;
use super::rules::Rules;
use super::syntax::Syntax;
use crate::bio::alphabet::{SequenceType, encode};
use crate::bio::nucleotide::Strands;
use crate::error::{Error, Result};

/// A job that can run.
pub struct Locate {
    pub options: LocateOptions,
    pub patterns: Patterns,
    pub rules: Rules,
    pub count: bool,
    pub method: Method,
}

impl Locate {
    /// Whether [`Rules::has_plain_peptides`] makes a difference.
    pub fn has_ambiguous_peptides(&self) -> bool {
        let (Self { patterns, rules, .. }, parser) = (self, self.rules.parser());
        let is_ambiguous = |text: &[u8]| {
            text.iter().any(|letter| matches!(letter.to_ascii_uppercase(), b'B' | b'Z' | b'J' | b'X'))
                && !parser.reads_as_prosite(text)
        };
        (rules.syntax, rules.alphabet.sequence_type) == (Syntax::Auto, SequenceType::Protein)
            && (0..patterns.len()).any(|index| is_ambiguous(patterns.text(index)))
    }
}

pub fn rules(options: &LocateOptions, sequence_type: SequenceType) -> Result<Rules> {
    if options.pam.as_ref().is_some_and(String::is_empty) {
        return Err(Error::Usage("--pam takes IUPAC codes such as NGG".into()));
    }
    let equated = options.equate.iter().map(|letters| equated(letters)).collect::<Result<Vec<_>>>()?;
    Ok(Rules {
        alphabet: Alphabet::new(sequence_type, &equated),
        syntax: options.syntax,
        mismatches: options.mismatches,
        strands: strands(options.strand, options.pam.is_some(), sequence_type)?,
        pam: options.pam.as_deref().unwrap_or_default().to_ascii_uppercase().into_bytes(),
        pam_side: options.pam_side.unwrap_or_default(),
        fixed_3prime: options.fixed_3prime,
        has_plain_peptides: false,
    })
}

fn strands(wanted: Strands, has_pam: bool, sequence_type: SequenceType) -> Result<Strands> {
    let flag = match sequence_type {
        SequenceType::Dna => return Ok(wanted),
        SequenceType::Protein if has_pam => "--pam",
        SequenceType::Protein if wanted == Strands::Minus => "--strand minus",
        SequenceType::Protein => return Ok(Strands::Plus),
    };
    Err(Error::Usage(format!("{flag} needs DNA, and the database is protein; if it is not, add --db-type dna")))
}

fn equated(letters: &str) -> Result<Vec<u8>> {
    let codes = letters.bytes().map(encode).collect::<Option<Vec<_>>>().filter(|codes| codes.len() > 1);
    codes.ok_or_else(|| {
        Error::Usage(format!("--equate takes groups of letters, such as IL or IL,KQ, and `{letters}` is none"))
    })
}
