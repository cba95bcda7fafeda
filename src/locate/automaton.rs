//! Matches a probe of variable length from one start, with all its positions in parallel.
//!
//! This is Shift-And with optional positions (Navarro and Raffinot, J Comput Biol 10:903, 2003), over any number of
//! words and with one row of states for each number of mismatches. Bit `i` says that position `i` is next.

use super::probes::Position;
use crate::bio::alphabet::CODES;
use bytemuck::{Pod, Zeroable};

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Word {
    allowing: [u64; CODES],
    optional: u64,
}

/// The first word of an automaton, which a GPU runs to drop false candidates. It has a twin in the kernel.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Opening {
    word: Word,
    /// The state after the last position, or the word's last state.
    goal: u64,
}

pub struct Automaton {
    /// The number of positions before the first optional one.
    pub head: usize,
    len: usize,
    words: Box<[Word]>,
}

impl Automaton {
    /// No position may be strict.
    pub fn new(positions: &[Position]) -> Self {
        let word = |first: usize| {
            let bits = |test: &dyn Fn(Position) -> bool| {
                positions[first..]
                    .iter()
                    .take(64)
                    .rev()
                    .fold(0, |bits, &position| bits << 1 | u64::from(test(position)))
            };
            Word {
                allowing: std::array::from_fn(|code| bits(&|position| position.allows(code as u8))),
                optional: bits(&Position::is_optional),
            }
        };
        let head = positions.iter().take_while(|position| !position.is_optional()).count();
        Self { head, len: positions.len(), words: (0..=positions.len()).step_by(64).map(word).collect() }
    }

    pub fn opening(&self) -> Opening {
        Opening { word: self.words[0], goal: 1 << self.len.min(63) }
    }

    /// Reports the length of each match that begins `text`, shortest first, with its fewest mismatches.
    pub fn ends(&self, text: &[u8], mismatches: u8, states: &mut Vec<u64>, mut report: impl FnMut(usize, u8)) {
        let width = self.words.len();
        states.clear();
        states.resize(width * (usize::from(mismatches) + 1), 0);
        states[0] = 1;
        self.skip_optional(&mut states[..width]);
        for (read, &code) in text.iter().take(self.len).enumerate() {
            let (mut alive, mut fewest) = (0, None);
            for level in (0..=mismatches).rev() {
                let (fewer, row) = states[..(usize::from(level) + 1) * width].split_at_mut(usize::from(level) * width);
                let one_fewer = &fewer[fewer.len().saturating_sub(width)..];
                let mut carry = 0;
                for (at, (word, state)) in self.words.iter().zip(row.iter_mut()).enumerate() {
                    let mismatched = one_fewer.get(at).copied().unwrap_or(0);
                    let passed = *state & word.allowing[usize::from(code)] | mismatched;
                    (*state, carry) = (passed << 1 | carry, passed >> 63);
                    alive |= passed;
                }
                self.skip_optional(row);
                if row[width - 1] >> (self.len % 64) & 1 != 0 {
                    fewest = Some(level);
                }
            }
            if let Some(fewest) = fewest {
                report(read + 1, fewest);
            } else if alive == 0 {
                return;
            }
        }
    }

    /// Adding a run of optional positions to a state inside it carries to every later position of the run, and one more.
    #[inline]
    fn skip_optional(&self, row: &mut [u64]) {
        let mut carry = 0;
        for (word, state) in self.words.iter().zip(row) {
            let sum = u128::from(*state & word.optional) + u128::from(word.optional) + carry;
            *state |= sum as u64 ^ word.optional;
            carry = sum >> 64;
        }
    }
}

/// Where `matched` departs from the probe, from 0, when it matches with `mismatches` and no fewer.
///
/// If optional positions leave a choice, the mismatches lie as late as they can.
pub fn mismatched_places(positions: &[Position], matched: &[u8], mismatches: u8) -> Vec<usize> {
    if mismatches == 0 {
        return Vec::new();
    }
    // For each number of positions left out so far, the best list of places.
    let skips = positions.len() - matched.len();
    let mut best: Vec<Option<Vec<usize>>> = vec![None; skips + 1];
    best[0] = Some(Vec::new());
    for (index, position) in positions.iter().enumerate() {
        for skipped in (0..=skips.min(index + 1)).rev() {
            let reading = best[skipped].take().and_then(|mut places| {
                if !position.allows(*matched.get(index - skipped)?) {
                    places.push(index - skipped);
                }
                (places.len() <= usize::from(mismatches)).then_some(places)
            });
            let skipping = (skipped > 0 && position.is_optional()).then(|| best[skipped - 1].clone()).flatten();
            best[skipped] =
                [reading, skipping].into_iter().flatten().min_by(|a, b| a.len().cmp(&b.len()).then(b.cmp(a)));
        }
    }
    best.pop().flatten().unwrap_or_default()
}
