//! The bit-parallel filter for classes and mismatches.
//!
//! A plane has one bit for each residue of a tile of text, set where the residue lies in some class. ANDing shifted
//! planes tests all of the tile's places at once, and mismatches are added up in counters that are planes too.

use super::sieve::{SIEVE_SPAN, Sieve};
use crate::bio::alphabet::CODES;
use crate::device::{InstructionSet, Simd};
use crate::locate::automaton::Automaton;
use crate::locate::candidate::{Candidates, Full};
use crate::locate::letters::{ANY, Class, members};
use crate::locate::probes::Probes;
use bytemuck::{Pod, Zeroable};
use std::collections::HashMap;

const WORDS: usize = 32;
const TILE: usize = WORDS * 64;
const CODE_BITS: usize = 5;

/// One word more than the tile, for the shifts.
type Plane = [u64; WORDS + 1];
type Places = [u64; WORDS];

/// A [`Sieve`] in the form that both back ends read.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Entry {
    probe: u32,
    offset: u32,
    slack: u32,
    /// The strict tests begin here, the lenient ones there, and they end at the last.
    tests: [u32; 3],
    /// Its place in [`Planes::openings`] from 1, or 0 for a probe of fixed length.
    opening: u32,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct PlaneTest {
    /// A place in [`Planes::classes`].
    class: u32,
    shift: u32,
}

/// Sieves that begin at about the same distance from their probes' starts, and so can share tiles.
#[derive(Default)]
pub struct Planes {
    pub entries: Vec<Entry>,
    pub tests: Vec<PlaneTest>,
    pub classes: Vec<Class>,
    pub openings: Vec<Automaton>,
    /// The least and the greatest distance from a start to its sieve.
    pub nearest: usize,
    pub farthest: usize,
}

impl Planes {
    /// Sets of at most a few hundred classes, whose planes stay in the cache.
    pub fn sets_of(mut sieves: Vec<(u32, Sieve)>, probes: &Probes) -> Vec<Self> {
        const MOST_CLASSES: usize = 512;
        sieves.sort_by_key(|(_, sieve)| sieve.offset / TILE);
        let (mut sets, mut known) = (Vec::<Self>::new(), HashMap::new());
        for (probe, sieve) in sieves {
            if sets
                .last()
                .is_none_or(|set| set.classes.len() >= MOST_CLASSES || set.nearest / TILE != sieve.offset / TILE)
            {
                sets.push(Self { nearest: sieve.offset, ..Self::default() });
                known.clear();
            }
            let set = sets.last_mut().expect("one was just added");
            let (first, strict) = (set.tests.len(), sieve.tests.iter().filter(|test| test.strict).count());
            for test in &sieve.tests {
                let class = *known.entry(test.class).or_insert_with(|| {
                    set.classes.push(test.class);
                    set.classes.len() as u32 - 1
                });
                set.tests.push(PlaneTest { class, shift: test.shift });
            }
            let tests = [first, first + strict, set.tests.len()].map(|at| at as u32);
            let opening = probes.automaton(&probes.list[probe as usize]).map_or(0, |automaton| {
                set.openings.push(*automaton);
                set.openings.len() as u32
            });
            set.entries.push(Entry { probe, offset: sieve.offset as u32, slack: sieve.slack as u32, tests, opening });
            (set.nearest, set.farthest) = (set.nearest.min(sieve.offset), set.farthest.max(sieve.offset + sieve.slack));
        }
        sets
    }

    /// `text` begins at the first start that `candidates` wants.
    #[inline(always)]
    pub fn scan(&self, text: &[u8], mismatches: u8, simd: Simd, candidates: &mut Candidates) -> Result<(), Full> {
        let mut planes = vec![[0; WORDS + 1]; self.classes.len()];
        let mut letters = [[0; WORDS + 1]; CODES];
        let used = self.classes.iter().fold(0, |used, &class| used | spelling(class).0);
        let end = text.len().min(candidates.starts() + self.farthest);
        for tile in (self.nearest..end).step_by(TILE) {
            let bits = code_bits(&text[tile..], simd);
            for letter in members(used) {
                let flips: [u64; CODE_BITS] = std::array::from_fn(|bit| (letter as u64 >> bit & 1).wrapping_sub(1));
                for (at, word) in letters[letter].iter_mut().enumerate() {
                    *word = (0..CODE_BITS).fold(!0, |word, bit| word & (bits[bit][at] ^ flips[bit]));
                }
            }
            for (plane, &class) in planes.iter_mut().zip(&self.classes) {
                let (listed, flip) = spelling(class);
                let mut union = [0; WORDS + 1];
                for letter in members(listed) {
                    (0..=WORDS).for_each(|at| union[at] |= letters[letter][at]);
                }
                (0..=WORDS).for_each(|at| plane[at] = union[at] ^ flip);
            }
            for entry in &self.entries {
                let passed = self.sift(entry, &planes, mismatches);
                if passed.iter().fold(0, |any, word| any | word) != 0 {
                    report(entry, tile, &passed, candidates)?;
                }
            }
        }
        Ok(())
    }

    #[inline(always)]
    fn sift(&self, entry: &Entry, planes: &[Plane], mismatches: u8) -> Places {
        let [first, middle, end] = entry.tests.map(|at| at as usize);
        let mut alive = [!0; WORDS];
        for test in &self.tests[first..middle] {
            let plane = &planes[test.class as usize];
            (0..WORDS).for_each(|at| alive[at] &= shifted(plane, at, test.shift));
        }
        match (&self.tests[middle..end], mismatches) {
            ([], _) => {}
            (lenient, ..4) => count_down::<2>(lenient, planes, mismatches, &mut alive),
            (lenient, ..8) => count_down::<3>(lenient, planes, mismatches, &mut alive),
            (lenient, _) => count_down::<6>(lenient, planes, mismatches, &mut alive),
        }
        alive
    }
}

/// The letters to OR for a class, and what to XOR the result with: a wide class is quicker to spell by what it lacks.
#[inline(always)]
fn spelling(class: Class) -> (Class, u64) {
    if class.count_ones() as usize > CODES / 2 { (ANY & !class, !0) } else { (class, 0) }
}

#[inline(always)]
fn shifted(plane: &Plane, at: usize, shift: u32) -> u64 {
    plane[at] >> (shift % 64) | plane[at + 1] << 1 << (63 - shift % 64)
}

/// Each place has a counter of `BITS` bits for the mismatches that it may still have. A borrow out of it ends the place.
#[inline(always)]
fn count_down<const BITS: usize>(tests: &[PlaneTest], planes: &[Plane], mismatches: u8, alive: &mut Places) {
    let mut left: [Places; BITS] = std::array::from_fn(|bit| [u64::from(mismatches >> bit & 1).wrapping_neg(); WORDS]);
    for test in tests {
        let plane = &planes[test.class as usize];
        for at in 0..WORDS {
            let mut borrow = !shifted(plane, at, test.shift);
            for digit in &mut left {
                digit[at] ^= borrow;
                borrow &= digit[at];
            }
            alive[at] &= !borrow;
        }
    }
}

#[inline(always)]
fn report(entry: &Entry, tile: usize, passed: &Places, candidates: &mut Candidates) -> Result<(), Full> {
    let words = passed.iter().rev().fold(0, |words, &word| words << 1 | u32::from(word != 0));
    for at in members(words) {
        let mut word = passed[at];
        while word != 0 {
            let place = tile + at * 64 + word.trailing_zeros() as usize;
            word &= word - 1;
            if let Some(latest) = place.checked_sub(entry.offset as usize) {
                for start in latest.saturating_sub(entry.slack as usize)..candidates.starts().min(latest + 1) {
                    candidates.push(start, entry.probe)?;
                }
            }
        }
    }
    Ok(())
}

/// A plane for each bit of the codes that begin `text`.
#[inline(always)]
fn code_bits(text: &[u8], simd: Simd) -> [Plane; CODE_BITS] {
    let mut padded;
    let tile = match text.first_chunk::<{ TILE + SIEVE_SPAN }>() {
        Some(tile) => tile,
        None => {
            padded = [0; TILE + SIEVE_SPAN];
            padded[..text.len()].copy_from_slice(text);
            &padded
        }
    };
    let mut planes = [[0; WORDS + 1]; CODE_BITS];
    for (at, codes) in tile.as_chunks::<64>().0.iter().enumerate() {
        let words = match simd.set() {
            // SAFETY: `simd` names only what this CPU has.
            #[cfg(target_arch = "x86_64")]
            InstructionSet::Avx2 | InstructionSet::Avx512 => unsafe { gather_bits_avx2(codes) },
            _ => gather_bits(codes),
        };
        (0..CODE_BITS).for_each(|bit| planes[bit][at] = words[bit]);
    }
    planes
}

#[inline(always)]
fn gather_bits(codes: &[u8; 64]) -> [u64; CODE_BITS] {
    // The product moves the lowest bit of each byte into the top byte.
    let gather = |eight: u64| (eight & 0x0101_0101_0101_0101).wrapping_mul(0x0102_0408_1020_4080) >> 56;
    let eights = codes.as_chunks::<8>().0.iter().rev();
    std::array::from_fn(|bit| {
        eights.clone().fold(0, |word, eight| word << 8 | gather(u64::from_le_bytes(*eight) >> bit))
    })
}

#[cfg(target_arch = "x86_64")]
#[target_feature(enable = "avx2")]
#[inline]
fn gather_bits_avx2(codes: &[u8; 64]) -> [u64; CODE_BITS] {
    use std::arch::x86_64::*;
    let mut words = [0; CODE_BITS];
    for (half, codes) in bytemuck::cast::<_, [__m256i; 2]>(*codes).into_iter().enumerate() {
        let mut top = _mm256_slli_epi16::<3>(codes);
        for word in words.iter_mut().rev() {
            *word |= u64::from(_mm256_movemask_epi8(top) as u32) << (32 * half);
            top = _mm256_add_epi8(top, top);
        }
    }
    words
}
