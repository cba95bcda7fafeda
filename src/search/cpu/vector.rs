//! Vectors of 8-bit or 16-bit cells, one subject to a lane.

use crate::device::{InstructionSet, Simd};
use bytemuck::{Pod, Zeroable};

pub trait Vector: Pod {
    type Cell: Pod + Into<i32>;
    const LANES: usize = size_of::<Self>() / size_of::<Self::Cell>();
    const MAX: i32 = (1 << (8 * size_of::<Self::Cell>() - 1)) - 1;
    const MIN: i32 = -Self::MAX - 1;

    fn splat(value: i32) -> Self;
    fn max(self, other: Self) -> Self;
    fn min(self, other: Self) -> Self;
    fn wrapping_add(self, other: Self) -> Self;
    fn wrapping_sub(self, other: Self) -> Self;
    fn saturating_add(self, other: Self) -> Self;
    fn saturating_sub(self, other: Self) -> Self;
    /// `table[code]` for each of `LANES` codes below 32.
    fn look_up(table: &[i8; 32], codes: &[u8]) -> Self;

    #[inline(always)]
    fn cells(&mut self) -> &mut [Self::Cell] {
        bytemuck::cast_slice_mut(std::slice::from_mut(self))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Width {
    Bits8,
    Bits16,
}

/// Code that is generic over the vector. `run` must be `#[inline(always)]`, to be compiled with the right instructions.
pub trait Kernel {
    type Output;
    fn run<V: Vector>(self) -> Self::Output;
}

pub fn lanes(simd: Simd, width: Width) -> usize {
    struct Count;
    impl Kernel for Count {
        type Output = usize;
        fn run<V: Vector>(self) -> usize {
            V::LANES
        }
    }
    dispatch(simd, width, Count)
}

pub fn dispatch<K: Kernel>(simd: Simd, width: Width, kernel: K) -> K::Output {
    match (simd.set(), width) {
        // SAFETY: a `Simd` names only instructions that this CPU has.
        #[cfg(target_arch = "x86_64")]
        (InstructionSet::Avx2, _) => unsafe { x86::with_avx2(width, kernel) },
        // SAFETY: as above.
        #[cfg(target_arch = "x86_64")]
        (InstructionSet::Avx512, _) => unsafe { x86::with_avx512(width, kernel) },
        (_, Width::Bits8) => kernel.run::<Portable8>(),
        (_, Width::Bits16) => kernel.run::<Portable16>(),
    }
}

/// Arrays that the compiler turns into the 128-bit vectors of any target.
macro_rules! portable {
    ($name:ident, $cell:ty, $lanes:literal, [$($operation:ident),*]) => {
        #[derive(Clone, Copy, Pod, Zeroable)]
        #[repr(C, align(16))]
        struct $name([$cell; $lanes]);

        impl Vector for $name {
            type Cell = $cell;
            #[inline(always)]
            fn splat(value: i32) -> Self {
                Self([value as $cell; $lanes])
            }
            #[inline(always)]
            fn look_up(table: &[i8; 32], codes: &[u8]) -> Self {
                Self(std::array::from_fn(|lane| table[usize::from(codes[lane] & 31)].into()))
            }
            $(#[inline(always)]
            fn $operation(mut self, other: Self) -> Self {
                for lane in 0..$lanes {
                    self.0[lane] = self.0[lane].$operation(other.0[lane]);
                }
                self
            })*
        }
    };
}
portable!(Portable8, i8, 16, [max, min, wrapping_add, wrapping_sub, saturating_add, saturating_sub]);
portable!(Portable16, i16, 8, [max, min, wrapping_add, wrapping_sub, saturating_add, saturating_sub]);

/// These types are private, and only `with_avx2` and `with_avx512` name them. So whenever one of their methods runs,
/// the CPU has its instructions.
#[cfg(target_arch = "x86_64")]
mod x86 {
    use super::{Kernel, Vector, Width};
    use bytemuck::{Pod, Zeroable, cast, pod_read_unaligned as read};
    use std::arch::x86_64::*;

    #[target_feature(enable = "avx2")]
    pub fn with_avx2<K: Kernel>(width: Width, kernel: K) -> K::Output {
        match width {
            Width::Bits8 => kernel.run::<Avx2Bits8>(),
            Width::Bits16 => kernel.run::<Avx2Bits16>(),
        }
    }

    #[target_feature(enable = "avx2,avx512bw,avx512vl,avx512vbmi")]
    pub fn with_avx512<K: Kernel>(width: Width, kernel: K) -> K::Output {
        match width {
            Width::Bits8 => kernel.run::<Avx512Bits8>(),
            Width::Bits16 => kernel.run::<Avx512Bits16>(),
        }
    }

    macro_rules! vector {
        ($name:ident($register:ty), $cell:ty, $splat:ident, |$table:ident, $codes:ident| $look_up:expr, $($operation:ident: $intrinsic:ident),*) => {
            #[derive(Clone, Copy, Pod, Zeroable)]
            #[repr(transparent)]
            struct $name($register);

            impl Vector for $name {
                type Cell = $cell;
                #[inline(always)]
                fn splat(value: i32) -> Self {
                    // SAFETY: the module's invariant.
                    Self(unsafe { $splat(value as $cell) })
                }
                #[inline(always)]
                fn look_up($table: &[i8; 32], codes: &[u8]) -> Self {
                    let $codes = read(&codes[..Self::LANES]);
                    // SAFETY: the module's invariant.
                    Self(unsafe { $look_up })
                }
                $(#[inline(always)]
                fn $operation(self, other: Self) -> Self {
                    // SAFETY: the module's invariant.
                    Self(unsafe { $intrinsic(self.0, other.0) })
                })*
            }
        };
    }

    /// A byte shuffle sees 16 entries, and gives 0 for an index with its top bit set.
    #[inline]
    #[target_feature(enable = "avx2")]
    fn shuffle_32(table: &[i8; 32], codes: __m256i) -> __m256i {
        let [low, high]: [__m128i; 2] = cast(*table);
        let from_low =
            _mm256_shuffle_epi8(_mm256_broadcastsi128_si256(low), _mm256_add_epi8(codes, _mm256_set1_epi8(0x70)));
        let from_high =
            _mm256_shuffle_epi8(_mm256_broadcastsi128_si256(high), _mm256_sub_epi8(codes, _mm256_set1_epi8(16)));
        _mm256_or_si256(from_low, from_high)
    }

    vector!(Avx2Bits8(__m256i), i8, _mm256_set1_epi8, |table, codes| shuffle_32(table, codes),
        max: _mm256_max_epi8, min: _mm256_min_epi8, wrapping_add: _mm256_add_epi8, wrapping_sub: _mm256_sub_epi8,
        saturating_add: _mm256_adds_epi8, saturating_sub: _mm256_subs_epi8);
    vector!(Avx2Bits16(__m256i), i16, _mm256_set1_epi16,
        |table, codes| _mm256_cvtepi8_epi16(_mm256_castsi256_si128(shuffle_32(table, _mm256_zextsi128_si256(codes)))),
        max: _mm256_max_epi16, min: _mm256_min_epi16, wrapping_add: _mm256_add_epi16, wrapping_sub: _mm256_sub_epi16,
        saturating_add: _mm256_adds_epi16, saturating_sub: _mm256_subs_epi16);
    vector!(Avx512Bits8(__m512i), i8, _mm512_set1_epi8,
        |table, codes| _mm512_permutexvar_epi8(codes, _mm512_zextsi256_si512(cast(*table))),
        max: _mm512_max_epi8, min: _mm512_min_epi8, wrapping_add: _mm512_add_epi8, wrapping_sub: _mm512_sub_epi8,
        saturating_add: _mm512_adds_epi8, saturating_sub: _mm512_subs_epi8);
    vector!(Avx512Bits16(__m512i), i16, _mm512_set1_epi16,
        |table, codes| _mm512_cvtepi8_epi16(_mm256_permutexvar_epi8(codes, cast(*table))),
        max: _mm512_max_epi16, min: _mm512_min_epi16, wrapping_add: _mm512_add_epi16, wrapping_sub: _mm512_sub_epi16,
        saturating_add: _mm512_adds_epi16, saturating_sub: _mm512_subs_epi16);
}
