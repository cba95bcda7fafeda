//! Checks the options of `locate` against its database.

use super::counts::Slots;
use super::filter::Method;
use super::letters::Alphabet;
use super::options::LocateOptions;
use super::patterns::{MOST_PATTERNS, Patterns};
use super::rules::Rules;
use super::syntax::Syntax;
use crate::bio::alphabet::{SequenceType, encode};
use crate::bio::nucleotide::Strands;
use crate::error::{Error, Result};
use crate::input::Files;
use crate::pipeline::Run;

/// A job that can run.
pub struct Locate {
    pub options: LocateOptions,
    pub patterns: Patterns,
    pub rules: Rules,
    pub count: bool,
    pub method: Method,
}

impl Locate {
    /// What `--count` counts.
    pub fn slots(&self) -> Result<Option<Slots>> {
        let slots = Slots { patterns: self.patterns.len(), levels: self.options.levels() };
        if slots.len() > 4 * MOST_PATTERNS {
            let most = 4 * MOST_PATTERNS / (slots.levels + 1);
            return Err(Error::Input(format!(
                "with so many mismatches, --by-mismatches takes {most} patterns at most"
            )));
        }
        Ok(self.count.then_some(slots))
    }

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

pub fn guess_type(database: &Files, run: &Run) -> Result<SequenceType> {
    let guess = database.guess_type()?;
    run.progress.note(format_args!("{} looks like {guess}", database.paths()[0].display()));
    Ok(guess)
}

pub fn rules(options: &LocateOptions, sequence_type: SequenceType) -> Result<Rules> {
    if options.pam.iter().any(String::is_empty) {
        return Err(Error::Usage("--pam takes IUPAC codes such as NGG".into()));
    }
    let equated = options.equate.iter().map(|letters| equated(letters)).collect::<Result<Vec<_>>>()?;
    let mut rules = Rules {
        alphabet: Alphabet::new(sequence_type, &equated),
        syntax: options.syntax,
        mismatches: options.edits.unwrap_or(options.mismatches),
        strands: strands(options.strand, !options.pam.is_empty(), sequence_type)?,
        pam: options.pam.join(",").to_ascii_uppercase().into_bytes(),
        pam_side: options.pam_side.unwrap_or_default(),
        fixed_3prime: options.fixed_3prime,
        has_plain_peptides: false,
        has_indels: false,
    };
    add_later_rules(&mut rules, options);
    Ok(rules)
}

/// Those that a part keeps among its options.
pub fn add_later_rules(rules: &mut Rules, options: &LocateOptions) {
    (rules.has_indels, rules.alphabet.matches_ambiguous) = (options.edits.is_some(), options.match_ambiguous);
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
