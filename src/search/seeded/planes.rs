//! DNA as planes of bits, in which 64 bases are compared at once.

use bytemuck::{Pod, Zeroable};
use rayon::prelude::*;

/// Bases of a word hit's window that lie before its word. The word and what follows it fill the other 40.
pub const BEFORE: usize = 24;
pub const WINDOW: usize = 64;
/// For each code, a bit: its high bit as a base, its low bit, and whether it is one of the four.
const HIGH: u32 = 1 << 7 | 1 << 20 | 1 << 21;
const LOW: u32 = 1 << 3 | 1 << 20 | 1 << 21;
const KNOWN: u32 = HIGH | LOW | 1 << 1;

/// 32 bases, the first in the lowest bit.
#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
pub struct Bases {
    pub high: u32,
    pub low: u32,
    pub known: u32,
}

/// One empty group comes before the text, and two after it, so that every position has a window.
pub struct Planes(pub Vec<Bases>);

/// From 0 to 3, or `None` for an ambiguous letter.
pub fn base(code: u8) -> Option<u32> {
    (KNOWN >> code & 1 == 1).then_some((HIGH >> code & 1) << 1 | LOW >> code & 1)
}

impl Planes {
    pub fn groups_for(len: usize) -> usize {
        len.div_ceil(32) + 3
    }

    /// Runs on the current thread pool.
    pub fn of(text: &[u8]) -> Self {
        const TABLE: [u64; 32] = {
            let (mut table, mut code) = ([0; 32], 0);
            while code < 32 {
                table[code] = (HIGH >> code & 1 | (LOW >> code & 1) << 16) as u64 | ((KNOWN >> code & 1) as u64) << 32;
                code += 1;
            }
            table
        };
        let half = |codes: &[u8]| codes.iter().rev().fold(0, |bits, &code| bits << 1 | TABLE[usize::from(code & 31)]);
        let mut groups = vec![Bases::default(); Self::groups_for(text.len())];
        groups[1..].par_iter_mut().zip(text.par_chunks(32)).with_min_len(1024).for_each(|(group, codes)| {
            let (first, second) = codes.split_at(codes.len().min(16));
            let (first, second) = (half(first), half(second));
            let plane = |shift: u32| u32::from((first >> shift) as u16) | u32::from((second >> shift) as u16) << 16;
            *group = Bases { high: plane(0), low: plane(16), known: plane(32) };
        });
        Self(groups)
    }

    /// The three planes of the 64 bases from [`BEFORE`] before a position on.
    #[inline(always)]
    pub fn window(&self, at: usize) -> [u64; 3] {
        let (group, shift) = ((at + 32 - BEFORE) / 32, (at + 32 - BEFORE) % 32);
        let [a, b, c]: &[Bases; 3] = self.0[group..group + 3].try_into().expect("three groups");
        let join =
            |a: u32, b: u32, c: u32| (u64::from(a) | u64::from(b) << 32) >> shift | u64::from(c) << 32 << (32 - shift);
        [join(a.high, b.high, c.high), join(a.low, b.low, c.low), join(a.known, b.known, c.known)]
    }

    /// Calls `take` with each position of the range whose word has only known bases, and with that word.
    #[inline(always)]
    pub fn for_each_word(&self, range: std::ops::Range<usize>, shape: &Shape, mut take: impl FnMut(usize, u32)) {
        for group in range.start / 32..range.end.div_ceil(32) {
            let (a, b) = (self.0[group + 1], self.0[group + 2]);
            let [high, low, known] =
                [(a.high, b.high), (a.low, b.low), (a.known, b.known)].map(|(a, b)| u64::from(a) | u64::from(b) << 32);
            for at in range.start.max(32 * group)..range.end.min(32 * group + 32) {
                if (known >> (at % 32)) as u32 & shape.bits == shape.bits {
                    take(at, shape.word((high >> (at % 32)) as u32, (low >> (at % 32)) as u32));
                }
            }
        }
    }
}

/// The positions that make a word.
pub struct Shape {
    pub bits: u32,
    pub weight: u32,
    /// Each run of positions: how far it moves down to close the gaps, and where it then lies in both halves of 64 bits.
    pub runs: Vec<(u32, u64)>,
}

impl Shape {
    pub fn new(bits: u32) -> Self {
        let (mut runs, mut rest, mut weight) = (Vec::new(), bits, 0);
        while rest != 0 {
            let (start, len) = (rest.trailing_zeros(), (rest >> rest.trailing_zeros()).trailing_ones());
            runs.push((start - weight, ((1 << len) - 1) << weight));
            (rest, weight) = (rest & !(((1 << len) - 1) << start), weight + len);
        }
        Self {
            bits,
            weight,
            runs: runs.into_iter().map(|(shift, mask): (u32, u64)| (shift, mask | mask << 32)).collect(),
        }
    }

    #[inline(always)]
    pub fn word(&self, high: u32, low: u32) -> u32 {
        let both = u64::from(high) << 32 | u64::from(low);
        let closed = match self.runs[..] {
            [(0, mask)] => both & mask,
            _ => self.runs.iter().fold(0, |closed, &(shift, mask)| closed | both >> shift & mask),
        };
        ((closed >> 32) as u32) << self.weight | closed as u32
    }
}
