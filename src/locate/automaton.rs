//! Matches a short probe of variable length from one start, with all its positions in parallel.
//!
//! This is Shift-And with optional positions (Navarro and Raffinot, J Comput Biol 10:903, 2003), with one word of
//! states for each number of mismatches. Bit `i` says that position `i` is next.

use super::position::Position;
use super::rules::MOST_MISMATCHES;
use crate::bio::alphabet::CODES;
use bytemuck::{Pod, Zeroable};

/// Of a probe's first 63 positions. A GPU runs it too, to drop false candidates, so it has a twin in the kernel.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Automaton {
    allowing: [u64; CODES],
    optional: u64,
    /// The state after the last position.
    goal: u64,
}

impl Automaton {
    /// No position may be strict.
    pub fn new(positions: &[Position]) -> Self {
        let positions = &positions[..positions.len().min(63)];
        let bits = |test: &dyn Fn(Position) -> bool| {
            positions.iter().rev().fold(0, |bits, &position| bits << 1 | u64::from(test(position)))
        };
        Self {
            allowing: std::array::from_fn(|code| bits(&|position| position.allows(code as u8))),
            optional: bits(&Position::is_optional),
            goal: 1 << positions.len(),
        }
    }

    /// Reports the length of each match that begins `text`, shortest first, with its fewest mismatches.
    pub fn ends(&self, text: &[u8], mismatches: u8, rows: &mut Rows, mut report: impl FnMut(usize, u8)) {
        let rows = &mut rows[..=usize::from(mismatches)];
        rows.fill(0);
        rows[0] = self.skip_optional(1);
        for (read, &code) in text.iter().enumerate() {
            let (mut alive, mut one_fewer) = (0, 0);
            for row in rows.iter_mut() {
                let passed = *row & self.allowing[usize::from(code)] | one_fewer;
                (one_fewer, *row) = (*row & (self.goal - 1), self.skip_optional(passed << 1));
                alive |= *row;
            }
            if alive & self.goal != 0 {
                report(read + 1, rows.iter().take_while(|&row| row & self.goal == 0).count() as u8);
            } else if alive == 0 {
                return;
            }
        }
    }

    /// Adding a run of optional positions to a state inside it carries to every later position of the run, and one more.
    #[inline]
    fn skip_optional(&self, states: u64) -> u64 {
        states | ((states & self.optional) + self.optional) ^ self.optional
    }
}

/// Scratch space for [`Automaton::ends`].
pub type Rows = [u64; MOST_MISMATCHES as usize + 1];
