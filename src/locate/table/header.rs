//! The words of a header row.

use super::cells::{Look, is_dna, look, may_be_pattern};
use crate::locate::syntax::Parser;

/// These head a column of patterns whatever else the row holds.
const SEQUENCE: &str = "sequence seq pattern";
const PATTERN: &str = "peptide primer oligo oligonucleotide guide spacer protospacer sgrna grna crrna motif site barcode \
                       adapter adaptor probe epitope kmer consensus";
const FORWARD: &str = "forward fwd fw for f left sense";
const REVERSE: &str = "reverse rev rv r right antisense";
const NAME: &str = "name id identifier label accession";
/// These head a column of names unless one has a word of [`NAME`].
const SUBJECT: &str = "pair set assay enzyme gene";

/// The words of a cell in lower case and in the singular. `FwdPrimer_2` has `fwd` and `primer`.
pub struct Heading(Vec<String>);

impl Heading {
    pub fn of(cell: &[u8]) -> Self {
        let is_one_word = |a: &u8, b: &u8| {
            a.is_ascii_alphabetic() && b.is_ascii_alphabetic() && !(a.is_ascii_lowercase() && b.is_ascii_uppercase())
        };
        let words = cell.chunk_by(is_one_word).filter(|word| word[0].is_ascii_alphabetic());
        Self(words.map(|word| String::from_utf8_lossy(word).to_lowercase()).collect())
    }

    fn has(&self, list: &str) -> bool {
        let is_listed = |word: &str| list.split(' ').any(|known| known == word);
        self.0
            .iter()
            .any(|word| is_listed(word) || word.strip_suffix('s').is_some_and(|one| one.len() > 2 && is_listed(one)))
    }

    fn is(&self, list: &str) -> bool {
        self.0.len() == 1 && self.has(list)
    }

    pub fn is_forward(&self) -> bool {
        self.has(FORWARD) && !self.has(REVERSE)
    }

    pub fn is_reverse(&self) -> bool {
        self.has(REVERSE) && !self.has(FORWARD)
    }

    /// From 0 for a heading that does not speak of patterns.
    pub fn rank_as_patterns(&self) -> u8 {
        match () {
            () if self.is("pattern") => 4,
            () if self.is(SEQUENCE) => 3,
            () if self.has(NAME) => 0,
            () if self.is(PATTERN) => 2,
            () => [SEQUENCE, PATTERN, FORWARD, REVERSE].iter().any(|list| self.has(list)).into(),
        }
    }

    /// From 0 for a heading that does not speak of names.
    pub fn rank_as_names(&self) -> u8 {
        [self.has(SUBJECT) || self.is(PATTERN), self.has(NAME), self.has("name"), self.is("name")]
            .iter()
            .rposition(|&holds| holds)
            .map_or(0, |rank| rank as u8 + 1)
    }
}

pub fn is_header(row: &[Vec<u8>], parser: &Parser) -> bool {
    let cells: Vec<_> = row.iter().map(|cell| (cell, Heading::of(cell))).collect();
    let is_known = |heading: &Heading| heading.rank_as_patterns() + heading.rank_as_names() > 0;
    let is_plainly_pattern = |cell: &[u8]| match look(cell, parser) {
        Look::Sequence => is_dna(parser) && cell.len() >= 6,
        other => other == Look::Prosite,
    };
    if row.iter().any(|cell| is_plainly_pattern(cell)) {
        return false;
    }
    // A row such as `primer 1, ACGT` has a known word too, and PEPTIDE in capitals is taken for a peptide.
    let words = || cells.iter().filter(|(cell, _)| cell.iter().all(u8::is_ascii_alphabetic));
    let is_no_pattern = |(cell, heading): &(&Vec<u8>, Heading)| {
        !may_be_pattern(cell, parser) || (is_known(heading) && cell.iter().any(u8::is_ascii_lowercase))
    };
    words().any(|(_, heading)| heading.is(SEQUENCE))
        || words().filter(|(_, heading)| is_known(heading)).count() > 1
        || (cells.iter().any(|(_, heading)| is_known(heading)) && cells.iter().all(is_no_pattern))
}
