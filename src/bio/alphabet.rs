//! One encoding for every sequence type: `A` to `Z` are 1 to 26, `*` is 27 and 0 is padding.
//!
//! It keeps the original letter, so output needs no second copy, and a code is the letter's low five bits.

/// The number of codes, padding included.
pub const CODES: usize = 28;
pub const PAD: u8 = 0;
pub const STOP: u8 = 27;
/// Sequences in a batch are padded to a multiple of this, so that a 32-bit word never holds two.
pub const WORD: usize = 4;

/// The codes of the twenty, in BLAST's order: ARNDCQEGHILKMFPSTWYV.
pub const AMINO_ACIDS: [u8; 20] = [1, 18, 14, 4, 3, 17, 5, 7, 8, 9, 12, 11, 13, 6, 16, 19, 20, 23, 25, 22];

pub const fn encode(letter: u8) -> Option<u8> {
    match letter {
        b'A'..=b'Z' | b'a'..=b'z' => Some(letter & 31),
        b'*' => Some(STOP),
        _ => None,
    }
}

/// The code of a letter written in the source.
pub const fn code(letter: u8) -> u8 {
    encode(letter).expect("a residue letter")
}

pub const fn decode(code: u8) -> u8 {
    if code == STOP { b'*' } else { code | 0x40 }
}

/// What a sequence is made of.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize, schemars::JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum SequenceType {
    /// Amino acids
    Protein,
    /// DNA or RNA
    Dna,
}

/// How often each code occurs in a sample.
#[derive(Clone, Copy, Default)]
pub struct LetterCounts([u64; CODES]);

impl LetterCounts {
    /// A peptide of this length seldom passes for a degenerate primer.
    const ENOUGH: u64 = 12;

    pub fn total(&self) -> u64 {
        self.0[1..].iter().sum()
    }

    fn of(&self, letters: &[u8]) -> u64 {
        letters.iter().map(|&letter| self.0[usize::from(code(letter))]).sum()
    }

    /// DNA if the sample is nearly all bases, or has many bases and otherwise codes for ambiguous ones or inosine.
    pub fn likely_type(&self) -> SequenceType {
        let (total, bases) = (self.total(), self.of(b"ACGTUN"));
        let is_plain = bases * 10 >= total * 9 && self.of(b"EFIJLOPQZ") * 1000 <= total;
        // Silk and other repeats of A and G are proteins.
        let kinds = [&b"A"[..], b"C", b"G", b"TU"].into_iter().filter(|base| self.of(base) > 0).count();
        let is_degenerate =
            total >= Self::ENOUGH && bases * 10 >= total * 6 && kinds >= 3 && self.of(b"EFJLOPQZ") * 1000 <= total;
        if is_plain || is_degenerate { SequenceType::Dna } else { SequenceType::Protein }
    }

    /// The likely type, unless the sample could well be of the other.
    pub fn clear_type(&self) -> Option<SequenceType> {
        Some(self.likely_type()).filter(|likely| match likely {
            SequenceType::Dna => self.total() >= Self::ENOUGH && self.of(b"ACGTU") > 0,
            SequenceType::Protein => self.of(b"EFJLOPQZ") * 20 > self.total(),
        })
    }
}

impl Extend<u8> for LetterCounts {
    fn extend<Codes: IntoIterator<Item = u8>>(&mut self, codes: Codes) {
        // The low bits leave out the mark of lower case.
        codes.into_iter().for_each(|code| self.0[usize::from(code & 31)] += 1);
    }
}

impl std::ops::Add for LetterCounts {
    type Output = Self;

    fn add(self, more: Self) -> Self {
        Self(std::array::from_fn(|code| self.0[code] + more.0[code]))
    }
}

impl std::fmt::Display for SequenceType {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(match self {
            Self::Protein => "protein",
            Self::Dna => "DNA",
        })
    }
}
