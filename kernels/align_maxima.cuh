// The highest cell of each tile of a long local pair. A warp takes a band, which is one row of tiles, and fills one of
// its tiles in each launch. Both sequences fill whole tiles, and all borders start as zero.
#pragma once
#include "align_tiles.cuh"

namespace align {
// In tiles.
struct Band {
  u32 row, first_column, columns;
  u32 delay;  // Bands of its window above it.
  u32 top;    // Where its window's top border lies.
};

// A pair of letters that no path may use, counted from its tile's first.
struct alignas(4) Mark {
  u16 column, row;
};

struct Maxima {
  Costs costs;
  const u8* query;
  const u8* subject;
  const Band* bands;
  int2* tops;
  int2* lefts;  // [band][row]
  int* corners;
  const u32* first_marks;  // [column][row]; null if there are no marks.
  const Mark* marks;       // In order. Each tile's end with one that lies in no column, and so does the first.
  int* maxima;             // [column][row]
  u32 down, diagonal;
};

template <int PLANES, bool HAS_MARKS> DEVICE int highest_cell(const Maxima& p, const Band& band, u32 step, const Mark* mark) {
  const u32 lane = threadIdx.x;
  int2 *top = p.tops + u64(band.top + step) * TILE, *left = p.lefts + u64(blockIdx.x) * TILE + lane * ROWS;
  Strip<Finds::LocalScore, false, PLANES> strip(p.costs);
  strip.build_profile(p.query + u64(band.row) * TILE + lane * ROWS, ROWS);
  int2 entering[ROWS];
#pragma unroll
  for (int r = 0; r < ROWS; r++) entering[r] = left[r];
  int corner = __shfl_up_sync(ALL_LANES, entering[ROWS - 1].x, 1);
  if (lane == 0) corner = p.corners[blockIdx.x], p.corners[blockIdx.x] = top[TILE - 1].x;
  __syncwarp();

  // The last column's scores serve only as the diagonal of the next one.
  const auto forbid_pairs = [&](u32 column) {
    constexpr int NEVER = -(1 << 30);
    for (; HAS_MARKS && mark->column == column; mark++) {
      const u32 row = mark->row - lane * ROWS;
      if (row == 0) strip.corner = NEVER;
#pragma unroll
      for (u32 r = 1; r < ROWS; r++) strip.H[r - 1] = row == r ? NEVER : strip.H[r - 1];
    }
  };
  const auto begin = [&] {
    strip.corner = corner, strip.found.score = 0;
#pragma unroll
    for (int r = 0; r < ROWS; r++) strip.H[r] = entering[r].x, strip.E[r] = entering[r].y;
    forbid_pairs(0);
  };
  int best = 0;
  const u32 written = lane == WARP - 1 ? TILE : 0;
  const auto done = [&](u32, u32 column, Moves) {
    if (column < written) top[column] = {strip.H[ROWS - 1], strip.F};
    if (HAS_MARKS && column < TILE - 1) forbid_pairs(column + 1);
    if (column != TILE - 1) return;
#pragma unroll
    for (int r = 0; r < ROWS; r++) left[r] = {strip.H[r], strip.E[r]};
    best = strip.found.score;
  };
  strip.template sweep<true>(p.subject + u64(band.first_column + step) * TILE, TILE, lane, TILE + WARP, {top, 1, 0, 0}, begin, done);
  for (u32 bit = 1; bit < WARP; bit *= 2) best = max(best, __shfl_xor_sync(ALL_LANES, best, bit));
  return best;
}

template <int PLANES> DEVICE void find_maxima(const Maxima& p) {
  const Band band = p.bands[blockIdx.x];
  const u32 step = p.diagonal - band.delay;
  if (step >= band.columns) return;
  const u64 tile = u64(band.first_column + step) * p.down + band.row;
  const u32 first_mark = p.first_marks ? p.first_marks[tile] : 0;
  const int best = first_mark ? highest_cell<PLANES, true>(p, band, step, p.marks + first_mark)
                              : highest_cell<PLANES, false>(p, band, step, nullptr);
  if (threadIdx.x == 0) atomicMax(reinterpret_cast<u32*>(p.maxima + tile), u32(best));
}
}  // namespace align
