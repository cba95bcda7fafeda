//! The types here are private, and only [`with_avx2`] and [`with_avx512`] name them. So whenever one of their methods
//! runs, the CPU has its instructions. That is the invariant of every `unsafe` block here.

use super::floats::Floats;
use super::operations::{Algorithm, Vector, Vectors};
use bytemuck::{Pod, Zeroable, cast, pod_read_unaligned as read};
use std::arch::x86_64::*;

#[target_feature(enable = "avx2")]
pub fn with_avx2<A: Algorithm>(algorithm: A) -> A::Output {
    algorithm.run::<Avx2>()
}

#[target_feature(enable = "avx2,avx512bw,avx512vl,avx512vbmi")]
pub fn with_avx512<A: Algorithm>(algorithm: A) -> A::Output {
    algorithm.run::<Avx512>()
}

struct Avx2;
struct Avx512;

impl Vectors for Avx2 {
    type I8 = Avx2x8;
    type I16 = Avx2x16;
    type I32 = Avx2x32;
    type F32 = Avx2Floats;
}

impl Vectors for Avx512 {
    type I8 = Avx512x8;
    type I16 = Avx512x16;
    type I32 = Avx512x32;
    type F32 = Avx512Floats;
}

/// A vector type: the methods that are one instruction, then the others, whose bodies get an `unsafe` block.
macro_rules! vector {
    (
        $name:ident($register:ty) of $cell:ty;
        $($operation:ident: $intrinsic:ident),*;
        $(fn $method:ident $arguments:tt -> $output:ty $body:block)*
    ) => {
        #[derive(Clone, Copy, Pod, Zeroable)]
        #[repr(transparent)]
        struct $name($register);

        impl Vector for $name {
            type Cell = $cell;
            // AVX2 has a mask bit for every byte.
            const MASK_BITS: usize = if size_of::<$register>() == 32 { size_of::<$cell>() } else { 1 };

            $(#[inline(always)]
            fn $operation(self, other: Self) -> Self {
                // SAFETY: the module's invariant.
                Self(unsafe { $intrinsic(self.0, other.0) })
            })*

            $(#[inline(always)]
            fn $method $arguments -> $output {
                // SAFETY: the module's invariant, and loads stay inside their table.
                unsafe { $body }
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

vector! {
    Avx2x8(__m256i) of i8;
    add: _mm256_add_epi8, sub: _mm256_sub_epi8, max: _mm256_max_epi8, min: _mm256_min_epi8,
    saturating_add: _mm256_adds_epi8, saturating_sub: _mm256_subs_epi8;
    fn splat(value: i32) -> Self { Self(_mm256_set1_epi8(value as i8)) }
    fn of_codes(table: &[i8; 32], codes: &[u8]) -> Self {
        Self(shuffle_32(table, read(&codes[..32])))
    }
}

vector! {
    Avx2x16(__m256i) of i16;
    add: _mm256_add_epi16, sub: _mm256_sub_epi16, max: _mm256_max_epi16, min: _mm256_min_epi16,
    saturating_add: _mm256_adds_epi16, saturating_sub: _mm256_subs_epi16;
    fn splat(value: i32) -> Self { Self(_mm256_set1_epi16(value as i16)) }
    fn of_codes(table: &[i8; 32], codes: &[u8]) -> Self {
        Self(_mm256_cvtepi8_epi16(_mm256_castsi256_si128(shuffle_32(table, _mm256_zextsi128_si256(read(&codes[..16]))))))
    }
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
    add: _mm256_add_epi32, sub: _mm256_sub_epi32, max: _mm256_max_epi32, min: _mm256_min_epi32,
    and: _mm256_and_si256, or: _mm256_or_si256, xor: _mm256_xor_si256;
    fn shift_right(self, bits: i32) -> Self { Self(_mm256_srl_epi32(self.0, _mm_cvtsi32_si128(bits))) }
    fn look_up_word(self, table: &[u32; 32]) -> Self {
        // A permutation reaches eight entries, so bits 3 and 4 choose among four.
        let mut found: [__m256; 4] = cast(*table);
        for quarter in &mut found {
            *quarter = _mm256_permutevar8x32_ps(*quarter, self.0);
        }
        let (odd, upper) = (cast(_mm256_slli_epi32::<28>(self.0)), cast(_mm256_slli_epi32::<27>(self.0)));
        let halves = (_mm256_blendv_ps(found[0], found[1], odd), _mm256_blendv_ps(found[2], found[3], odd));
        Self(cast(_mm256_blendv_ps(halves.0, halves.1, upper)))
    }
    fn splat(value: i32) -> Self { Self(_mm256_set1_epi32(value)) }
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
    Avx512x8(__m512i) of i8;
    add: _mm512_add_epi8, sub: _mm512_sub_epi8, max: _mm512_max_epi8, min: _mm512_min_epi8,
    saturating_add: _mm512_adds_epi8, saturating_sub: _mm512_subs_epi8;
    fn splat(value: i32) -> Self { Self(_mm512_set1_epi8(value as i8)) }
    fn of_codes(table: &[i8; 32], codes: &[u8]) -> Self {
        Self(_mm512_permutexvar_epi8(read(&codes[..64]), _mm512_zextsi256_si512(cast(*table))))
    }
}

vector! {
    Avx512x16(__m512i) of i16;
    add: _mm512_add_epi16, sub: _mm512_sub_epi16, max: _mm512_max_epi16, min: _mm512_min_epi16,
    saturating_add: _mm512_adds_epi16, saturating_sub: _mm512_subs_epi16;
    fn splat(value: i32) -> Self { Self(_mm512_set1_epi16(value as i16)) }
    fn of_codes(table: &[i8; 32], codes: &[u8]) -> Self {
        Self(_mm512_cvtepi8_epi16(_mm256_permutexvar_epi8(read(&codes[..32]), cast(*table))))
    }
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
    add: _mm512_add_epi32, sub: _mm512_sub_epi32, max: _mm512_max_epi32, min: _mm512_min_epi32,
    and: _mm512_and_si512, or: _mm512_or_si512, xor: _mm512_xor_si512;
    fn shift_right(self, bits: i32) -> Self { Self(_mm512_srl_epi32(self.0, _mm_cvtsi32_si128(bits))) }
    fn look_up_word(self, table: &[u32; 32]) -> Self {
        let [low, high]: [__m512i; 2] = cast(*table);
        Self(_mm512_permutex2var_epi32(low, self.0, high))
    }
    fn splat(value: i32) -> Self { Self(_mm512_set1_epi32(value)) }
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

/// A type of sixteen floats, whose methods get an `unsafe` block.
macro_rules! floats {
    ($name:ident($registers:ty); $(fn $method:ident $arguments:tt $body:block)*) => {
        #[derive(Clone, Copy, Pod, Zeroable)]
        #[repr(transparent)]
        struct $name($registers);

        impl Floats for $name {
            $(#[inline(always)]
            fn $method $arguments -> Self {
                // SAFETY: the module's invariant.
                Self(unsafe { $body })
            })*
        }
    };
}

const LANE_NUMBERS: [i32; 16] = [0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15];

/// The eight floats that begin `from` lanes into `low`, which `high` follows.
#[inline]
#[target_feature(enable = "avx2")]
fn window(low: __m256, high: __m256, from: usize) -> __m256 {
    let places = _mm256_add_epi32(cast::<_, [__m256i; 2]>(LANE_NUMBERS)[0], _mm256_set1_epi32(from as i32));
    let is_high = _mm256_castsi256_ps(_mm256_cmpgt_epi32(places, _mm256_set1_epi32(7)));
    _mm256_blendv_ps(_mm256_permutevar8x32_ps(low, places), _mm256_permutevar8x32_ps(high, places), is_high)
}

floats! {
    Avx2Floats([__m256; 2]);
    fn splat(value: f32) { [_mm256_set1_ps(value); 2] }
    fn add(self, other: Self) { [_mm256_add_ps(self.0[0], other.0[0]), _mm256_add_ps(self.0[1], other.0[1])] }
    fn mul(self, other: Self) { [_mm256_mul_ps(self.0[0], other.0[0]), _mm256_mul_ps(self.0[1], other.0[1])] }
    fn max(self, other: Self) { [_mm256_max_ps(self.0[0], other.0[0]), _mm256_max_ps(self.0[1], other.0[1])] }
    fn up(self, by: usize) { [window(_mm256_setzero_ps(), self.0[0], 8 - by), window(self.0[0], self.0[1], 8 - by)] }
    fn down(self, by: usize) { [window(self.0[0], self.0[1], by), window(self.0[1], _mm256_setzero_ps(), by)] }
}

floats! {
    Avx512Floats(__m512);
    fn splat(value: f32) { _mm512_set1_ps(value) }
    fn add(self, other: Self) { _mm512_add_ps(self.0, other.0) }
    fn mul(self, other: Self) { _mm512_mul_ps(self.0, other.0) }
    fn max(self, other: Self) { _mm512_max_ps(self.0, other.0) }
    fn up(self, by: usize) {
        _mm512_maskz_permutexvar_ps(!0 << by, _mm512_sub_epi32(cast(LANE_NUMBERS), _mm512_set1_epi32(by as i32)), self.0)
    }
    fn down(self, by: usize) {
        _mm512_maskz_permutexvar_ps(!0 >> by, _mm512_add_epi32(cast(LANE_NUMBERS), _mm512_set1_epi32(by as i32)), self.0)
    }
}
