// The best single alignment of each candidate.
//
// A warp takes a candidate. Each lane keeps a group of eight nodes in registers, and runs one residue behind the lane
// before it. A longer model goes in strips of 32 groups, which hand their last node's states on through memory.
#pragma once
#include "hmm_ungapped.cuh"

namespace hmm {
constexpr u32 VITERBI_THREADS = 128, BORDER = 4096;
constexpr int GROUP = 8, NEVER = -32768, UNKNOWN = -(1 << 30);
enum { MM, MI, MD, IM, II, DM, DD, ENTRY };

struct Model {
  // In `table`: each node's transitions, and then each code's emissions for each group.
  u32 first, groups;
};

struct Viterbi {
  const u8* text;
  const Target* targets;
  const Model* models;
  const uint4* table;
  Candidate* candidates;
  u32* tickets;
  u32* borders;  // BORDER for each warp.
  u64 count;
};

DEVICE int half_of(const uint4& words, int index) {
  const u32 word = word_of(words, index / 2);
  return index % 2 ? int(word) >> 16 : int(int16_t(word));
}

// Above 16 bits a score counts as infinite, and below them it is of no use.
DEVICE u32 narrowed(int score) { return u32(min(max(score, NEVER), -NEVER - 1)) & 0xffff; }

DEVICE int strip(const Viterbi& p, const Model model, u32 first_group, const Target& target, u32* border) {
  const u32 lane = threadIdx.x % WARP, lanes = min(model.groups - first_group, WARP), group = first_group + min(lane, lanes - 1);
  const uint4* emissions = p.table + model.first + GROUP * model.groups + group;
  const u8* residues = p.text + 4 * u64(target.first_word);
  int to[GROUP][8], m[GROUP], i[GROUP], d[GROUP];
#pragma unroll
  for (int node = 0; node < GROUP; node++) {
    const uint4 packed = __ldg(p.table + model.first + GROUP * group + node);
#pragma unroll
    for (int kind = 0; kind < 8; kind++) to[node][kind] = half_of(packed, kind);
    m[node] = i[node] = d[node] = NEVER;
  }
  int arriving = NEVER, deleted = NEVER, best = 2 * NEVER;
  const u32 last = target.len - 1;
  uint4 next = __ldg(emissions + __ldg(residues) * model.groups);
  u32 next_code = __ldg(residues + min(1u, last));
  for (u32 step = 0; step < last + lanes; step++) {
    arriving = __shfl_up_sync(ALL_LANES, arriving, 1);
    deleted = __shfl_up_sync(ALL_LANES, deleted, 1);
    const u32 row = step - lane;
    if (row > last || lane >= lanes) continue;
    if (lane == 0) {
      const u32 both = first_group > 0 ? border[row] : 0x80008000;
      arriving = int16_t(both), deleted = int(both) >> 16;
    }
    const uint4 scores = next;
    next = __ldg(emissions + next_code * model.groups);
    next_code = __ldg(residues + min(row + 2, last));
#pragma unroll
    for (int node = 0; node < GROUP; node++) {
      const int* own = to[node];
      const int matched = max(arriving, own[ENTRY]) + half_of(scores, node);
      arriving = __viaddmax_s32(m[node], own[MM], __viaddmax_s32(i[node], own[IM], d[node] + own[DM]));
      i[node] = __viaddmax_s32(m[node], own[MI], i[node] + own[II]);
      m[node] = matched, d[node] = deleted;
      deleted = __viaddmax_s32(deleted, own[DD], matched + own[MD]);
      best = max(best, matched);
    }
    if (lane == WARP - 1 && first_group + WARP < model.groups) border[row] = narrowed(arriving) | narrowed(deleted) << 16;
  }
  return best;
}

DEVICE void viterbi(const Viterbi& p) {
  u32* border = p.borders + u64(blockIdx.x * blockDim.x + threadIdx.x) / WARP * BORDER;
  for (u32 ticket; (ticket = take_tickets(p.tickets, 1)) < p.count;) {
    const Model model = p.models[p.candidates[ticket].model];
    const Target target = p.targets[p.candidates[ticket].piece];
    int best = UNKNOWN;
    for (u32 group = 0; group < model.groups && (model.groups <= WARP || target.len <= BORDER); group += WARP) {
      best = max(best, strip(p, model, group, target, border));
      __syncwarp();
    }
    for (u32 bits = WARP / 2; bits > 0; bits /= 2) best = max(best, __shfl_xor_sync(ALL_LANES, best, bits));
    if (threadIdx.x % WARP == 0) p.candidates[ticket].alignment = best;
  }
}
}  // namespace hmm
