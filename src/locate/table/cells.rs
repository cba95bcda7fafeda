//! What one cell of a table looks like.

use crate::bio::alphabet::SequenceType;
use crate::locate::syntax::{Motif, Parser, is_spelled_as_prosite};
use std::borrow::Cow;

/// How sure it is that a cell holds a pattern. Any word is a valid peptide, and many are valid IUPAC codes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Look {
    Invalid,
    /// Valid, but more like a name.
    Word,
    /// Amino acids in lower case.
    LowerCase,
    /// Amino acids in upper case, or mostly plain bases.
    Sequence,
    Prosite,
}

pub fn is_dna(parser: &Parser) -> bool {
    parser.alphabet.sequence_type == SequenceType::Dna
}

/// Without the blanks that surround it, seen or unseen, and without quotes that a blank had hidden.
pub fn trimmed(mut cell: &[u8]) -> &[u8] {
    const BLANKS: [&str; 4] = ["\u{a0}", "\u{200b}", "\u{202f}", "\u{feff}"];
    if cell.first().is_some_and(u8::is_ascii_alphanumeric) && cell.last().is_some_and(u8::is_ascii_alphanumeric) {
        return cell;
    }
    loop {
        cell = cell.trim_ascii();
        let without = |blank: &&str| cell.strip_prefix(blank.as_bytes()).or(cell.strip_suffix(blank.as_bytes()));
        match (BLANKS.iter().find_map(without), cell) {
            (Some(rest), _) => cell = rest,
            (None, [b'"', inner @ .., b'"']) if !inner.contains(&b'"') => cell = inner,
            _ => return cell,
        }
    }
}

/// A primer as suppliers and papers write it, such as `5'-AGA GTT TG-3'`, becomes its letters.
pub fn bare_pattern<'a>(cell: &'a [u8], parser: &Parser) -> Cow<'a, [u8]> {
    const PRIMES: [char; 4] = ['\'', '\u{2019}', '\u{2032}', '\u{b4}'];
    const JOINTS: [char; 3] = ['-', '\u{2013}', ' '];
    if !is_dna(parser) || cell.iter().all(u8::is_ascii_alphabetic) {
        return cell.into();
    }
    let Ok(mut text) = str::from_utf8(cell) else { return cell.into() };
    if let Some(rest) = text.strip_prefix('5').and_then(|rest| rest.strip_prefix(PRIMES)) {
        text = rest.trim_start_matches(JOINTS);
    }
    if let Some(rest) = text.strip_suffix(PRIMES).and_then(|rest| rest.strip_suffix('3')) {
        text = rest.trim_end_matches(JOINTS);
    }
    let codons: Vec<_> = text.split([' ', '\u{a0}']).collect();
    match codons.split_last() {
        Some((last, others)) if last.len() <= 3 && others.iter().all(|codon| codon.len() == 3) => {
            codons.concat().into_bytes().into()
        }
        _ => text.as_bytes().into(),
    }
}

pub fn look(cell: &[u8], parser: &Parser) -> Look {
    let text = &*bare_pattern(cell, parser);
    if parser.parse(text, &mut Motif::default()).is_err() {
        return Look::Invalid;
    }
    match (is_dna(parser), is_spelled_as_prosite(text)) {
        (true, is_prosite) if is_prosite || (text.len() >= 4 && 2 * bases(text) >= text.len()) => Look::Sequence,
        (false, true) => Look::Prosite,
        (false, _) if text.iter().all(|&byte| byte.is_ascii_uppercase() || b"x*".contains(&byte)) => Look::Sequence,
        (false, _) if text.iter().all(u8::is_ascii_lowercase) => Look::LowerCase,
        _ => Look::Word,
    }
}

fn bases(text: &[u8]) -> usize {
    text.iter().filter(|byte| b"ACGTUN".contains(&byte.to_ascii_uppercase())).count()
}

/// Whether it is a pattern or one with a slip in it, which must be reported and not skipped as a title.
pub fn may_be_pattern(cell: &[u8], parser: &Parser) -> bool {
    let letters = cell.iter().filter(|byte| byte.is_ascii_alphabetic()).count();
    match look(cell, parser) {
        Look::Invalid if is_dna(parser) => letters >= 4 && 4 * bases(cell) >= 3 * letters,
        Look::Invalid => letters >= 2 && !cell.iter().any(|&byte| byte.is_ascii_lowercase() && byte != b'x'),
        Look::Word if is_dna(parser) && bases(cell) == cell.len() => true,
        Look::Word => !cell[1..].iter().all(u8::is_ascii_lowercase),
        _ => true,
    }
}
