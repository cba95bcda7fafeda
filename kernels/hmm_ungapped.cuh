// The best ungapped segment of every model in every piece.
//
// A tile is 64 runs of NODES consecutive nodes, and holds as many models as fit. A warp takes a piece through a tile: each
// lane has run `lane` in the low halves of its registers, and run `lane + 32` in the high halves.
#pragma once
#include "common.cuh"
#include "halves.cuh"

namespace hmm {
constexpr u32 UNGAPPED_THREADS = 256, NO_MODEL = ~0u;

struct Target {
  u32 first_word, len;
  // What its length adds to the cost of a second segment, and in 256ths to the score that passes.
  int restart, need;
};

struct Run {
  u32 model;
  int restart, need;
  // For a tile's first run, what the node before it is assumed to score.
  u32 inflow;
};

struct Candidate {
  u32 model, piece;
  int segment, alignment;
};

struct Ungapped {
  const u32* text;
  const Target* targets;
  const uint4* scores;  // [tile][code][NODES / 4][lane]
  const Run* runs;
  Candidate* candidates;
  u32* counters;  // Of the candidates, of Viterbi's tickets, and of each tile's.
  u32 first_piece, pieces, tiles, capacity;
};

#if __CUDA_ARCH__ >= 900 || defined(SEQSWEEP_EMULATED)
DEVICE u32 as_addend(u32 scores) { return scores; }
DEVICE u32 add_or_zero(u32 cells, u32 scores) { return __viaddmax_s16x2(cells, scores, 0); }
DEVICE u32 highest(u32 a, u32 b, u32 c) { return __vimax3_s16x2(a, b, c); }
#else
// Older GPUs add the halves as floats, whose bits count as integers do up to 2,047. Scores above 255 are all alike.
// A negative score needs a sign and a magnitude, and the least becomes minus infinity.
DEVICE u32 as_addend(u32 scores) {
  const auto half = [](int score) -> u32 { return score >= 0 ? score : 0x8000 | min(-score, 0x7c00); };
  return half(int16_t(scores)) | half(int16_t(scores >> 16)) << 16;
}
DEVICE u32 add_or_zero(u32 cells, u32 scores) {
  u32 sum;
#if __CUDA_ARCH__ >= 800
  asm("fma.rn.relu.f16x2 %0, %1, %2, %3;" : "=r"(sum) : "r"(cells), "r"(0x3c003c00), "r"(scores));
  return sum;
#else
  asm("add.f16x2 %0, %1, %2;" : "=r"(sum) : "r"(cells), "r"(scores));
  return max2(sum, 0);
#endif
}
DEVICE u32 highest(u32 a, u32 b, u32 c) { return max3(a, b, c); }
#endif

// Gives each of the lane's runs its best score.
template <int NODES> DEVICE u32 sweep(const u32* text, u32 words, u32 inflow) {
  const u32 lane = threadIdx.x % WARP, order = lane == 0 ? 0x1054 : 0x3210;
  const uint4* own_scores = shared_memory<uint4>() + lane;
  u32 cells[NODES] = {}, best = 0;
  for (u32 done = 0; done < words; done += WARP) {
    const u32 count = min(words - done, WARP), own_word = lane < count ? __ldg(text + done + lane) : 0;
    for (u32 at = 0; at < count; at++) {
      const u32 word = __shfl_sync(ALL_LANES, own_word, at);
#pragma unroll
      for (int byte = 0; byte < 4; byte++) {
        const uint4* row = own_scores + __byte_perm(word, 0, 0x4440 + byte) * (NODES / 4 * WARP);
        const u32 arriving = __byte_perm(__shfl_sync(ALL_LANES, cells[NODES - 1], lane + WARP - 1), inflow, order);
#pragma unroll
        for (int four = NODES / 4 - 1; four >= 0; four--) {
          const uint4 scores = row[four * WARP];
#pragma unroll
          for (int node = 4 * four + 3; node >= 4 * four; node--) {
            cells[node] = add_or_zero(node > 0 ? cells[node > 0 ? node - 1 : 0] : arriving, word_of(scores, node % 4));
            if (node % 2 == 0) best = highest(best, cells[node], cells[node + 1]);
          }
        }
      }
    }
  }
  return best;
}

// Lists each model of the tile that may pass: by this segment, or because a second one could add to it.
DEVICE void list(const Ungapped& p, const Run (&runs)[2], u32 best, u32 piece, const Target& target) {
  const int scores[2] = {int(best & 0xffff), int(best >> 16)};
  bool passes[2];
#pragma unroll
  for (int half = 0; half < 2; half++) {
    passes[half] = runs[half].model != NO_MODEL && (scores[half] > runs[half].restart + target.restart ||
                                                    256 * scores[half] >= runs[half].need + target.need);
  }
  while (const u32 lanes = __ballot_sync(ALL_LANES, passes[0] || passes[1])) {
    const u32 model = __shfl_sync(ALL_LANES, passes[0] ? runs[0].model : runs[1].model, __ffs(lanes) - 1);
    int top = 0;
#pragma unroll
    for (int half = 0; half < 2; half++) {
      if (runs[half].model == model) top = max(top, scores[half]), passes[half] = false;
    }
    for (u32 bits = WARP / 2; bits > 0; bits /= 2) top = max(top, __shfl_xor_sync(ALL_LANES, top, bits));
    const u32 place = take_tickets(p.counters, 1);
    if (threadIdx.x % WARP == 0 && place < p.capacity) p.candidates[place] = {model, piece, top, 0};
  }
}

// The blocks start at different tiles, and each goes on to the next tile that has pieces left.
template <int NODES> DEVICE void ungapped(const Ungapped& p) {
  constexpr u32 TILE = CODES * NODES / 4 * WARP;
  uint4* scores = shared_memory<uint4>();
  u32* has_work = reinterpret_cast<u32*>(scores + TILE);
  for (u32 step = 0; step < p.tiles; step++) {
    const u32 tile = (blockIdx.x * p.tiles / gridDim.x + step) % p.tiles;
    u32* tickets = p.counters + 2 + tile;
    __syncthreads();
    if (threadIdx.x == 0) *has_work = __ldcg(tickets) < p.pieces;
    __syncthreads();
    if (!*has_work) continue;
    for (u32 at = threadIdx.x; at < TILE; at += blockDim.x) {
      const uint4 four = __ldg(p.scores + u64(tile) * TILE + at);
      scores[at] = {as_addend(four.x), as_addend(four.y), as_addend(four.z), as_addend(four.w)};
    }
    __syncthreads();
    const Run* own = p.runs + tile * 2 * WARP + threadIdx.x % WARP;
    const Run runs[2] = {own[0], own[WARP]};
    for (u32 ticket; (ticket = take_tickets(tickets, 1)) < p.pieces;) {
      const Target target = p.targets[p.first_piece + ticket];
      const u32 best = sweep<NODES>(p.text + target.first_word, (target.len + 3) / 4, runs[0].inflow);
      list(p, runs, best, p.first_piece + ticket, target);
    }
  }
}
}  // namespace hmm
