// Exact Smith-Waterman scores of listed pairs in 32-bit cells, for any lengths, matrix and gap costs.
//
// A warp takes a pair. It goes down the query in bands of 256 rows, eight to a lane. A lane does two columns a step,
// and trails the one above it by a step. Columns in flight have seats in shared memory, as in a sweep, and half of the
// seats are refilled every 32 steps. 3.5 max instructions a cell.
#pragma once
#include "common.cuh"

// A subject starts at an even offset, and is padded to an even length.
struct Pair {
  u32 query, query_len, subject, subject_len;
};

struct Rescore {
  const u8* text;
  const u32* queries;  // For each position, its row of the matrix.
  const int16_t* matrix;
  const Pair* pairs;
  u32* scores;
  int4* borders;  // A band's last row: `border_len` entries of two columns for each warp of the grid.
  u32* next_pair;
  u64 rows_per_pair;  // Of the matrix, or 0 if all pairs share one.
  u32 pair_count, border_len;
  int first_gap, extend;
};

constexpr int RESCORE_ROWS = 8, RESCORE_SEATS = 2 * WARP;

// One for each warp.
struct RescoreShared {
  uint4 profile[CODES][WARP];
  int4 cells[RESCORE_SEATS];   // H and F of one column, and of the next.
  u32 letters[RESCORE_SEATS];  // In the low two bytes.
};

// A lane reads only what it wrote, so the profile needs no barrier.
DEVICE void build_band_profile(const Rescore& p, const Pair& pair, const int16_t* matrix, u32 row, uint4* profile) {
  const uint4* scores[RESCORE_ROWS];
#pragma unroll
  for (int r = 0; r < RESCORE_ROWS; r++) {
    scores[r] = reinterpret_cast<const uint4*>(matrix + 32 * (row + r < pair.query_len ? p.queries[pair.query + row + r] : 0));
  }
#pragma unroll
  for (int first = 0; first < CODES; first += 8) {
    uint4 eight[RESCORE_ROWS];
#pragma unroll
    for (int r = 0; r < RESCORE_ROWS; r++) eight[r] = __ldg(scores[r] + first / 8);
#pragma unroll
    for (int k = 0; k < 8; k++) {
      const auto rows = [&](int r) {
        return __byte_perm(word_of(eight[r], k / 2), word_of(eight[r + 1], k / 2), k % 2 ? 0x7632 : 0x5410);
      };
      if (first + k < CODES) profile[(first + k) * WARP] = {rows(0), rows(2), rows(4), rows(6)};
    }
  }
}

DEVICE int score_band(const Rescore& p, const Pair& pair, const int16_t* matrix, u32 first_row, int4* border) {
  const u32 lane = threadIdx.x % WARP, rows_left = pair.query_len - first_row, twos = (pair.subject_len + 1) / 2;
  RescoreShared& shared = shared_memory<RescoreShared>()[threadIdx.x / WARP];
  build_band_profile(p, pair, matrix, first_row + lane * RESCORE_ROWS, &shared.profile[0][lane]);
  const u32 profile_bytes = threadIdx.x / WARP * sizeof shared + lane * sizeof(uint4);
  const u16* subject = reinterpret_cast<const u16*>(p.text + pair.subject);
  const bool reads = first_row > 0, writes = rows_left > WARP * RESCORE_ROWS;
  const int steps = twos + min(WARP, (rows_left + RESCORE_ROWS - 1) / RESCORE_ROWS) - 1;

  int H[RESCORE_ROWS] = {}, E[RESCORE_ROWS] = {}, corner = 0, best = 0;
  // Gives the lowest row's H and F for those above the lane.
  const auto column = [&](u32 profile_offset, int& above, int& F) {
    const uint4 scores = *reinterpret_cast<const uint4*>(shared_memory<char>() + profile_offset);
    int diagonal = corner;
    corner = above;
#pragma unroll
    for (int r = 0; r < RESCORE_ROWS; r++) {
      const int matched = __dp2a_lo(int(word_of(scores, r / 2)), r % 2 ? 0x100 : 1, diagonal);
      diagonal = H[r];
      H[r] = __vimax3_s32_relu(matched, E[r], F);
      const int opened = H[r] - p.first_gap;
      E[r] = __viaddmax_s32(E[r], -p.extend, opened);
      F = __viaddmax_s32(F, -p.extend, opened);
      if (r % 2) best = __vimax3_s32(best, H[r], H[r - 1]);
    }
    above = H[RESCORE_ROWS - 1];
  };

  for (int first = -int(WARP); first < int(twos) + RESCORE_SEATS; first += WARP) {
    // Outside the subject a lane sees padding, which cannot raise a score. Places before it wrap around.
    const u32 arriving = first + lane, leaving = arriving - RESCORE_SEATS, own = arriving % RESCORE_SEATS;
    if (writes && leaving < twos) border[leaving] = shared.cells[own];
    shared.cells[own] = reads && arriving < twos ? border[arriving] : int4{0, 0, 0, 0};
    shared.letters[own] = arriving < twos ? __ldg(subject + arriving) : 0;
    __syncwarp();
#pragma unroll 2
    for (int step = max(first, 0); step < min(first + int(WARP), steps); step++) {
      const u32 seat = (step - lane) % RESCORE_SEATS, letters = shared.letters[seat];
      int4 cells = shared.cells[seat];
      column(dot2(0, sizeof shared.profile[0], letters, profile_bytes), cells.x, cells.y);
      column(dot2(0, sizeof shared.profile[0] << 16, letters, profile_bytes), cells.z, cells.w);
      shared.cells[seat] = cells;
      __syncwarp();
    }
  }
  return best;
}

DEVICE void rescore_pairs(const Rescore& p) {
  int4* border = p.borders + u64(blockIdx.x * blockDim.x + threadIdx.x) / WARP * p.border_len;
  for (u32 index; (index = take_tickets(p.next_pair, 1)) < p.pair_count;) {
    const Pair pair = p.pairs[index];
    int best = 0;
    const int16_t* matrix = p.matrix + 32 * p.rows_per_pair * index;
    for (u32 row = 0; row < pair.query_len; row += WARP * RESCORE_ROWS) {
      best = max(best, score_band(p, pair, matrix, row, border));
    }
    for (u32 bit = 1; bit < WARP; bit *= 2) best = max(best, __shfl_xor_sync(ALL_LANES, best, bit));
    if (threadIdx.x % WARP == 0) p.scores[index] = best;
  }
}
