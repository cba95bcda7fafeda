//! Seeds: literal strings of which every match of a probe holds at least one.
//!
//! A literal probe has one. A class multiplies them by its symbols. For `k` mismatches, disjoint windows that allow
//! `e` errors each, with all `e + 1` adding up to more than `k`, cannot all fail; each window gives every string within
//! its errors.

use super::symbols::Symbols;
use crate::locate::position::Position;
use bytemuck::{Pod, Zeroable};

/// Seeds lie within this many positions of a probe's start.
pub const SEEDED_SPAN: usize = 256;
const MOST_ERRORS: usize = 2;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Seed {
    pub key: u64,
    pub probe: u32,
    /// From the probe's start.
    pub offset: u32,
}

/// All that the choice of windows depends on. For each position: its number of symbols, plus [`Shape::LENIENT`].
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct Shape(Vec<u8>);

#[derive(Clone, Copy)]
pub struct Window {
    pub offset: usize,
    errors: usize,
}

impl Shape {
    /// A mismatch may fall here.
    const LENIENT: u8 = 0x80;

    pub fn set(&mut self, head: &[Position], mismatches: u8, symbols: &Symbols) {
        let describe = |position: &Position| {
            let lenient = mismatches > 0 && !position.is_strict();
            symbols.set(position.class()).count_ones() as u8 | if lenient { Self::LENIENT } else { 0 }
        };
        let (first, rest) = head[..head.len().min(SEEDED_SPAN)].split_at(head.len().min(symbols.longest_window()));
        self.0.clear();
        self.0.extend(first.iter().map(describe));
        // No later window could beat a literal one.
        if self.0.iter().any(|&size| size != 1) {
            self.0.extend(rest.iter().map(describe));
        }
    }

    /// The windows of `len` positions that need the fewest seeds, and that number.
    pub fn windows(&self, len: usize, mismatches: u8, symbols: &Symbols) -> Option<(Vec<Window>, f32)> {
        let last = self.0.len().checked_sub(len)?;
        let needs = usize::from(mismatches) + 2;
        // `best[offset * needs + need]`: the fewest seeds from there on that cover `need`, and the first choice.
        let mut best = vec![(f32::INFINITY, None); (self.0.len() + 1) * needs];
        best.iter_mut().step_by(needs).for_each(|covered| covered.0 = 0.0);
        for offset in (0..=last).rev() {
            let (seeds, lenient) = self.count_seeds(offset, len, symbols);
            for need in 1..needs {
                let mut choice = (best[(offset + 1) * needs + need].0, None);
                for (errors, seeds) in seeds.iter().enumerate().take(need) {
                    let left = if errors >= lenient { 0 } else { need - errors - 1 };
                    let total = seeds + best[(offset + len) * needs + left].0;
                    if total < choice.0 || (total == choice.0 && choice.1.is_none()) {
                        choice = (total, Some((errors, left)));
                    }
                }
                best[offset * needs + need] = choice;
            }
        }
        let (mut windows, mut offset, mut need) = (Vec::new(), 0, needs - 1);
        let seeds = Some(best[need].0).filter(|seeds| seeds.is_finite())?;
        while need > 0 {
            if let Some((errors, left)) = best[offset * needs + need].1 {
                windows.push(Window { offset, errors });
                (offset, need) = (offset + len, left);
            } else {
                offset += 1;
            }
        }
        Some((windows, seeds))
    }

    /// The strings within 0, 1 and 2 errors of a window, and the positions in it where an error can change a symbol.
    fn count_seeds(&self, offset: usize, len: usize, symbols: &Symbols) -> ([f32; MOST_ERRORS + 1], usize) {
        let (mut within, mut lenient) = ([1.0; MOST_ERRORS + 1], 0);
        for &position in &self.0[offset..offset + len] {
            let allowed = usize::from(position & !Self::LENIENT);
            let wrong = if position & Self::LENIENT == 0 { 0 } else { symbols.count() - allowed };
            lenient += usize::from(wrong > 0);
            for errors in (0..=MOST_ERRORS).rev() {
                let one_fewer = if errors > 0 && wrong > 0 { within[errors - 1] * wrong as f32 } else { 0.0 };
                within[errors] = within[errors] * allowed as f32 + one_fewer;
            }
        }
        (within, lenient)
    }
}

impl Window {
    pub fn for_each_seed(self, head: &[Position], len: usize, symbols: &Symbols, each: &mut impl FnMut(u64)) {
        extend(0, &head[self.offset..][..len], self.errors, symbols, each);
    }
}

/// Completes `key`, which holds the symbols after `positions`.
fn extend(mut key: u64, positions: &[Position], errors: usize, symbols: &Symbols, each: &mut impl FnMut(u64)) {
    for (at, position) in positions.iter().enumerate().rev() {
        let allowed = symbols.set(position.class());
        let (usual, may_err) = (allowed.trailing_zeros(), errors > 0 && !position.is_strict());
        key <<= symbols.bits;
        if may_err || !allowed.is_power_of_two() {
            for other in (0..symbols.count() as u32).filter(|&symbol| symbol != usual) {
                let is_error = allowed >> other & 1 == 0;
                if may_err || !is_error {
                    extend(key | u64::from(other), &positions[..at], errors - usize::from(is_error), symbols, each);
                }
            }
        }
        key |= u64::from(usual);
    }
    each(key);
}
