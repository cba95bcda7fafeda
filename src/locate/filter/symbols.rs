//! The text as the hash filters see it: two bits a base or four an amino acid, packed.
//!
//! Several letters share a symbol. That can turn a mismatch into a match but never the reverse, so no match is lost.

use crate::bio::alphabet::{SequenceType, code};
use crate::device::{InstructionSet, Simd};
use crate::locate::letters::{ANY, Alphabet, Class, members};

/// A load from any byte holds this many bits after any symbol's offset within that byte.
const KEY_BITS: usize = 56;
/// The longest window of any alphabet.
pub const LONGEST_WINDOW: usize = KEY_BITS / 2;

#[derive(Clone)]
pub struct Symbols {
    pub bits: usize,
    pub of_code: [u8; 32],
    /// For each byte of a class, the set of symbols that it holds.
    sets: [[u16; 256]; 4],
}

impl Symbols {
    pub fn new(alphabet: &Alphabet) -> Self {
        // Rare amino acids share a symbol, so that all sixteen are about equally common.
        let (bits, groups) = match alphabet.sequence_type {
            SequenceType::Dna => (2, "A C G T"),
            SequenceType::Protein => (4, "Y L A G V E S I K R D T PW NC QH FM"),
        };
        let mut of_code = [0; 32];
        for (symbol, group) in (0..).zip(groups.split(' ')) {
            group.bytes().for_each(|letter| of_code[usize::from(code(letter))] = symbol);
        }
        for letter in members(ANY) {
            let mut stand_in = alphabet.meaning(letter).trailing_zeros() as usize;
            if alphabet.sequence_type == SequenceType::Protein {
                stand_in = alphabet.same_as(stand_in).trailing_zeros() as usize;
            }
            of_code[letter] = of_code[stand_in];
        }
        let set = |class| members(class).fold(0, |set, letter| set | 1 << of_code[letter]);
        let sets = std::array::from_fn(|byte| std::array::from_fn(|value| set((value as Class) << (8 * byte))));
        Self { bits, of_code, sets }
    }

    pub fn count(&self) -> usize {
        1 << self.bits
    }

    pub fn longest_window(&self) -> usize {
        KEY_BITS / self.bits
    }

    /// The bits of a key of `len` symbols.
    pub fn mask(&self, len: usize) -> u64 {
        (1 << (len * self.bits)) - 1
    }

    /// The chance that two random strings of `len` symbols are the same.
    pub fn collision(&self, len: usize) -> f32 {
        (if self.bits == 2 { 3.95f32 } else { 14.5 }).powi(-(len as i32))
    }

    /// The symbols that a class can appear as, one bit each.
    #[inline]
    pub fn set(&self, class: Class) -> u16 {
        self.sets.iter().zip(class.to_le_bytes()).fold(0, |set, (sets, byte)| set | sets[usize::from(byte)])
    }

    pub fn pack<'a>(&self, text: &[u8], simd: Simd, bytes: &'a mut Vec<u8>) -> Packed<'a> {
        let per_byte = 8 / self.bits;
        bytes.resize(text.len().div_ceil(per_byte) + Packed::SLACK, 0);
        let done = match simd.set() {
            // SAFETY: `simd` names only what this CPU has.
            #[cfg(target_arch = "x86_64")]
            InstructionSet::Avx2 | InstructionSet::Avx512 => unsafe { self.pack_avx2(text, bytes) },
            _ => 0,
        };
        let symbol = |code: &u8| self.of_code[usize::from(code & 31)];
        let (quads, rest) = text[done..].as_chunks::<4>();
        let last = [std::array::from_fn(|at| rest.get(at).copied().unwrap_or(0))];
        let quads = quads.iter().chain(&last).map(|quad| quad.each_ref().map(symbol));
        if self.bits == 2 {
            quads.zip(&mut bytes[done / 4..]).for_each(|([a, b, c, d], byte)| *byte = a | b << 2 | c << 4 | d << 6);
        } else {
            quads
                .zip(bytes[done / 2..].as_chunks_mut().0)
                .for_each(|([a, b, c, d], pair)| *pair = [a | b << 4, c | d << 4]);
        }
        Packed { bytes, bits: self.bits }
    }

    /// Packs whole blocks of 128 codes, and gives the number of codes done.
    #[cfg(target_arch = "x86_64")]
    #[target_feature(enable = "avx2")]
    fn pack_avx2(&self, text: &[u8], bytes: &mut [u8]) -> usize {
        use bytemuck::cast;
        use std::arch::x86_64::*;
        let [low, high] = cast::<_, [__m128i; 2]>(self.of_code).map(|half| _mm256_broadcastsi128_si256(half));
        let factors = _mm256_set1_epi16(1 | 1 << (8 + self.bits));
        let pairs = |codes: __m256i| {
            let (below, above) = (_mm256_shuffle_epi8(low, codes), _mm256_shuffle_epi8(high, codes));
            _mm256_maddubs_epi16(_mm256_blendv_epi8(below, above, _mm256_slli_epi16::<3>(codes)), factors)
        };
        let blocks = text.as_chunks::<128>().0;
        for (block, out) in blocks.iter().zip(bytes.chunks_exact_mut(16 * self.bits)) {
            let [a, b, c, d] = cast::<_, [__m256i; 4]>(*block);
            let halves = [_mm256_packus_epi16(pairs(a), pairs(b)), _mm256_packus_epi16(pairs(c), pairs(d))];
            if self.bits == 2 {
                let [first, second] = halves.map(|half| _mm256_maddubs_epi16(half, _mm256_set1_epi16(0x1001)));
                let order = _mm256_setr_epi32(0, 4, 1, 5, 2, 6, 3, 7);
                out.copy_from_slice(&cast::<_, [u8; 32]>(_mm256_permutevar8x32_epi32(
                    _mm256_packus_epi16(first, second),
                    order,
                )));
            } else {
                out.copy_from_slice(&cast::<_, [u8; 64]>(halves.map(|half| _mm256_permute4x64_epi64::<0xd8>(half))));
            }
        }
        blocks.len() * 128
    }
}

#[derive(Clone, Copy)]
pub struct Packed<'a> {
    bytes: &'a [u8],
    bits: usize,
}

impl Packed<'_> {
    /// Zeros after the text, so that a key may begin up to two windows past its end.
    const SLACK: usize = 32;

    /// At least [`KEY_BITS`] of the symbols from `place` on, the first one lowest.
    #[inline(always)]
    pub fn key(&self, place: usize) -> u64 {
        let bit = place * self.bits;
        u64::from_le_bytes(self.bytes[bit / 8..bit / 8 + 8].try_into().expect("eight bytes")) >> (bit % 8)
    }
}
