//! What pattern letters allow in the text.
//!
//! One rule covers all ambiguity codes: a text letter matches if everything that it can stand for is allowed, or
//! with `--match-ambiguous` if anything is.

use crate::bio::alphabet::{CODES, SequenceType, code, decode};

/// A set of residue codes, one bit each.
pub type Class = u32;

/// Every letter, and not the padding.
pub const ANY: Class = (1 << CODES) - 2;

const fn class_of(letters: &[u8]) -> Class {
    let (mut class, mut at) = (0, 0);
    while at < letters.len() {
        class |= 1 << code(letters[at]);
        at += 1;
    }
    class
}

/// The codes of a class, in rising order.
pub fn members(mut class: Class) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lowest = (class != 0).then(|| class.trailing_zeros() as usize);
        class &= class.wrapping_sub(1);
        lowest
    })
}

const IUPAC_BASES: &[u8; 16] = b"ACGTURYKMSWBDHVN";
const COMPLEMENTS: &[u8; 16] = b"TGCAAYRMKSWVHDBN";

/// The code of the opposite base. A letter that is no base stays itself.
pub fn complement(base: u8) -> u8 {
    const TABLE: [u8; CODES] = {
        let (mut table, mut at) = ([0; CODES], 0);
        while at < CODES {
            table[at] = at as u8;
            at += 1;
        }
        at = 0;
        while at < IUPAC_BASES.len() {
            table[code(IUPAC_BASES[at]) as usize] = code(COMPLEMENTS[at]);
            at += 1;
        }
        table
    };
    TABLE[usize::from(base)]
}

/// Appends the letters of codes on the forward strand, as they read on one strand.
#[inline]
pub fn push_letters(out: &mut Vec<u8>, codes: &[u8], minus: bool) {
    if minus {
        out.extend(codes.iter().rev().map(|&base| decode(complement(base))));
    } else {
        out.extend(codes.iter().map(|&code| decode(code)));
    }
}

/// What a class allows on the opposite strand.
pub fn complement_class(class: Class) -> Class {
    const T_AND_U: Class = class_of(b"TU");
    let opposite = members(class).fold(0, |opposite, base| opposite | 1 << complement(base as u8));
    if opposite & T_AND_U == 0 { opposite } else { opposite | T_AND_U }
}

/// The letters of one sequence type, with those that `--equate` made the same.
#[derive(Clone, serde::Serialize, serde::Deserialize)]
pub struct Alphabet {
    pub sequence_type: SequenceType,
    /// For each code, the letters that it is the same as, itself included.
    same: [Class; CODES],
    /// For each code, the unambiguous letters that it can stand for.
    meanings: [Class; CODES],
    #[serde(skip)]
    pub matches_ambiguous: bool,
}

impl Alphabet {
    /// Each of `equated` holds codes that count as one letter.
    pub fn new(sequence_type: SequenceType, equated: &[Vec<u8>]) -> Self {
        let mut same: [Class; CODES] = std::array::from_fn(|letter| 1 << letter);
        let t_is_u = (sequence_type == SequenceType::Dna).then(|| b"TU".map(code).to_vec());
        for group in equated.iter().chain(&t_is_u) {
            let joined = group.iter().fold(0, |joined, &letter| joined | same[usize::from(letter)]);
            members(joined).for_each(|letter| same[letter] = joined);
        }
        let meanings = std::array::from_fn(|letter| match (sequence_type, decode(letter as u8)) {
            (SequenceType::Dna, b'A' | b'C' | b'G' | b'T') => 1 << letter,
            (SequenceType::Dna, b'U') => class_of(b"T"),
            (SequenceType::Dna, b'R') => class_of(b"AG"),
            (SequenceType::Dna, b'Y') => class_of(b"CT"),
            (SequenceType::Dna, b'K') => class_of(b"GT"),
            (SequenceType::Dna, b'M') => class_of(b"AC"),
            (SequenceType::Dna, b'S') => class_of(b"CG"),
            (SequenceType::Dna, b'W') => class_of(b"AT"),
            (SequenceType::Dna, b'B') => class_of(b"CGT"),
            (SequenceType::Dna, b'D') => class_of(b"AGT"),
            (SequenceType::Dna, b'H') => class_of(b"ACT"),
            (SequenceType::Dna, b'V') => class_of(b"ACG"),
            (SequenceType::Dna, _) => class_of(b"ACGT"),
            (SequenceType::Protein, b'B') => class_of(b"DN"),
            (SequenceType::Protein, b'Z') => class_of(b"EQ"),
            (SequenceType::Protein, b'J') => class_of(b"IL"),
            (SequenceType::Protein, b'X') => ANY & !class_of(b"BZJX"),
            (SequenceType::Protein, _) => 1 << letter,
        });
        Self { sequence_type, same, meanings, matches_ambiguous: false }
    }

    /// Whether the letter is an IUPAC code of this type, or in DNA inosine, which pairs with any base.
    pub fn knows(&self, letter: u8) -> bool {
        self.sequence_type == SequenceType::Protein || letter == code(b'I') || IUPAC_BASES.contains(&decode(letter))
    }

    /// For each code, the letters that are the same.
    pub fn equated(&self) -> &[Class] {
        &self.same
    }

    pub fn same_as(&self, letter: usize) -> Class {
        self.same[letter]
    }

    pub fn meaning(&self, letter: usize) -> Class {
        self.meanings[letter]
    }

    /// What a plain letter allows: an ambiguity code then stands only for itself.
    pub fn plain(&self, letter: u8) -> Class {
        let same = self.same[usize::from(letter)];
        same | self.covered_by(same)
    }

    /// Whether one that was read from a part knows only real letters.
    pub fn is_sound(&self) -> bool {
        self.same.iter().chain(&self.meanings).all(|class| class >> CODES == 0)
    }

    /// What a list of IUPAC codes allows.
    pub fn any_of(&self, codes: Class) -> Class {
        self.covered_by(self.expand(codes))
    }

    /// What is allowed where a list of IUPAC codes is forbidden.
    pub fn none_of(&self, codes: Class) -> Class {
        self.covered_by(!self.expand(codes))
    }

    fn expand(&self, codes: Class) -> Class {
        let with_equals = |class| members(class).fold(0, |all, letter| all | self.same[letter]);
        with_equals(members(with_equals(codes)).fold(0, |all, letter| all | self.meanings[letter]))
    }

    fn covered_by(&self, allowed: Class) -> Class {
        self.letters_whose_meanings(|meanings| match self.matches_ambiguous {
            true => meanings & allowed != 0,
            false => meanings & !allowed == 0,
        })
    }

    /// The letters that stand for several.
    pub fn ambiguous(&self) -> Class {
        self.letters_whose_meanings(|meanings| !meanings.is_power_of_two())
    }

    fn letters_whose_meanings(&self, pass: impl Fn(Class) -> bool) -> Class {
        members(ANY).filter(|&letter| pass(self.meanings[letter])).fold(0, |all, letter| all | 1 << letter)
    }

    /// Roughly how often a text letter lies in the class. It steers only the choice of filters.
    pub fn frequency(sequence_type: SequenceType, class: Class) -> f32 {
        /// Tenths of a percent for A to Z in Swiss-Prot, rounded.
        const AMINO_ACIDS: [u8; 26] =
            [83, 0, 14, 55, 67, 39, 71, 23, 59, 0, 58, 96, 24, 41, 0, 47, 39, 55, 66, 54, 0, 69, 11, 0, 29, 0];
        match sequence_type {
            SequenceType::Dna => (class & class_of(b"ACGT")).count_ones() as f32 / 4.0,
            SequenceType::Protein => {
                let share = |letter: usize| AMINO_ACIDS.get(letter - 1).map_or(0, |&share| u32::from(share));
                members(class & ANY).map(share).sum::<u32>() as f32 / 1000.0
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn letters(class: Class) -> String {
        members(class).map(|letter| char::from(decode(letter as u8))).collect()
    }

    #[test]
    fn a_text_letter_matches_if_all_its_meanings_are_allowed() {
        let dna = Alphabet::new(SequenceType::Dna, &[]);
        assert_eq!(letters(dna.any_of(class_of(b"A"))), "A");
        assert_eq!(letters(dna.any_of(class_of(b"U"))), "TU");
        assert_eq!(letters(dna.any_of(class_of(b"B"))), "BCGKSTUY");
        assert_eq!(dna.none_of(class_of(b"A")), dna.any_of(class_of(b"B")));
        assert_eq!(dna.any_of(class_of(b"N")), ANY);
        assert_eq!(letters(dna.plain(code(b'N'))), "N");
        assert_eq!(complement_class(dna.any_of(class_of(b"B"))), dna.any_of(class_of(b"V")));
        assert_eq!(complement_class(dna.any_of(class_of(b"R"))), dna.any_of(class_of(b"Y")));

        let protein = Alphabet::new(SequenceType::Protein, &[]);
        assert_eq!(letters(protein.any_of(class_of(b"DN"))), "BDN");
        assert_eq!(letters(ANY & !protein.none_of(class_of(b"D"))), "BDX");
        assert_eq!(letters(protein.plain(code(b'X'))), "X");
        let equated = Alphabet::new(SequenceType::Protein, &[b"IL".map(code).to_vec()]);
        assert_eq!(letters(equated.plain(code(b'I'))), "IJL");
    }
}
