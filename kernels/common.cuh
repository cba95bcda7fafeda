// What every kernel file shares. The tests compile the same files for the host, with SEQSWEEP_EMULATED set
// and tests/emulator/warp.h in place of CUDA's built-ins.
#pragma once
#include <cstdint>

using u8 = uint8_t;
using u16 = uint16_t;
using u32 = uint32_t;
using u64 = uint64_t;

constexpr u32 WARP = 32;
constexpr u32 ALL_LANES = 0xffffffffu;
// Residue codes: 0 is padding, 1 to 26 are A to Z, 27 is '*'.
constexpr int CODES = 28;

#define DEVICE __device__ __forceinline__

#ifndef SEQSWEEP_EMULATED
// Every kernel takes one struct, named p, whose twin in Rust is #[repr(C)].
#define KERNEL(name, Parameters, threads, blocks) \
  extern "C" __global__ __launch_bounds__(threads, blocks) void name(const __grid_constant__ Parameters p)

// The block's dynamic shared memory.
template <class T> DEVICE T* shared_memory() {
  extern __shared__ uint4 dynamic_shared[];
  return reinterpret_cast<T*>(dynamic_shared);
}

// sum + factors.low * bytes[2 * pair] + factors.high * bytes[2 * pair + 1], with unsigned 16-bit factors and
// signed bytes. It runs on the multiply pipe, which the max instructions leave idle.
DEVICE u32 dot2(int pair, u32 factors, u32 bytes, u32 sum) {
  u32 result;
  if (pair) asm("dp2a.hi.u32.s32 %0, %1, %2, %3;" : "=r"(result) : "r"(factors), "r"(bytes), "r"(sum));
  else asm("dp2a.lo.u32.s32 %0, %1, %2, %3;" : "=r"(result) : "r"(factors), "r"(bytes), "r"(sum));
  return result;
}

// Spelled out, because the compiler makes two instructions of it when it can hoist a part.
DEVICE u32 select_bits(u32 mask, u32 where_set, u32 elsewhere) {
  u32 result;
  asm("lop3.b32 %0, %1, %2, %3, 0xca;" : "=r"(result) : "r"(mask), "r"(where_set), "r"(elsewhere));
  return result;
}

// Lets other blocks see this value, and all that the warp wrote before its last barrier.
DEVICE void publish(u32* counter, u32 value) { asm volatile("st.release.gpu.u32 [%0], %1;" ::"l"(counter), "r"(value) : "memory"); }

// Gives the counter once it is `least` or more. The block that publishes it must have started.
DEVICE u32 wait_for(const u32* counter, u32 least) {
  for (u32 value;; __nanosleep(200)) {
    asm volatile("ld.acquire.gpu.u32 %0, [%1];" : "=r"(value) : "l"(counter) : "memory");
    if (value >= least) return value;
  }
}
#else
DEVICE u32 select_bits(u32 mask, u32 where_set, u32 elsewhere) { return (where_set & mask) | (elsewhere & ~mask); }
#endif

DEVICE u32 word_of(const uint4& words, int index) {
  return index == 0 ? words.x : index == 1 ? words.y : index == 2 ? words.z : words.w;
}

// Takes `count` tickets for the whole warp, and gives every lane the first.
DEVICE u32 take_tickets(u32* counter, u32 count) {
  u32 first = 0;
  if (threadIdx.x % WARP == 0) first = atomicAdd(counter, count);
  return __shfl_sync(ALL_LANES, first, 0);
}
