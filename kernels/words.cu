// Word hits between DNA queries and a batch, for seeded search. src/search/seeded/cpu.rs does the same.
#include "common.cuh"

namespace words {

// Bases of a hit's window of 64 that lie before its word.
constexpr u32 BEFORE = 24;
constexpr u32 THREADS = 256;
constexpr int MOST_RUNS = 8;

// 32 bases as planes of bits. One empty group comes before a text, and two after it.
struct Bases {
  u32 high, low, known;
};

struct Window {
  u64 high, low, known;
};

// For the differences among eight bases: the best score of a start of them, and the score of all.
struct alignas(4) Step {
  short best, sum;
};

struct Hit {
  u32 at, place;
};

struct Pack {
  const uint4* text;
  Bases* planes;
  u32 len, groups;
};

struct Find {
  const Bases* text;
  // In words of four letters.
  const u32* piece_starts;
  const Bases* queries;
  const Step* steps;
  // For each 32 words, a bit for those that occur, and how many occur before them.
  const uint2* occurring;
  const u32* starts;
  const u32* places;
  const u32* indexed;
  Hit* hits;
  unsigned long long* count;
  u32 masks[MOST_RUNS], shifts[MOST_RUNS];
  u32 runs, shape, weight, stride;
  int trigger;
  u32 pieces, from, to;
  u64 capacity;
};

DEVICE Window window_at(const Bases* planes, u32 at) {
  const Bases* first = planes + (at + 32 - BEFORE) / 32;
  const Bases a = first[0], b = first[1], c = first[2];
  const u32 shift = (at + 32 - BEFORE) % 32;
  auto join = [shift](u32 x, u32 y, u32 z) {
    return __funnelshift_r(x, y, shift) | u64(__funnelshift_r(y, z, shift)) << 32;
  };
  return {join(a.high, b.high, c.high), join(a.low, b.low, c.low), join(a.known, b.known, c.known)};
}

DEVICE int window_score(const Step* steps, u64 differing) {
  int after = 0, before = 0;
#pragma unroll
  for (int byte = 7; byte >= int(BEFORE / 8); --byte) {
    const Step step = steps[differing >> 8 * byte & 255];
    after = max(int(step.best), step.sum + after);
  }
#pragma unroll
  for (int byte = 0; byte < int(BEFORE / 8); ++byte) {
    const Step step = steps[256 + (differing >> 8 * byte & 255)];
    before = max(int(step.best), step.sum + before);
  }
  return after + before;
}

DEVICE u32 offset_in_piece(const Find& p, u32 at) {
  u32 low = 0, high = p.pieces;
  while (high - low > 1) {
    const u32 middle = (low + high) / 2;
    if (4 * p.piece_starts[middle] <= at) low = middle;
    else high = middle;
  }
  return at - 4 * p.piece_starts[low];
}

}  // namespace words

KERNEL(pack_bases, words::Pack, words::THREADS, 1) {
  constexpr u32 HIGH = 1 << 7 | 1 << 20 | 1 << 21, LOW = 1 << 3 | 1 << 20 | 1 << 21, KNOWN = HIGH | LOW | 1 << 1;
  for (u32 group = blockIdx.x * blockDim.x + threadIdx.x; group < p.groups; group += gridDim.x * blockDim.x) {
    words::Bases bases = {0, 0, 0};
    if (group > 0 && 32 * (group - 1) < p.len) {
      const uint4 halves[2] = {p.text[2 * group - 2], p.text[2 * group - 1]};
      const u32 letters = p.len - 32 * (group - 1);
#pragma unroll
      for (u32 at = 0; at < 32; ++at) {
        const u32 code = at < letters ? word_of(halves[at / 16], at / 4 % 4) >> 8 * (at % 4) & 31 : 0;
        bases.high |= (HIGH >> code & 1) << at;
        bases.low |= (LOW >> code & 1) << at;
        bases.known |= (KNOWN >> code & 1) << at;
      }
    }
    p.planes[group] = bases;
  }
}

KERNEL(find_words, words::Find, words::THREADS, 4) {
  using words::BEFORE;
  words::Step* steps = shared_memory<words::Step>();
  for (u32 at = threadIdx.x; at < 512; at += blockDim.x) steps[at] = p.steps[at];
  __syncthreads();
  for (u32 at = p.from + blockIdx.x * blockDim.x + threadIdx.x; at < p.to; at += gridDim.x * blockDim.x) {
    const words::Window text = words::window_at(p.text, at);
    if ((u32(text.known >> BEFORE) & p.shape) != p.shape) continue;
    u32 word = 0;
    for (u32 run = 0; run < p.runs; ++run) {
      const u32 shift = BEFORE + p.shifts[run];
      word |= (u32(text.high >> shift) & p.masks[run]) << p.weight | (u32(text.low >> shift) & p.masks[run]);
    }
    const uint2 occurring = p.occurring[word / 32];
    const u32 bit = 1u << word % 32;
    if (!(occurring.x & bit)) continue;
    const u32 rank = occurring.y + __popc(occurring.x & (bit - 1));
    for (u32 entry = p.starts[rank], end = p.starts[rank + 1]; entry < end; ++entry) {
      const u32 place = p.places[entry], earlier = place - p.stride;
      const words::Window own = words::window_at(p.queries, place);
      const u64 differing = (text.high ^ own.high) | (text.low ^ own.low) | ~(text.known & own.known);
      if (words::window_score(steps, differing) < p.trigger) continue;
      const bool follows_a_hit = (u32(differing >> (BEFORE - p.stride)) & p.shape) == 0 &&
                                 (p.indexed[earlier / 32] >> earlier % 32 & 1) && words::offset_in_piece(p, at) >= p.stride;
      if (follows_a_hit) continue;
      const u64 slot = atomicAdd(p.count, 1ull);
      if (slot < p.capacity) p.hits[slot] = {at, place};
    }
  }
}
