// Maxima of the two unsigned 16-bit cells in a register. Every cell, and every sum or difference, is from 0 to 0x7bff.
//
// Hopper has instructions for these. For other GPUs the compiler makes many of each, but cells in that range sort as
// half-precision numbers do, and no carry or borrow can pass from one to the other in a 32-bit sum.
#pragma once
#include "common.cuh"

#if __CUDA_ARCH__ >= 900
DEVICE u32 max2(u32 a, u32 b) { return __vmaxu2(a, b); }
DEVICE u32 max3(u32 a, u32 b, u32 c) { return __vimax3_u16x2(a, b, c); }
DEVICE u32 add_max(u32 a, u32 amount, u32 b) { return __viaddmax_u16x2(a, amount, b); }
// `negated` is `amount` with each half negated by itself.
DEVICE u32 subtract_max(u32 a, u32 amount, u32 negated, u32 b) { return __viaddmax_u16x2(a, negated, b); }
#else

#ifndef SEQSWEEP_EMULATED
DEVICE u32 max2(u32 a, u32 b) {
  u32 result;
#if __CUDA_ARCH__ >= 800
  asm("max.f16x2 %0, %1, %2;" : "=r"(result) : "r"(a), "r"(b));
  return result;
#else
  asm("set.gt.u32.f16x2 %0, %1, %2;" : "=r"(result) : "r"(a), "r"(b));
  return select_bits(result, a, b);
#endif
}
#endif

DEVICE u32 max3(u32 a, u32 b, u32 c) { return max2(a, max2(b, c)); }
DEVICE u32 add_max(u32 a, u32 amount, u32 b) { return max2(a + amount, b); }
DEVICE u32 subtract_max(u32 a, u32 amount, u32 negated, u32 b) { return max2(a - amount, b); }
#endif
