//! A probe as Myers' algorithm reads it.

use crate::locate::candidate::{Candidates, Full};
use crate::locate::position::Position;
use crate::locate::probes::{Probe, Probes};
use bytemuck::{Pod, Zeroable};

/// For each code, the positions of one word that allow it.
pub type Masks = [u32; 32];
const STRICT_TESTS: usize = 4;

/// The positions of a probe that lie nearest to its anchor, all taken as lenient. It has a twin in the kernel.
///
/// Their distance from the text is never above the whole probe's, so no match is lost. They fill the highest bits of
/// their words, and the one at the anchor is the last.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Needle {
    pub probe: u32,
    /// 1 if it reads the text forwards, and -1 on the minus strand.
    pub direction: i32,
    /// Its words among the masks.
    pub first_word: u32,
    pub words: u32,
    pub len: u32,
    /// From the last letter that it read to the candidate's place.
    pub shift: i32,
    /// What the last letters must be, the very last first. All bits are set for a lenient position.
    strict: [u32; STRICT_TESTS],
}

impl Needle {
    pub fn new(index: u32, probes: &Probes, first_word: u32) -> Self {
        let (probe, edits) = (&probes.list[index as usize], usize::from(probes.mismatches));
        let whole = probes.positions(probe).len();
        // Random DNA is about half a probe's length away from it.
        let len = whole.min((3 * edits + 12).next_multiple_of(32));
        let strict = std::array::from_fn(|at| {
            from_anchor(probes, probe, at).filter(|position| position.is_strict()).map_or(!0, Position::class)
        });
        let (direction, shift) = if probe.minus { (-1, 0) } else { (1, 1 + edits as i32 - whole as i32) };
        Self { probe: index, direction, first_word, words: len.div_ceil(32) as u32, len: len as u32, shift, strict }
    }

    /// The bits below its first position allow anything.
    pub fn masks(&self, probes: &Probes) -> impl Iterator<Item = Masks> {
        let probe = &probes.list[self.probe as usize];
        (0..self.words as usize).rev().map(move |word| {
            let class = |bit: usize| {
                let at = Some(32 * word + 31 - bit).filter(|&at| at < self.len as usize);
                at.and_then(|at| from_anchor(probes, probe, at)).map_or(!0, Position::class)
            };
            let classes: [u32; 32] = std::array::from_fn(class);
            std::array::from_fn(|code| classes.iter().rev().fold(0, |bits, class| bits << 1 | class >> code & 1))
        })
    }

    /// Takes the place in `text` of a letter after which the distance is small enough.
    #[inline]
    pub fn report(&self, text: &[u8], last: isize, candidates: &mut Candidates) -> Result<(), Full> {
        let passes =
            |(back, class): (isize, &u32)| class >> code_at(text, last - back * self.direction as isize) & 1 != 0;
        match (0..).zip(&self.strict).all(passes) {
            true => candidates.push_at(last + self.shift as isize, self.probe),
            false => Ok(()),
        }
    }
}

fn from_anchor(probes: &Probes, probe: &Probe, at: usize) -> Option<Position> {
    let positions = probes.positions(probe);
    positions.get(if probe.minus { at } else { positions.len().checked_sub(at + 1)? }).copied()
}

/// Padding outside the text.
#[inline(always)]
pub fn code_at(text: &[u8], place: isize) -> u8 {
    text.get(place as usize).map_or(0, |code| code % 32)
}
