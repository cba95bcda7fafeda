// CUDA's built-ins for a host compiler. Each thread of a block is a fiber, which runs until it meets its warp
// or its block. Every warp-wide call must name all 32 lanes.
#pragma once
#define SEQSWEEP_EMULATED
#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <cstring>

#define __device__
#define __forceinline__ inline __attribute__((always_inline))
#define __noinline__
#define KERNEL(name, Parameters, threads, blocks)                                     \
  static void name(const Parameters& p);                                              \
  extern "C" const emulator::Kernel emulated_##name = {                               \
      [](const void* p) { name(*static_cast<const Parameters*>(p)); }, (threads),     \
      sizeof(Parameters)};                                                            \
  static void name(const Parameters& p)

struct alignas(8) uint2 { uint32_t x, y; };
struct alignas(16) uint4 { uint32_t x, y, z, w; };
struct alignas(8) int2 { int x, y; };
struct alignas(16) int4 { int x, y, z, w; };
struct Index { uint32_t x; };

// One kernel runs at a time, on one host thread.
extern Index threadIdx, blockIdx, blockDim, gridDim;

namespace emulator {
struct Kernel {
  void (*run)(const void*);
  uint32_t most_threads, parameter_bytes;
};
extern void* shared;
// Waits for the rest of the warp, and gives the value of each of its lanes.
const uint64_t* meet_warp(uint32_t mask, uint64_t value);
// Lanes that have returned are not waited for.
void meet_rest_of_warp();
void meet_block();

template <class T> T read_lane(uint32_t mask, T value, uint32_t lane) {
  uint64_t bits = 0;
  std::memcpy(&bits, &value, sizeof value);
  std::memcpy(&value, &meet_warp(mask, bits)[lane % 32], sizeof value);
  return value;
}
template <class T, class Operation> T update(T* address, Operation operation) {
  const T old = *address;
  *address = operation(old);
  return old;
}
}  // namespace emulator

using std::max;
using std::min;
template <class T> T* shared_memory() { return static_cast<T*>(emulator::shared); }
template <class T> T __ldg(const T* address) { return *address; }
template <class T> T __ldcg(const T* address) { return *address; }
inline void __threadfence() {}
inline void publish(uint32_t* counter, uint32_t value) { *counter = value; }
// Blocks run one after another, so a wait would never end.
inline uint32_t wait_for(const uint32_t* counter, uint32_t least) {
  if (*counter < least) std::abort();
  return *counter;
}
inline void __syncthreads() { emulator::meet_block(); }
inline void __syncwarp() { emulator::meet_rest_of_warp(); }

template <class T> T __shfl_sync(uint32_t mask, T value, uint32_t lane, uint32_t width = 32) {
  return emulator::read_lane(mask, value, threadIdx.x / width * width + lane % width);
}
template <class T> T __shfl_up_sync(uint32_t mask, T value, uint32_t by, uint32_t width = 32) {
  return emulator::read_lane(mask, value, threadIdx.x % width >= by ? threadIdx.x - by : threadIdx.x);
}
template <class T> T __shfl_down_sync(uint32_t mask, T value, uint32_t by, uint32_t width = 32) {
  return emulator::read_lane(mask, value, threadIdx.x % width + by < width ? threadIdx.x + by : threadIdx.x);
}
template <class T> T __shfl_xor_sync(uint32_t mask, T value, uint32_t bits) {
  return emulator::read_lane(mask, value, threadIdx.x ^ bits);
}
inline uint32_t __ballot_sync(uint32_t mask, bool vote) {
  const uint64_t* votes = emulator::meet_warp(mask, vote);
  uint32_t ballot = 0;
  for (int lane = 0; lane < 32; lane++) ballot |= uint32_t(votes[lane]) << lane;
  return ballot;
}
inline bool __any_sync(uint32_t mask, bool vote) { return __ballot_sync(mask, vote) != 0; }
inline bool __all_sync(uint32_t mask, bool vote) { return __ballot_sync(mask, vote) == ~0u; }

template <class T, class U> T atomicAdd(T* at, U value) { return emulator::update(at, [&](T old) { return T(old + value); }); }
template <class T, class U> T atomicOr(T* at, U value) { return emulator::update(at, [&](T old) { return T(old | value); }); }
template <class T, class U> T atomicMax(T* at, U value) { return emulator::update(at, [&](T old) { return max(old, T(value)); }); }
template <class T, class U> T atomicMin(T* at, U value) { return emulator::update(at, [&](T old) { return min(old, T(value)); }); }
template <class T, class U> T atomicExch(T* at, U value) { return emulator::update(at, [&](T) { return T(value); }); }

inline int __popc(uint32_t bits) { return __builtin_popcount(bits); }
inline int __popcll(uint64_t bits) { return __builtin_popcountll(bits); }
inline int __ffs(uint32_t bits) { return __builtin_ffs(bits); }
inline int __ffsll(uint64_t bits) { return __builtin_ffsll(bits); }
inline int __clz(uint32_t bits) { return bits ? __builtin_clz(bits) : 32; }
inline uint32_t __umulhi(uint32_t a, uint32_t b) { return uint64_t(a) * b >> 32; }
inline uint32_t __funnelshift_l(uint32_t low, uint32_t high, uint32_t by) { return (uint64_t(high) << 32 | low) << (by & 31) >> 32; }
inline uint32_t __funnelshift_r(uint32_t low, uint32_t high, uint32_t by) { return (uint64_t(high) << 32 | low) >> (by & 31); }
inline uint32_t __byte_perm(uint32_t low, uint32_t high, uint32_t selector) {
  uint32_t result = 0;
  for (int i = 0; i < 4; i++) result |= uint32_t(uint8_t((uint64_t(high) << 32 | low) >> 8 * (selector >> 4 * i & 7))) << 8 * i;
  return result;
}

inline uint32_t dot2(int pair, uint32_t factors, uint32_t bytes, uint32_t sum) {
  bytes >>= 16 * pair;
  return sum + (factors & 0xffff) * int8_t(bytes) + (factors >> 16) * int8_t(bytes >> 8);
}
inline int __dp4a(int a, int b, int sum) {
  uint32_t total = sum;
  for (int shift = 0; shift < 32; shift += 8) total += int8_t(a >> shift) * int8_t(b >> shift);
  return total;
}
inline int __dp2a_lo(int halves, int bytes, int sum) {
  return sum + int16_t(halves) * int8_t(bytes) + int16_t(halves >> 16) * int8_t(bytes >> 8);
}
// As kernels/halves.cuh has it before Hopper, where a cell outside its range would compare wrongly.
inline uint32_t max2(uint32_t a, uint32_t b) {
  if (max({a >> 16, b >> 16, a & 0xffff, b & 0xffff}) >= 0x7c00) std::abort();
  return max(a >> 16, b >> 16) << 16 | max(a & 0xffff, b & 0xffff);
}
inline int __vimax3_s32(int a, int b, int c) { return max(max(a, b), c); }
inline int __vimax3_s32_relu(int a, int b, int c) { return max(max(a, b), max(c, 0)); }
inline int __viaddmax_s32(int a, int b, int c) { return max(a + b, c); }
template <class Operation> uint32_t on_signed_halves(uint32_t a, uint32_t b, uint32_t c, Operation operation) {
  const auto half = [&](int by) { return uint32_t(uint16_t(operation(int16_t(a >> by), int16_t(b >> by), int16_t(c >> by)))) << by; };
  return half(0) | half(16);
}
inline uint32_t __vimax3_s16x2(uint32_t a, uint32_t b, uint32_t c) { return on_signed_halves(a, b, c, __vimax3_s32); }
inline uint32_t __viaddmax_s16x2(uint32_t a, uint32_t b, uint32_t c) {
  return on_signed_halves(a, b, c, [](int a, int b, int c) { return max<int>(int16_t(a + b), c); });
}
