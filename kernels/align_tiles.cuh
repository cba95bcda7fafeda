// Fills one large block of one pair with the whole device: a launch for each antidiagonal of tiles, and a warp a tile.
// Only the borders exist. Each tile turns its part of the top one into its bottom, and of the left one into its right.
#pragma once
#include "align_strip.cuh"

namespace align {
constexpr u32 TILE = WARP * ROWS;

// What a row of tiles hands on to its next tile.
struct TileRow {
  End best;
  int corner;
};

// In `top` and `left` a cell has its score, and that of a gap into the next cell. In the lines the gap ends in the cell.
struct Tiles {
  Costs costs;
  const u8* query;
  const u8* subject;
  int2* top;
  int2* left;  // With room for whole strips.
  TileRow* tile_rows;
  int2* top_lines;   // [line][column]; null if no lines are kept.
  int2* left_lines;  // [line][1 + row]. The host fills in the first of each.
  u32 rows, columns;
  u32 rows_apart, columns_apart;  // Between lines; multiples of a tile.
  u32 diagonal, first_tile_row;
};

DEVICE void keep_line(const Tiles& p, const int2* border, u32 len, int2* line) {
  for (u32 at = threadIdx.x; at < len; at += WARP) line[at] = {border[at].x, border[at].y + p.costs.extend};
}

template <bool IS_LOCAL, int PLANES> DEVICE void fill_tile(const Tiles& p) {
  const u32 lane = threadIdx.x, tile_row = p.first_tile_row + blockIdx.x;
  const u32 top_row = tile_row * TILE, first_row = top_row + lane * ROWS, first_column = (p.diagonal - tile_row) * TILE;
  const u32 tile_rows = min(TILE, p.rows - top_row), columns = min(TILE, p.columns - first_column);
  const int rows = p.rows - first_row;
  int2 *top = p.top + first_column, *left = p.left + first_row;
  if (p.top_lines && top_row % p.rows_apart == 0) {
    keep_line(p, top, columns, p.top_lines + u64(top_row / p.rows_apart) * p.columns + first_column);
  }
  if (p.top_lines && first_column % p.columns_apart == 0) {
    keep_line(p, p.left + top_row, tile_rows, p.left_lines + u64(first_column / p.columns_apart) * (1 + p.rows) + 1 + top_row);
  }

  TileRow state = p.tile_rows[tile_row];
  Strip<IS_LOCAL ? Finds::LocalEnd : Finds::Nothing, false, PLANES> strip(p.costs);
  strip.build_profile(p.query + first_row, rows);
  int2 entering[ROWS];
#pragma unroll
  for (int r = 0; r < ROWS; r++) entering[r] = r < rows ? left[r] : int2{0, 0};
  int corner = __shfl_up_sync(ALL_LANES, entering[ROWS - 1].x, 1);
  if (lane == 0) corner = state.corner;
  state.corner = top[columns - 1].x;
  __syncwarp();

  const auto begin = [&] {
    strip.corner = corner, strip.found = {state.best.score, 0, 0};
#pragma unroll
    for (int r = 0; r < ROWS; r++) strip.H[r] = entering[r].x, strip.E[r] = entering[r].y;
  };
  const u32 last_lane = (tile_rows - 1) / ROWS, written = lane == last_lane ? columns : 0;
  const auto done = [&](u32, u32 column, Moves) {
    if (column < written && rows >= ROWS) top[column] = {strip.H[ROWS - 1], strip.F};
    if (column < written && rows < ROWS) top[column].x = strip.cell(rows - 1);
    if (column != columns - 1 || rows <= 0) return;
#pragma unroll
    for (int r = 0; r < ROWS; r++) left[r] = {strip.H[r], strip.E[r]};
    if (strip.found.column > 0) state.best = {strip.found.score, first_row + strip.found.row, first_column + strip.found.column};
  };
  strip.template sweep<true>(p.subject + first_column, columns, lane, (columns + last_lane + 3) / 4 * 4, {top, 1, 0, 0}, begin, done);

  if (IS_LOCAL) state.best.gather(lane, WARP);
  if (lane == 0) p.tile_rows[tile_row] = state;
}
}  // namespace align
