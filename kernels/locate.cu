// The filters of `locate`. They list every (start, probe) that can match and few others; the host confirms those.
// The tables are those of src/locate/filter and edits, and the parameters have twins in src/locate/gpu_tables.rs.
#include "common.cuh"

namespace locate {

constexpr u32 THREADS = 256;
constexpr u32 CODES_PER_THREAD = 32;

// Where the candidates that start in [first, end) go. A count above the capacity tells the host to try a shorter range.
struct Output {
  u64* candidates;
  u32* count;
  u32 capacity, first, end, mismatches;
};

// False once the buffer is full. The thread must then stop, so that the count cannot wrap.
DEVICE bool emit(const Output& output, u32 start, u32 probe) {
  const u32 slot = atomicAdd(output.count, 1u);
  if (slot >= output.capacity) return false;
  output.candidates[slot] = u64(start) << 32 | probe;
  return true;
}

// The 32 codes from `place`, a multiple of 32, as eight words. Past `len`, a multiple of four, they are padding.
DEVICE void load_codes(const u8* text, u32 place, u32 len, u32 (&words)[8]) {
  if (place + CODES_PER_THREAD <= len) {
    const uint4 low = __ldg(reinterpret_cast<const uint4*>(text + place));
    const uint4 high = __ldg(reinterpret_cast<const uint4*>(text + place) + 1);
#pragma unroll
    for (int i = 0; i < 4; i++) words[i] = word_of(low, i), words[4 + i] = word_of(high, i);
  } else {
#pragma unroll
    for (u32 i = 0; i < 8; i++) words[i] = place + 4 * i < len ? __ldg(reinterpret_cast<const u32*>(text + place) + i) : 0;
  }
}

#include "locate_planes.cuh"
#include "locate_wu_manber.cuh"
#include "locate_edits.cuh"

}  // namespace locate
