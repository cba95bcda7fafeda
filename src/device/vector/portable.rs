//! Plain arrays, in loops that the compiler turns into the 128-bit vectors of any CPU.

use super::operations::{Cell, Vector, Vectors};
use bytemuck::{Pod, Zeroable};

pub struct Portable;

impl Vectors for Portable {
    type I8 = Cells8;
    type I16 = Cells16;
    type I32 = Cells32;
    type F32 = super::floats::FloatLanes;
}

macro_rules! portable {
    ($name:ident, $cell:ty) => {
        portable!($name, $cell, add: wrapping_add, sub: wrapping_sub, max: max, min: min,
            saturating_add: saturating_add, saturating_sub: saturating_sub);
    };
    ($name:ident, $cell:ty, $($method:ident: $of_cells:ident),*) => {
        #[derive(Clone, Copy, Pod, Zeroable)]
        #[repr(C, align(16))]
        pub struct $name([$cell; 16 / size_of::<$cell>()]);

        impl Vector for $name {
            type Cell = $cell;
            const MASK_BITS: usize = 1;

            #[inline(always)]
            fn splat(value: i32) -> Self {
                Self([Cell::wrap(value); Self::LANES])
            }

            #[inline(always)]
            fn any_above(mut self, other: Self) -> bool {
                for lane in 0..Self::LANES {
                    self.0[lane] = -<$cell>::from(self.0[lane] > other.0[lane]);
                }
                bytemuck::cast::<_, u128>(self) != 0
            }

            $(#[inline(always)]
            fn $method(mut self, other: Self) -> Self {
                for lane in 0..Self::LANES {
                    self.0[lane] = self.0[lane].$of_cells(other.0[lane]);
                }
                self
            })*
        }
    };
}

portable!(Cells8, i8);
portable!(Cells16, i16);
portable!(Cells32, i32);
