//! Vectors of signed 16-bit or 32-bit cells, in portable, AVX2 and AVX-512 form.
//!
//! The x86 types are private, and reach an algorithm only through [`dispatch`], which picks them by a [`Simd`] that
//! this CPU has. That is the invariant of every `unsafe` block here.

use crate::device::{InstructionSet, Simd};
use bytemuck::{Pod, Zeroable};

pub trait Cell: Pod + Ord + Into<i32> {
    fn wrap(value: i32) -> Self;
}

impl Cell for i16 {
    #[inline(always)]
    fn wrap(value: i32) -> Self {
        value as i16
    }
}

impl Cell for i32 {
    #[inline(always)]
    fn wrap(value: i32) -> Self {
        value
    }
}

/// Arithmetic wraps.
pub trait Vector: Pod {
    type Cell: Cell;
    const LANES: usize = size_of::<Self>() / size_of::<Self::Cell>();
    /// How many bits a lane has in a mask.
    const MASK_BITS: usize;

    fn splat(value: i32) -> Self;
    fn add(self, other: Self) -> Self;
    fn sub(self, other: Self) -> Self;
    fn max(self, other: Self) -> Self;
    /// A mask that has a bit of each lane that is above the other's.
    fn lanes_above(self, other: Self) -> u32;
    /// Moves every cell one lane up, and puts `first` in lane 0.
    fn shift_in(self, first: i32) -> Self;
    /// Each lane becomes the largest of those up to it. None may be negative.
    fn prefix_max(self) -> Self;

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

/// Code that is generic over vectors.
pub trait Algorithm {
    type Output;
    /// Must be `#[inline(always)]`, as must all that it calls on vectors: only inlined code gets the CPU's features.
    fn run<Narrow: Vector<Cell = i16>, Wide: Vector<Cell = i32>>(self) -> Self::Output;
}

pub fn dispatch<A: Algorithm>(simd: Simd, algorithm: A) -> A::Output {
    match simd.set() {
        // SAFETY: a `Simd` names only what this CPU has.
        #[cfg(target_arch = "x86_64")]
        InstructionSet::Avx2 => unsafe { x86::with_avx2(algorithm) },
        // SAFETY: likewise.
        #[cfg(target_arch = "x86_64")]
        InstructionSet::Avx512 => unsafe { x86::with_avx512(algorithm) },
        _ => algorithm.run::<Portable16, Portable32>(),
    }
}

/// The lanes of a vector of 16-bit cells.
pub fn narrow_lanes(simd: Simd) -> usize {
    struct Count;
    impl Algorithm for Count {
        type Output = usize;
        fn run<Narrow: Vector<Cell = i16>, Wide: Vector<Cell = i32>>(self) -> usize {
            Narrow::LANES
        }
    }
    dispatch(simd, Count)
}

/// Memory that is aligned for any vector, and is kept between calls.
#[derive(Default)]
pub struct Scratch(Vec<CacheLine>);

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, align(64))]
struct CacheLine([u8; 64]);

impl Scratch {
    /// The content is whatever was left there.
    #[inline]
    pub fn take<T: Pod>(&mut self, len: usize) -> &mut [T] {
        let lines = (len * size_of::<T>()).div_ceil(size_of::<CacheLine>());
        if self.0.len() < lines {
            self.0.resize(lines, CacheLine::zeroed());
        }
        bytemuck::cast_slice_mut(&mut bytemuck::cast_slice_mut::<_, u8>(&mut self.0)[..len * size_of::<T>()])
    }
}

/// Plain arrays, in loops that the compiler turns into the 128-bit vectors of any CPU.
macro_rules! portable {
    ($name:ident, $cell:ty, $lanes:literal) => {
        #[derive(Clone, Copy, Pod, Zeroable)]
        #[repr(C, align(16))]
        struct $name([$cell; $lanes]);

        impl $name {
            #[inline(always)]
            fn zip(mut self, other: Self, combine: impl Fn($cell, $cell) -> $cell) -> Self {
                for lane in 0..$lanes {
                    self.0[lane] = combine(self.0[lane], other.0[lane]);
                }
                self
            }
        }

        impl Vector for $name {
            type Cell = $cell;
            const MASK_BITS: usize = 1;

            #[inline(always)]
            fn splat(value: i32) -> Self {
                Self([Cell::wrap(value); $lanes])
            }
            #[inline(always)]
            fn add(self, other: Self) -> Self {
                self.zip(other, <$cell>::wrapping_add)
            }
            #[inline(always)]
            fn sub(self, other: Self) -> Self {
                self.zip(other, <$cell>::wrapping_sub)
            }
            #[inline(always)]
            fn max(self, other: Self) -> Self {
                self.zip(other, Ord::max)
            }
            #[inline(always)]
            fn lanes_above(self, other: Self) -> u32 {
                (0..$lanes).fold(0, |mask, lane| mask | u32::from(self.0[lane] > other.0[lane]) << lane)
            }
            #[inline(always)]
            fn any_above(self, other: Self) -> bool {
                bytemuck::cast::<_, u128>(self.zip(other, |a, b| -<$cell>::from(a > b))) != 0
            }
            #[inline(always)]
            fn shift_in(mut self, first: i32) -> Self {
                self.0.copy_within(..$lanes - 1, 1);
                self.0[0] = Cell::wrap(first);
                self
            }
            #[inline(always)]
            fn prefix_max(mut self) -> Self {
                for lane in 1..$lanes {
                    self.0[lane] = self.0[lane].max(self.0[lane - 1]);
                }
                self
            }
        }
    };
}

portable!(Portable16, i16, 8);
portable!(Portable32, i32, 4);

#[cfg(target_arch = "x86_64")]
mod x86 {
    use super::{Algorithm, Vector};
    use bytemuck::{Pod, Zeroable};
    use std::arch::x86_64::*;

    #[target_feature(enable = "avx2")]
    pub fn with_avx2<A: Algorithm>(algorithm: A) -> A::Output {
        algorithm.run::<Avx2x16, Avx2x32>()
    }

    #[target_feature(enable = "avx2,avx512bw,avx512vl")]
    pub fn with_avx512<A: Algorithm>(algorithm: A) -> A::Output {
        algorithm.run::<Avx512x16, Avx512x32>()
    }

    /// A vector type, with each method's body in an `unsafe` block.
    macro_rules! vector {
        ($name:ident($register:ty) of $cell:ty; $(fn $method:ident $arguments:tt -> $output:ty $body:block)*) => {
            #[derive(Clone, Copy)]
            #[repr(transparent)]
            struct $name($register);
            // SAFETY: a register is plain bits.
            unsafe impl Zeroable for $name {}
            // SAFETY: likewise.
            unsafe impl Pod for $name {}

            impl Vector for $name {
                type Cell = $cell;
                // AVX2 has a mask bit for every byte.
                const MASK_BITS: usize = if size_of::<$register>() == 32 { size_of::<$cell>() } else { 1 };
                $(
                    #[inline(always)]
                    fn $method $arguments -> $output {
                        // SAFETY: the CPU has these instructions, as the module says, and loads stay inside their table.
                        unsafe { $body }
                    }
                )*
            }
        };
    }

    vector! {
        Avx2x16(__m256i) of i16;
        fn splat(value: i32) -> Self { Self(_mm256_set1_epi16(value as i16)) }
        fn add(self, other: Self) -> Self { Self(_mm256_add_epi16(self.0, other.0)) }
        fn sub(self, other: Self) -> Self { Self(_mm256_sub_epi16(self.0, other.0)) }
        fn max(self, other: Self) -> Self { Self(_mm256_max_epi16(self.0, other.0)) }
        fn lanes_above(self, other: Self) -> u32 { _mm256_movemask_epi8(_mm256_cmpgt_epi16(self.0, other.0)) as u32 }
        fn shift_in(self, first: i32) -> Self {
            let below = _mm256_inserti128_si256::<1>(Self::splat(first).0, _mm256_castsi256_si128(self.0));
            Self(_mm256_alignr_epi8::<14>(self.0, below))
        }
        fn prefix_max(self) -> Self {
            let mut halves = self.max(Self(_mm256_slli_si256::<2>(self.0)));
            halves = halves.max(Self(_mm256_slli_si256::<4>(halves.0)));
            halves = halves.max(Self(_mm256_slli_si256::<8>(halves.0)));
            let last = _mm256_shuffle_epi8(halves.0, _mm256_set1_epi16(0x0f0e));
            halves.max(Self(_mm256_permute2x128_si256::<0x08>(last, last)))
        }
        fn look_up(self, table: &[i16; 32]) -> Self {
            // A shuffle reaches eight entries, so bits 3 and 4 of the code choose among four shuffles.
            let bytes = _mm256_add_epi16(_mm256_mullo_epi16(self.0, Self::splat(0x0202).0), Self::splat(0x0100).0);
            let mut found = [bytes; 4];
            for (quarter, entries) in found.iter_mut().zip(table.chunks_exact(8)) {
                *quarter = _mm256_shuffle_epi8(_mm256_broadcastsi128_si256(_mm_loadu_si128(entries.as_ptr().cast())), bytes);
            }
            let (odd, upper) = (_mm256_slli_epi16::<3>(bytes), _mm256_slli_epi16::<2>(bytes));
            let halves = (_mm256_blendv_epi8(found[0], found[1], odd), _mm256_blendv_epi8(found[2], found[3], odd));
            Self(_mm256_blendv_epi8(halves.0, halves.1, upper))
        }
    }

    vector! {
        Avx2x32(__m256i) of i32;
        fn splat(value: i32) -> Self { Self(_mm256_set1_epi32(value)) }
        fn add(self, other: Self) -> Self { Self(_mm256_add_epi32(self.0, other.0)) }
        fn sub(self, other: Self) -> Self { Self(_mm256_sub_epi32(self.0, other.0)) }
        fn max(self, other: Self) -> Self { Self(_mm256_max_epi32(self.0, other.0)) }
        fn lanes_above(self, other: Self) -> u32 { _mm256_movemask_epi8(_mm256_cmpgt_epi32(self.0, other.0)) as u32 }
        fn shift_in(self, first: i32) -> Self {
            let below = _mm256_inserti128_si256::<1>(Self::splat(first).0, _mm256_castsi256_si128(self.0));
            Self(_mm256_alignr_epi8::<12>(self.0, below))
        }
        fn prefix_max(self) -> Self {
            let mut halves = self.max(Self(_mm256_slli_si256::<4>(self.0)));
            halves = halves.max(Self(_mm256_slli_si256::<8>(halves.0)));
            let last = _mm256_shuffle_epi32::<0xff>(halves.0);
            halves.max(Self(_mm256_permute2x128_si256::<0x08>(last, last)))
        }
    }

    vector! {
        Avx512x16(__m512i) of i16;
        fn splat(value: i32) -> Self { Self(_mm512_set1_epi16(value as i16)) }
        fn add(self, other: Self) -> Self { Self(_mm512_add_epi16(self.0, other.0)) }
        fn sub(self, other: Self) -> Self { Self(_mm512_sub_epi16(self.0, other.0)) }
        fn max(self, other: Self) -> Self { Self(_mm512_max_epi16(self.0, other.0)) }
        fn lanes_above(self, other: Self) -> u32 { _mm512_cmpgt_epi16_mask(self.0, other.0) }
        fn shift_in(self, first: i32) -> Self {
            Self(_mm512_alignr_epi8::<14>(self.0, _mm512_alignr_epi32::<12>(self.0, Self::splat(first).0)))
        }
        fn prefix_max(self) -> Self {
            let zero = _mm512_setzero_si512();
            let mut most = self.max(self.shift_in(0));
            most = most.max(Self(_mm512_alignr_epi32::<15>(most.0, zero)));
            most = most.max(Self(_mm512_alignr_epi32::<14>(most.0, zero)));
            most = most.max(Self(_mm512_alignr_epi32::<12>(most.0, zero)));
            most.max(Self(_mm512_alignr_epi32::<8>(most.0, zero)))
        }
        fn look_up(self, table: &[i16; 32]) -> Self {
            Self(_mm512_permutexvar_epi16(self.0, _mm512_loadu_si512(table.as_ptr().cast())))
        }
    }

    vector! {
        Avx512x32(__m512i) of i32;
        fn splat(value: i32) -> Self { Self(_mm512_set1_epi32(value)) }
        fn add(self, other: Self) -> Self { Self(_mm512_add_epi32(self.0, other.0)) }
        fn sub(self, other: Self) -> Self { Self(_mm512_sub_epi32(self.0, other.0)) }
        fn max(self, other: Self) -> Self { Self(_mm512_max_epi32(self.0, other.0)) }
        fn lanes_above(self, other: Self) -> u32 { _mm512_cmpgt_epi32_mask(self.0, other.0).into() }
        fn shift_in(self, first: i32) -> Self { Self(_mm512_alignr_epi32::<15>(self.0, Self::splat(first).0)) }
        fn prefix_max(self) -> Self {
            let zero = _mm512_setzero_si512();
            let mut most = self.max(self.shift_in(0));
            most = most.max(Self(_mm512_alignr_epi32::<14>(most.0, zero)));
            most = most.max(Self(_mm512_alignr_epi32::<12>(most.0, zero)));
            most.max(Self(_mm512_alignr_epi32::<8>(most.0, zero)))
        }
    }
}
