//! Strands and codons, written apart from the product's.

use super::random_letters;
use fastrand::Rng;

pub const BASES: &[u8] = b"ACGT";
pub const STANDARD_CODE: &[u8] = b"FFLLSSSSYY**CC*WLLLLPPPPHHQQRRRRIIIMTTTTNNKKSSRRVVVVAAAADDEEGGGG";

pub fn other_strand(dna: &[u8]) -> Vec<u8> {
    dna.iter().rev().map(|base| b"TGCAYRN"[b"ACGTRYN".iter().position(|known| known == base).unwrap()]).collect()
}

pub fn codon_number(codon: &[u8]) -> usize {
    codon.iter().fold(0, |number, base| 4 * number + b"TCAG".iter().position(|known| known == base).unwrap())
}

pub fn gene_of(random: &mut Rng, protein: &[u8]) -> Vec<u8> {
    let codons = std::iter::repeat_with(|| random_letters(random, BASES, 3));
    let mut codons = codons.map(|codon| (STANDARD_CODE[codon_number(&codon)], codon));
    protein.iter().flat_map(|residue| codons.find(|(meaning, _)| meaning == residue).unwrap().1).collect()
}
