//! The edit distance at one anchor, whether it is a local minimum, and its alignment.
//!
//! Probe and text are both read from the anchor. For each number of edits, a row holds how far along each diagonal the
//! probe can get (Ukkonen, Information and Control 64:100, 1985), so the time is the probe's length plus edits squared.

use crate::locate::position::Position;

/// A plateau is followed back for this many letters. One that is longer counts as a minimum if it ends by rising.
pub const LONGEST_PLATEAU: usize = 1000;
const UNREACHED: isize = isize::MIN / 2;

/// A circular record of `len` letters that is written out several times, and begins at `origin` once.
#[derive(Clone, Copy)]
pub struct Ring {
    pub origin: usize,
    pub len: usize,
}

/// A column of an alignment, as CIGAR spells it with the pattern as the query.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[repr(u8)]
pub enum Column {
    Match = b'=',
    Mismatch = b'X',
    /// A letter of the pattern that the text lacks.
    Insertion = b'I',
    /// A letter of the text that the pattern lacks.
    Deletion = b'D',
}

/// One probe in one text.
pub struct Distances<'a> {
    positions: &'a [Position],
    minus: bool,
    text: &'a [u8],
    /// The strict positions at the anchor, and the lenient ones after them. Any others are strict again.
    strict: usize,
    lenient: usize,
    /// The row of `e` edits has the diagonals `-e..=e`, and begins at `e * e`.
    rows: &'a mut Vec<isize>,
}

impl<'a> Distances<'a> {
    pub fn new(positions: &'a [Position], minus: bool, text: &'a [u8], rows: &'a mut Vec<isize>) -> Self {
        let first = positions.iter().take_while(|position| position.is_strict()).count();
        let last = positions[first..].iter().rev().take_while(|position| position.is_strict()).count();
        let lenient = positions.len() - first - last;
        let strict = if minus || lenient == 0 { first } else { last };
        Self { positions, minus, text, strict, lenient, rows }
    }

    /// The length and the edits of the match at this anchor, if its distance is at most `most` and a local minimum.
    ///
    /// A plateau is given at its last anchor. One that goes all round a ring is given at the ring's origin.
    pub fn minimum(&mut self, anchor: usize, most: u8, plateau: usize, ring: Option<Ring>) -> Option<(usize, u8)> {
        let (len, edits) = self.at(anchor, most)?;
        let onward = if self.minus { -1 } else { 1 };
        let mut near = |steps: isize| Some(self.at(anchor.checked_add_signed(steps * onward)?, edits)?.1);
        let is_at_origin = ring.is_some_and(|ring| anchor.abs_diff(ring.origin) % ring.len == 0);
        let goes_on = match near(1) {
            None => false,
            Some(next) if next == edits && is_at_origin => true,
            Some(_) => return None,
        };
        let followed = ring.map_or(plateau, |ring| ring.len.min(plateau)) as isize;
        match (1..=followed).map(|back| near(-back)).find(|&earlier| earlier != Some(edits)) {
            None => Some((len, edits)),
            Some(None) if !goes_on => Some((len, edits)),
            Some(_) => None,
        }
    }

    /// The fewest edits, up to `most`, and the length of text that has them: the nearest to the probe's, then the longer.
    fn at(&mut self, anchor: usize, most: u8) -> Option<(usize, u8)> {
        if anchor > self.text.len() || !(0..self.strict).all(|at| self.allows(anchor, at, at)) {
            return None;
        }
        self.rows.clear();
        for edits in 0..=if self.lenient == 0 { 0 } else { isize::from(most) } {
            self.add_row(anchor, edits);
            let far = self.strict + self.lenient..self.positions.len();
            let is_whole = |&diagonal: &isize| {
                self.reached(edits, diagonal) == self.lenient as isize
                    && far.clone().all(|at| self.allows(anchor, at, at.wrapping_add_signed(diagonal)))
            };
            if let Some(diagonal) = (0..=edits).flat_map(|shift| [shift, -shift]).find(is_whole) {
                return Some((self.positions.len().wrapping_add_signed(diagonal), edits as u8));
            }
        }
        None
    }

    /// Both are counted from the anchor.
    #[inline]
    fn allows(&self, anchor: usize, position: usize, letter: usize) -> bool {
        let (position, letter) = match self.minus {
            true => (position, anchor + letter),
            false => (self.positions.len() - 1 - position, anchor.wrapping_sub(letter + 1)),
        };
        self.text.get(letter).is_some_and(|&code| self.positions[position].allows(code))
    }

    /// How many lenient positions so many edits can align, with `diagonal` more letters than that.
    #[inline]
    fn reached(&self, edits: isize, diagonal: isize) -> isize {
        if diagonal.abs() > edits { UNREACHED } else { self.rows[(edits * edits + edits + diagonal) as usize] }
    }

    fn add_row(&mut self, anchor: usize, edits: isize) {
        let letters = (if self.minus { self.text.len() - anchor } else { anchor } - self.strict) as isize;
        for diagonal in -edits..=edits {
            let before = |step| self.reached(edits - 1, diagonal + step);
            let last = (letters - diagonal).min(self.lenient as isize);
            let mut row = if edits == 0 { 0 } else { before(-1).max(before(0).max(before(1)) + 1).min(last) };
            if row < 0.max(-diagonal) {
                self.rows.push(UNREACHED);
                continue;
            }
            while row < last && self.allows(anchor, self.strict + row as usize, self.strict + (row + diagonal) as usize)
            {
                row += 1;
            }
            self.rows.push(row);
        }
    }

    /// Aligns the probe with all of the text, which it matches with so many edits. The columns run along the pattern.
    ///
    /// Each is a pair of letters if an optimal alignment allows that, else an insertion if one allows that.
    pub fn columns(mut self, edits: u8) -> Vec<Column> {
        let (anchor, strict) = (if self.minus { 0 } else { self.text.len() }, self.strict);
        let far = self.positions.len() - strict - self.lenient;
        // Only a damaged part has such a match.
        let Some(letters) = self.text.len().checked_sub(strict + far) else { return Vec::new() };
        let (mut row, mut letter, mut edits) = (self.lenient as isize, letters as isize, isize::from(edits));
        self.rows.clear();
        (0..=edits).for_each(|edits| self.add_row(anchor, edits));
        let is_within =
            |row: isize, letter: isize, edits| row >= 0 && letter >= 0 && self.reached(edits, letter - row) >= row;
        let mut columns = vec![Column::Match; far];
        while row > 0 || letter > 0 {
            let is_equal =
                row > 0 && letter > 0 && self.allows(anchor, strict + row as usize - 1, strict + letter as usize - 1);
            let column = match () {
                () if is_equal && is_within(row - 1, letter - 1, edits) => Column::Match,
                () if is_within(row - 1, letter - 1, edits - 1) => Column::Mismatch,
                () if letter == 0 || is_within(row - 1, letter, edits - 1) => Column::Insertion,
                () => Column::Deletion,
            };
            row -= isize::from(column != Column::Deletion);
            letter -= isize::from(column != Column::Insertion);
            edits -= isize::from(column != Column::Match);
            columns.push(column);
        }
        columns.resize(columns.len() + strict, Column::Match);
        columns
    }
}
