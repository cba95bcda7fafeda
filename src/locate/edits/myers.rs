//! Myers' bit-vector algorithm (J ACM 46:395, 1999): one column of the edit matrix as two words of differences.

use crate::device::vector::Vector;

/// What the algorithm needs of a word, or of a vector of words.
pub trait Bits: Copy {
    fn all(word: u32) -> Self;
    fn and(self, other: Self) -> Self;
    fn or(self, other: Self) -> Self;
    fn xor(self, other: Self) -> Self;
    fn add(self, other: Self) -> Self;
    /// The highest bit, as 0 or 1.
    fn top(self) -> Self;
}

#[derive(Clone, Copy)]
pub struct Word(pub u32);

macro_rules! bits {
    ($($name:ident($($argument:ident: $type:ty),*) $body:expr;)*) => {
        $(#[inline(always)]
        fn $name($($argument: $type),*) -> Self {
            $body
        })*
    };
}

impl Bits for Word {
    bits! {
        all(word: u32) Self(word);
        and(self: Self, other: Self) Self(self.0 & other.0);
        or(self: Self, other: Self) Self(self.0 | other.0);
        xor(self: Self, other: Self) Self(self.0 ^ other.0);
        add(self: Self, other: Self) Self(self.0.wrapping_add(other.0));
        top(self: Self) Self(self.0 >> 31);
    }
}

impl<V: Vector<Cell = i32>> Bits for V {
    bits! {
        all(word: u32) V::splat(word as i32);
        and(self: Self, other: Self) Vector::and(self, other);
        or(self: Self, other: Self) Vector::or(self, other);
        xor(self: Self, other: Self) Vector::xor(self, other);
        add(self: Self, other: Self) Vector::add(self, other);
        top(self: Self) self.shift_right(31);
    }
}

/// Where the distance rises by one, and where it falls.
#[derive(Clone, Copy)]
pub struct Differences<B> {
    pub rising: B,
    pub falling: B,
}

impl<B: Bits> Differences<B> {
    /// Before any letter, the distance rises at each of the word's highest `rows` bits.
    #[inline(always)]
    pub fn down(rows: u32) -> Self {
        Self { rising: B::all(!u32::MAX.checked_shr(rows).unwrap_or(0)), falling: B::all(0) }
    }

    /// Reads a letter that the bits of `equal` allow. `above` is the change, as 0 or 1, in the row above the word; this
    /// gives the change in its last row.
    #[inline(always)]
    pub fn advance(&mut self, equal: B, above: Self) -> Self {
        let (Self { rising, falling }, ones) = (*self, B::all(!0));
        let (vertical, equal) = (equal.or(falling), equal.or(above.falling));
        let horizontal = equal.and(rising).add(rising).xor(rising).or(equal);
        let (up, down) = (falling.or(horizontal.or(rising).xor(ones)), rising.and(horizontal));
        let below = Self { rising: up.top(), falling: down.top() };
        let (up, down) = (up.add(up).or(above.rising), down.add(down).or(above.falling));
        *self = Self { rising: down.or(vertical.or(up).xor(ones)), falling: up.and(vertical) };
        below
    }
}
