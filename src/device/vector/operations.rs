//! What a vector can do. The bodies here work cell by cell, and define what each form must give.

use super::floats::Floats;
use bytemuck::Pod;

pub trait Cell: Pod + Ord + Into<i32> {
    fn wrap(value: i32) -> Self;
}

macro_rules! cells {
    ($($cell:ty),*) => {$(
        impl Cell for $cell {
            #[inline(always)]
            fn wrap(value: i32) -> Self {
                value as $cell
            }
        }
    )*};
}
cells!(i8, i16, i32);

pub trait Vector: Pod {
    type Cell: Cell;
    const LANES: usize = size_of::<Self>() / size_of::<Self::Cell>();
    const MAX: i32 = i32::MAX >> (32 - 8 * size_of::<Self::Cell>());
    const MIN: i32 = -Self::MAX - 1;
    /// How many bits a lane has in a mask.
    const MASK_BITS: usize;

    fn splat(value: i32) -> Self;
    /// Wraps, as does `sub`.
    fn add(self, other: Self) -> Self;
    fn sub(self, other: Self) -> Self;
    fn max(self, other: Self) -> Self;
    fn min(self, other: Self) -> Self;

    #[inline(always)]
    fn saturating_add(self, other: Self) -> Self {
        Self::from_fn(|lane| self.lane(lane).saturating_add(other.lane(lane)).clamp(Self::MIN, Self::MAX))
    }

    #[inline(always)]
    fn saturating_sub(self, other: Self) -> Self {
        Self::from_fn(|lane| self.lane(lane).saturating_sub(other.lane(lane)).clamp(Self::MIN, Self::MAX))
    }

    /// A mask that has a bit of each lane that is above the other's. Not for bytes, which have too many lanes.
    #[inline(always)]
    fn lanes_above(self, other: Self) -> u32 {
        const { assert!(size_of::<Self::Cell>() > 1) };
        let is_above = |lane| u32::from(self.cells()[lane] > other.cells()[lane]);
        (0..Self::LANES).fold(0, |mask, lane| mask | is_above(lane) << (lane * Self::MASK_BITS))
    }

    /// Moves every cell one lane up, and puts `first` in lane 0.
    #[inline(always)]
    fn shift_in(mut self, first: i32) -> Self {
        self.cells_mut().copy_within(..Self::LANES - 1, 1);
        self.cells_mut()[0] = Cell::wrap(first);
        self
    }

    /// Each lane becomes the largest of those up to it. None may be negative.
    #[inline(always)]
    fn prefix_max(mut self) -> Self {
        let cells = self.cells_mut();
        for lane in 1..Self::LANES {
            cells[lane] = cells[lane].max(cells[lane - 1]);
        }
        self
    }

    /// `table[code]` for each of `LANES` codes below 32.
    #[inline(always)]
    fn of_codes(table: &[i8; 32], codes: &[u8]) -> Self {
        let codes = &codes[..Self::LANES];
        Self::from_fn(|lane| table[usize::from(codes[lane] & 31)].into())
    }

    #[inline(always)]
    fn any_above(self, other: Self) -> bool {
        self.lanes_above(other) != 0
    }

    #[inline(always)]
    fn mask_of(lane: usize) -> u32 {
        (u32::MAX >> (32 - Self::MASK_BITS)) << (lane * Self::MASK_BITS)
    }

    /// Each lane, which is below 32, becomes that entry of the table.
    #[inline(always)]
    fn look_up(mut self, table: &[i16; 32]) -> Self {
        for cell in self.cells_mut() {
            *cell = Cell::wrap(table[(*cell).into() as usize % 32].into());
        }
        self
    }

    #[inline(always)]
    fn and(self, other: Self) -> Self {
        Self::from_fn(|lane| self.lane(lane) & other.lane(lane))
    }

    #[inline(always)]
    fn or(self, other: Self) -> Self {
        Self::from_fn(|lane| self.lane(lane) | other.lane(lane))
    }

    #[inline(always)]
    fn xor(self, other: Self) -> Self {
        Self::from_fn(|lane| self.lane(lane) ^ other.lane(lane))
    }

    /// Shifts zeros into 32-bit cells.
    #[inline(always)]
    fn shift_right(self, bits: i32) -> Self {
        Self::from_fn(|lane| (self.lane(lane) as u32 >> bits) as i32)
    }

    /// Each 32-bit lane becomes the entry of the table that its lowest five bits name.
    #[inline(always)]
    fn look_up_word(self, table: &[u32; 32]) -> Self {
        Self::from_fn(|lane| table[self.lane(lane) as usize % 32] as i32)
    }

    #[inline(always)]
    fn cells(&self) -> &[Self::Cell] {
        bytemuck::cast_slice(std::slice::from_ref(self))
    }

    #[inline(always)]
    fn cells_mut(&mut self) -> &mut [Self::Cell] {
        bytemuck::cast_slice_mut(std::slice::from_mut(self))
    }

    #[inline(always)]
    fn lane(&self, lane: usize) -> i32 {
        self.cells()[lane].into()
    }

    #[inline(always)]
    fn from_fn(mut value: impl FnMut(usize) -> i32) -> Self {
        let mut vector = Self::zeroed();
        for (lane, cell) in vector.cells_mut().iter_mut().enumerate() {
            *cell = Cell::wrap(value(lane));
        }
        vector
    }
}

/// The vectors of one instruction set.
pub trait Vectors {
    type I8: Vector<Cell = i8>;
    type I16: Vector<Cell = i16>;
    type I32: Vector<Cell = i32>;
    type F32: Floats;
}

/// Code that is generic over vectors.
pub trait Algorithm {
    type Output;
    /// Must be `#[inline(always)]`, as must all that it calls on vectors: only inlined code gets the CPU's features.
    fn run<Set: Vectors>(self) -> Self::Output;
}
