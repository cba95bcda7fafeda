// Exact Smith-Waterman scores of listed pairs in 32-bit cells, for any lengths, matrix and gap costs.
//
// A warp takes a pair. It goes down the query in bands of 256 rows, eight to a lane, and each lane trails the one
// above it by a column. 3.5 max instructions a cell.
#pragma once
#include "common.cuh"

struct Pair {
  u32 query, query_len, subject, subject_len;
};

struct Rescore {
  const u8* text;
  const u32* queries;  // For each position, its row of the matrix.
  const int16_t* matrix;
  const Pair* pairs;
  u32* scores;
  int2* borders;  // A band's last row: `border_len` entries for each warp of the grid.
  u32* next_pair;
  u32 pair_count, border_len;
  int first_gap, extend;
};

constexpr int RESCORE_ROWS = 8;

DEVICE int score_band(const Rescore& p, const Pair& pair, u32 first_row, int2* border) {
  const u32 lane = threadIdx.x % WARP, row = first_row + lane * RESCORE_ROWS;
  // A lane reads only what it wrote, so the profile needs no barrier.
  uint4* profile = shared_memory<uint4>() + threadIdx.x / WARP * CODES * WARP + lane;
  const u32* scores[RESCORE_ROWS];
#pragma unroll
  for (int r = 0; r < RESCORE_ROWS; r++) {
    scores[r] = reinterpret_cast<const u32*>(p.matrix + 32 * (row + r < pair.query_len ? p.queries[pair.query + row + r] : 0));
  }
#pragma unroll 2
  for (int code = 0; code < CODES; code += 2) {
    u32 two[RESCORE_ROWS];
#pragma unroll
    for (int r = 0; r < RESCORE_ROWS; r++) two[r] = __ldg(scores[r] + code / 2);
#pragma unroll
    for (int odd = 0; odd < 2; odd++) {
      const auto rows = [&](int r) { return __byte_perm(two[r], two[r + 1], odd ? 0x7632 : 0x5410); };
      profile[(code + odd) * WARP] = {rows(0), rows(2), rows(4), rows(6)};
    }
  }

  const u32 rows_left = pair.query_len - first_row, lanes = min(WARP, (rows_left + RESCORE_ROWS - 1) / RESCORE_ROWS);
  const bool reads = lane == 0 && first_row > 0, writes = lane == WARP - 1 && rows_left > WARP * RESCORE_ROWS;
  const u8* subject = p.text + pair.subject;
  int H[RESCORE_ROWS] = {}, E[RESCORE_ROWS] = {}, F = 0, corner = 0, best = 0;
  u32 letter = lane == 0 ? subject[0] : 0;
  int2 above = reads ? border[0] : int2{0, 0};
  for (u32 step = 0; step < pair.subject_len + lanes - 1; step++) {
    // Outside the subject a lane sees padding, which cannot raise a score.
    const u32 column = step - lane;
    const uint4 column_scores = profile[letter * WARP];
    int diagonal = corner;
    corner = __shfl_up_sync(ALL_LANES, H[RESCORE_ROWS - 1], 1);
    F = __shfl_up_sync(ALL_LANES, F, 1);
    if (lane == 0) corner = above.x, F = above.y;
    const bool more = column + 1 < pair.subject_len;
    letter = more ? subject[column + 1] : 0;
    if (reads && more) above = border[column + 1];
#pragma unroll
    for (int r = 0; r < RESCORE_ROWS; r++) {
      const int matched = __dp2a_lo(int(word_of(column_scores, r / 2)), r % 2 ? 0x100 : 1, diagonal);
      diagonal = H[r];
      H[r] = __vimax3_s32_relu(matched, E[r], F);
      const int opened = H[r] - p.first_gap;
      E[r] = __viaddmax_s32(E[r], -p.extend, opened);
      F = __viaddmax_s32(F, -p.extend, opened);
      if (r % 2) best = __vimax3_s32(best, H[r], H[r - 1]);
    }
    if (writes && column < pair.subject_len) border[column] = {H[RESCORE_ROWS - 1], F};
  }
  __syncwarp();
  return best;
}

DEVICE void rescore_pairs(const Rescore& p) {
  int2* border = p.borders + u64(blockIdx.x * blockDim.x + threadIdx.x) / WARP * p.border_len;
  for (u32 index; (index = take_tickets(p.next_pair, 1)) < p.pair_count;) {
    const Pair pair = p.pairs[index];
    int best = 0;
    for (u32 row = 0; row < pair.query_len; row += WARP * RESCORE_ROWS) best = max(best, score_band(p, pair, row, border));
    for (u32 bit = 1; bit < WARP; bit *= 2) best = max(best, __shfl_xor_sync(ALL_LANES, best, bit));
    if (threadIdx.x % WARP == 0) p.scores[index] = best;
  }
}
