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

impl SequenceType {
    /// DNA if nine residues in ten are A, C, G, T, U or N, and hardly any is a letter that only proteins have.
    pub(crate) fn guess(codes: impl IntoIterator<Item = u8>) -> Self {
        let mut counts = [0u64; CODES];
        codes.into_iter().for_each(|code| counts[usize::from(code)] += 1);
        let count = |letters: &[u8]| letters.iter().map(|&l| counts[usize::from(code(l))]).sum::<u64>();
        let total: u64 = counts[1..].iter().sum();
        let mostly_bases = count(b"ACGTUN") * 10 >= total * 9;
        if mostly_bases && count(b"EFIJLOPQZ") * 1000 <= total { Self::Dna } else { Self::Protein }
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
