//! IUPAC codes, strands and translation.

use super::alphabet::{code, encode};

const CODES: &str = include_str!("genetic_codes.tsv");
/// By the bases that they stand for, with one bit each for A, C, G and T.
const IUPAC: &[u8; 16] = b"XACMGRSVTWYHKDBN";
const UNKNOWN: u8 = code(b'X');

const BASES: [u8; 32] = {
    let (mut table, mut set) = ([0; 32], 1);
    while set < IUPAC.len() {
        table[code(IUPAC[set]) as usize] = set as u8;
        set += 1;
    }
    table[code(b'U') as usize] = table[code(b'T') as usize];
    table
};

/// The bases that a code stands for, with one bit each for A, C, G and T. None for other letters.
pub fn bases(code: u8) -> u8 {
    BASES[usize::from(code & 31)]
}

/// Letters that are no IUPAC codes stay as they are.
pub fn complement(letter: u8) -> u8 {
    match bases(letter) {
        0 => letter,
        set => code(IUPAC[usize::from(set.reverse_bits() >> 4)]),
    }
}

pub fn reverse_complement(codes: &[u8]) -> Vec<u8> {
    let table: [u8; 32] = std::array::from_fn(|letter| complement(letter as u8));
    codes.iter().rev().map(|&letter| table[usize::from(letter & 31)]).collect()
}

/// The amino acid of every codon of IUPAC codes: X unless all that it can stand for agree.
pub struct GeneticCode(Box<[u8; 1 << 12]>);

impl GeneticCode {
    pub fn numbers() -> impl Iterator<Item = u8> {
        CODES.lines().filter_map(|line| line.split('\t').next()?.parse().ok())
    }

    /// By NCBI's number.
    pub fn new(number: u8) -> Option<Self> {
        let letters = CODES.lines().find_map(|line| line.strip_prefix(&format!("{number}\t")))?.as_bytes();
        let mut table = Box::new([UNKNOWN; 1 << 12]);
        for (codon, amino_acid) in table.iter_mut().enumerate() {
            let allows =
                |plain: usize, place: usize| codon >> (4 * place) & [8, 2, 1, 4][plain >> (2 * place) & 3] != 0;
            let mut meanings = (0..64).filter(|&plain| (0..3).all(|place| allows(plain, place))).map(|at| letters[at]);
            let agreed = meanings.next().filter(|&first| meanings.all(|other| other == first));
            *amino_acid = agreed.and_then(encode).unwrap_or(UNKNOWN);
        }
        Some(Self(table))
    }

    /// Leaves out a last codon that is not whole.
    pub fn translate<'a>(&'a self, codes: &'a [u8]) -> impl Iterator<Item = u8> + 'a {
        let index = |codon: &[u8; 3]| codon.iter().fold(0, |index, &letter| index << 4 | usize::from(bases(letter)));
        codes.as_chunks().0.iter().map(move |codon| self.0[index(codon) & 0xfff])
    }
}

/// Which strands of DNA are read.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize, schemars::JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Strands {
    /// The sequence and its reverse complement
    #[default]
    Both,
    /// The sequence as it is written
    Plus,
    /// Its reverse complement
    Minus,
}

/// The strand that a record is read on and, if it is translated, where its codons start.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, serde::Serialize, serde::Deserialize)]
pub struct ReadingFrame {
    pub reverse: bool,
    /// Where the first codon starts on that strand, if it is translated: 0, 1 or 2.
    pub phase: Option<u8>,
}

impl ReadingFrame {
    /// Letters of the record for each residue.
    pub fn unit(self) -> usize {
        if self.phase.is_some() { 3 } else { 1 }
    }

    /// Where these residues lie on the forward strand of a record of `len` letters.
    pub fn forward(self, residues: &std::ops::Range<usize>, len: usize) -> std::ops::Range<usize> {
        let [start, end] =
            [residues.start, residues.end].map(|at| at * self.unit() + usize::from(self.phase.unwrap_or(0)));
        if self.reverse { len - end..len - start } else { start..end }
    }

    /// How many residues a record of `len` letters gives.
    pub fn residues(self, len: usize) -> usize {
        len.saturating_sub(self.phase.unwrap_or(0).into()) / self.unit()
    }

    /// As BLAST numbers them: 1 to 3, or -1 to -3 on the reverse strand.
    pub fn number(self) -> i32 {
        (1 + i32::from(self.phase.unwrap_or(0))) * if self.reverse { -1 } else { 1 }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::bio::alphabet::decode;

    fn through(text: &str, change: impl Fn(&[u8]) -> Vec<u8>) -> String {
        change(&text.bytes().map(code).collect::<Vec<_>>()).into_iter().map(|code| char::from(decode(code))).collect()
    }

    #[test]
    fn ambiguous_codes_have_complements() {
        assert_eq!(through("ACGTURYKMSWBDHVNX", reverse_complement), "XNBDHVWSKMRYAACGT");
    }

    #[test]
    fn a_codon_is_x_only_if_its_meanings_differ() {
        let translated =
            |number, text| through(text, |codes| GeneticCode::new(number).unwrap().translate(codes).collect());
        assert_eq!(translated(1, "ATGTGAGCNTTYTTNUGGAXGTRAAC"), "M*AFXWX*");
        assert_eq!(translated(2, "TGAAGAATA"), "W*M");
        assert!(
            GeneticCode::numbers().all(|number| GeneticCode::new(number).is_some()) && GeneticCode::new(7).is_none()
        );
    }
}
