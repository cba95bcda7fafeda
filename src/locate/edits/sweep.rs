//! Myers' algorithm over all of a text, with another stretch of it in each lane of a vector.

use super::myers::Differences;
use super::needle::{Masks, Needle, code_at};
use crate::device::vector::{Algorithm, Vector, Vectors};
use crate::locate::candidate::{Candidates, Full};
use std::ops::Range;

/// Letters between two looks at the lanes' hits, which are a bit each.
const CHUNK: usize = 32;
/// Of one lane, besides those that it reads first to catch up.
const MOST_LETTERS: usize = 1024;

/// Needles of one direction, whose candidates lie at about the same distance from their anchors.
pub struct Sweep<'a> {
    pub needles: &'a [Needle],
    pub masks: &'a [Masks],
    pub edits: u8,
    pub text: &'a [u8],
    pub candidates: &'a mut Candidates,
}

impl Algorithm for Sweep<'_> {
    type Output = Result<(), Full>;

    #[inline(always)]
    fn run<Set: Vectors>(self) -> Self::Output {
        self.sweep::<Set::I32>()
    }
}

/// A block of text, with four letters of each lane in a vector.
struct Block<V> {
    rows: Vec<V>,
    /// The place of the first lane's first letter, and the distance to the next lane's.
    first: isize,
    pitch: isize,
    /// Chunks that only catch up.
    lead: usize,
}

impl Sweep<'_> {
    #[inline(always)]
    fn sweep<V: Vector<Cell = i32>>(mut self) -> Result<(), Full> {
        let (needles, Range { start, end }) = (self.needles, self.candidates.range());
        let back = |needle: &Needle| -needle.shift as usize;
        let (nearest, farthest) = (needles.iter().map(back).min(), needles.iter().map(back).max());
        let (start, end) = (start + nearest.unwrap_or(0), self.text.len().min(end + farthest.unwrap_or(0)));
        let longest = needles.iter().map(|needle| needle.len as usize).max().unwrap_or(0);
        let lead = (longest + usize::from(self.edits)).div_ceil(CHUNK);
        let (mut block, mut states) = (Block::<V> { rows: Vec::new(), first: 0, pitch: 0, lead }, Vec::new());
        for first in (start..end).step_by(V::LANES * MOST_LETTERS) {
            let pitch = (end - first).div_ceil(V::LANES).next_multiple_of(CHUNK).min(MOST_LETTERS);
            block.fill(self.text, first, pitch, needles[0].direction < 0);
            for needle in needles {
                let first_word = Differences::<V>::down(needle.len + 32 - 32 * needle.words);
                if needle.words == 1 {
                    // As an array, the state stays in registers.
                    self.read(needle, &block, &mut [first_word])?;
                } else {
                    states.clear();
                    states.push(first_word);
                    states.resize(needle.words as usize, Differences::down(32));
                    self.read(needle, &block, &mut states)?;
                }
            }
        }
        Ok(())
    }

    #[inline(always)]
    fn read<V: Vector<Cell = i32>>(
        &mut self,
        needle: &Needle,
        block: &Block<V>,
        states: &mut [Differences<V>],
    ) -> Result<(), Full> {
        let masks = &self.masks[needle.first_word as usize..][..states.len()];
        // Negative where the distance is small enough.
        let mut excess = V::splat(needle.len as i32 - i32::from(self.edits) - 1);
        let (zero, sign) = (V::splat(0), V::splat(i32::MIN));
        for (chunk, rows) in block.rows.chunks_exact(CHUNK / 4).enumerate() {
            let mut hits = zero;
            for &row in rows {
                let mut codes = row;
                for _ in 0..4 {
                    let mut change = Differences { rising: zero, falling: zero };
                    for word in 0..states.len() {
                        change = states[word].advance(codes.look_up_word(&masks[word]), change);
                    }
                    excess = excess.add(change.rising).sub(change.falling);
                    hits = hits.shift_right(1).or(excess.and(sign));
                    codes = codes.shift_right(8);
                }
            }
            if chunk >= block.lead && (hits.any_above(zero) || zero.any_above(hits)) {
                let first = block.first + (chunk * CHUNK) as isize * needle.direction as isize;
                let copy = hits;
                self.report(needle, copy.cells(), first, block.pitch)?;
            }
        }
        Ok(())
    }

    #[inline(never)]
    fn report(&mut self, needle: &Needle, hits: &[i32], first: isize, pitch: isize) -> Result<(), Full> {
        for (lane, &hits) in (0..).zip(hits) {
            for step in crate::locate::letters::members(hits as u32) {
                let last = first + lane * pitch + step as isize * needle.direction as isize;
                needle.report(self.text, last, self.candidates)?;
            }
        }
        Ok(())
    }
}

impl<V: Vector<Cell = i32>> Block<V> {
    /// Each lane gets `pitch` letters of those from `start` on, in the order that they are read.
    #[inline(always)]
    fn fill(&mut self, text: &[u8], start: usize, pitch: usize, is_backwards: bool) {
        let (lead, start) = ((self.lead * CHUNK) as isize, start as isize);
        self.pitch = pitch as isize;
        self.first = if is_backwards { start + self.pitch + lead - 1 } else { start - lead };
        self.rows.resize((pitch + lead as usize) / 4, V::splat(0));
        let cells: &mut [u32] = bytemuck::cast_slice_mut(&mut self.rows);
        for lane in 0..V::LANES {
            let first = self.first + lane as isize * self.pitch;
            for (row, cell) in (0..).zip(cells[lane..].iter_mut().step_by(V::LANES)) {
                let place = if is_backwards { first - 4 * row - 3 } else { first + 4 * row };
                let four = match text.get(place as usize..).and_then(<[u8]>::first_chunk) {
                    Some(four) => *four,
                    None => [0, 1, 2, 3].map(|at| code_at(text, place + at)),
                };
                *cell = if is_backwards { u32::from_be_bytes(four) } else { u32::from_le_bytes(four) };
            }
        }
    }
}
