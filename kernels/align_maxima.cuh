// The highest cell of each tile of a long local pair. src/pairwise/gpu/maxima.rs explains the windows.
//
// A warp takes one band of 512 rows across a window. A lane does two columns a step, and trails the one above it by a
// step; columns in flight have seats in shared memory. Each band follows the one above through the window's border.
// Tickets go out band by band, so the warp that another waits for has always started.
#pragma once
#include "align_strip.cuh"
#include "halves.cuh"

namespace align {
constexpr u32 BAND = WARP * ROWS, SEATS = 2 * WARP;
// In place of a band's progress.
constexpr u32 OVERFLOWED = ~0u;

// In 16-bit cells a warp takes two windows. Each of these holds its value in both halves. The low half counts double,
// since no factor of `dot2` reaches 65,536.
struct InHalves {
  u32 zero;     // What stands for a score of 0, so that no half goes negative.
  u32 ceiling;  // The highest cell that cannot overflow before the next look.
  u32 first_gap, extend, minus_extend;
};

struct Maxima {
  Costs costs;         // For 16-bit cells the matrix is doubled.
  const u8* query;     // Whole bands.
  const u8* subject;   // From the lead of window 0 to the end of a last whole pair of windows.
  const u32* windows;  // Of this pass. With 16-bit cells each stands for the next one too.
  // [window % kept][row]: the column before a window and its last one, with the deletions into the next.
  int2 *entering, *leaving;
  int4* borders;  // [place in `windows`][column / 2]: a band's last row, with the insertions into the next.
  u32* progress;  // [ticket], in steps.
  u32* next_ticket;
  u32* stale;        // [window % kept]
  const u64* marks;  // Pairs that no path may use, as strip << 44 | column << 4 | row. In order, then all ones.
  int* maxima;
  u64 row_stride, column_stride;  // Of the maxima.
  u32 down, across, side;         // Of the tiles.
  u32 bands, width, lead, kept, window_count, mark_count, end_ticket;
  u32 resumes;  // Whether a window starts from `entering`, or sweeps its lead to guess that.
  InHalves halves;
};

// One for each warp, after the profiles.
struct Seats {
  int4 cells[SEATS];
  u32 letters[SEATS];
};

template <int HALVES, int PLANES> struct BandSweep {
  using Cells = Strip<Finds::LocalScore, false, PLANES>;
  const Maxima& p;
  const u32 lane = threadIdx.x % WARP, ticket, band, window;
  const u64 first_row = u64(band) * BAND + lane * ROWS, first_column = u64(window) * p.width;
  const int zero = HALVES == 2 ? p.halves.zero : 0;
  Cells strip;
  const u64* mark = p.marks;
  u32 marked_column = ~0u;

  DEVICE BandSweep(const Maxima& p, u32 ticket)
      : p(p), ticket(ticket), band(ticket / p.window_count), window(p.windows[ticket % p.window_count]), strip(p.costs) {}

  DEVICE int score(int cell, int half) const {
    return HALVES == 1 ? max(cell, 0) : (half ? cell >> 16 : (cell & 0xffff) / 2) - (zero >> 16);
  }

  DEVICE int2* column_of(int2* columns, int half) const { return columns + u64((window + half) % p.kept) * p.bands * BAND + first_row; }

  DEVICE void save(int2* columns) const {
#pragma unroll
    for (int half = 0; half < HALVES; half++) {
      int2* cells = column_of(columns, half);
#pragma unroll
      for (int r = 0; r < ROWS; r++) cells[r] = {score(strip.H[r], half), score(strip.E[r], half)};
    }
  }

  DEVICE u64 first_key(u32 column) const { return first_row / ROWS << 44 | (first_column + column) << 4; }

  DEVICE void read_mark() { marked_column = min(u64(~0u), (*mark - first_key(0)) >> 4); }

  DEVICE void find_marks(u32 column) {
    for (u32 count = p.mark_count; count > 0; count /= 2) {
      if (mark[count / 2] < first_key(column)) mark += count / 2 + 1, count--;
    }
    read_mark();
  }

  // The last column's scores serve only as the diagonal of the next one.
  DEVICE void forbid_pairs(u32 column) {
    constexpr int NEVER = -(1 << 30);
    for (; marked_column == column; mark++, read_mark()) {
      const u32 row = *mark % ROWS;
      if (row == 0) strip.corner = NEVER;
#pragma unroll
      for (u32 r = 1; r < ROWS; r++) strip.H[r - 1] = row == r ? NEVER : strip.H[r - 1];
    }
  }

  DEVICE void advance_halves(const uint4 low, const uint4 high, int above) {
    const u32 first_gap = p.halves.first_gap, extend = p.halves.extend, minus_extend = p.halves.minus_extend;
    u32 diagonal = strip.corner;
    strip.corner = above;
#pragma unroll
    for (int r = 0; r < ROWS; r++) {
      u32 paired = dot2(r / 2 % 2, r % 2 ? 1u << 16 : 1u, word_of(low, r / 4), diagonal);
      paired = dot2(r / 2 % 2, r % 2 ? 32768u << 16 : 32768u, word_of(high, r / 4), paired);
      diagonal = strip.H[r];
      strip.H[r] = max3(paired, strip.E[r], strip.F);
      const u32 opened = strip.H[r] - first_gap;
      strip.E[r] = max3(strip.E[r] - extend, opened, zero);
      strip.F = subtract_max(strip.F, extend, minus_extend, opened);
      if (r % 2) strip.found.score = max3(strip.found.score, strip.H[r], strip.H[r - 1]);
    }
  }

  // Turns the cells above the lane into its lowest.
  template <int SECOND> DEVICE void advance(u32 letters, int& above, int& insertion) {
    const auto scores = [&](int half) {
      const u32 offset = dot2(half, Cells::LETTER_BYTES << 16 * SECOND, letters, Cells::profile_offset());
      return reinterpret_cast<const uint4*>(shared_memory<char>() + offset);
    };
    strip.F = insertion;
    if (HALVES == 2) advance_halves(*scores(0), *scores(1), above);
    else strip.advance(scores(0), above, 0);
    above = strip.H[ROWS - 1], insertion = strip.F;
  }

  // `column` is the tile's, counted in the window.
  DEVICE void keep_maxima(int best, u32 column) const {
    for (u32 bit = 1; bit < p.side / ROWS; bit *= 2) {
      const int other = __shfl_xor_sync(ALL_LANES, best, bit);
      best = HALVES == 2 ? max2(best, other) : max(best, other);
    }
#pragma unroll
    for (int half = 0; half < HALVES; half++) {
      const u64 row = first_row / p.side, tile = (window + half) * u64(p.width / p.side) + column;
      if (first_row % p.side == 0 && row < p.down && tile < p.across) {
        p.maxima[row * p.row_stride + tile * p.column_stride] = score(best, half);
      }
    }
  }

  // Sweeps these twos of columns, counted from the start of the lead. False if a cell has grown too high.
  DEVICE bool sweep(u32 from, u32 twos) {
    Seats& seats = reinterpret_cast<Seats*>(shared_memory<char>() + blockDim.x / WARP * CODES * Cells::LETTER_BYTES)[threadIdx.x / WARP];
    const u16* subject = reinterpret_cast<const u16*>(p.subject + first_column) + from;
    int4* border = p.borders + u64(ticket % p.window_count) * ((p.lead + p.width) / 2) + from;
    const u32 tile_twos = p.side / 2;
    int of_last_tile = zero;
    for (u32 first = 0;; first += WARP) {
      const u32 arriving = first + lane, own = arriving % SEATS;
      if (first >= SEATS) {
        border[arriving - SEATS] = seats.cells[own];
        __syncwarp();
        if (lane == 0) publish(p.progress + ticket, from + first - WARP);
      }
      if (first > twos) return true;
      if (first < twos) {
        seats.letters[own] = __ldg(subject + arriving) | (HALVES == 2 ? __ldg(subject + p.width / 2 + arriving) << 16 : 0);
        const u32 above = band ? wait_for(p.progress + ticket - p.window_count, from + first + WARP) : 0;
        if (HALVES == 2 && __any_sync(ALL_LANES, above == OVERFLOWED)) return false;
        seats.cells[own] = band ? __ldcg(border + arriving) : int4{zero, zero, zero, zero};
      }
      __syncwarp();
#pragma unroll HALVES
      for (u32 step = 0; step < WARP; step++) {
        const u32 at = first + step - lane;
        if ((at & (tile_twos - 1)) == 0) of_last_tile = strip.found.score, strip.found.score = zero;
        if (at < twos) {
          int4 cells = seats.cells[at % SEATS];
          const u32 letters = seats.letters[at % SEATS];
          // With no branch between them, the two columns fill each other's waits.
          if (HALVES == 2 || marked_column / 2 != from + at) {
            advance<0>(letters, cells.x, cells.y), advance<1>(letters, cells.z, cells.w);
          } else {
            forbid_pairs(2 * (from + at)), advance<0>(letters, cells.x, cells.y);
            forbid_pairs(2 * (from + at) + 1), advance<1>(letters, cells.z, cells.w);
          }
          seats.cells[at % SEATS] = cells;
        }
        __syncwarp();
      }
      const u32 ceiling = p.halves.ceiling;
      if (HALVES == 2 && __any_sync(ALL_LANES, max3(strip.found.score, of_last_tile, ceiling) != ceiling)) return false;
      if (from > 0 && first > 0 && (first & (tile_twos - 1)) == 0) keep_maxima(of_last_tile, first / tile_twos - 1);
    }
  }

  DEVICE void run() {
    strip.build_profile(p.query + first_row, ROWS);
    const bool resumes = HALVES == 1 && p.resumes;
    const int2* entering = column_of(p.entering, 0);
    strip.corner = resumes && first_row ? entering[-1].x : zero, strip.found.score = zero;
#pragma unroll
    for (int r = 0; r < ROWS; r++) strip.H[r] = resumes ? entering[r].x : zero, strip.E[r] = resumes ? entering[r].y : zero;
    if (HALVES == 1) find_marks(resumes ? p.lead : 0);
#pragma unroll 1
    for (u32 is_lead = !resumes; is_lead <= 1; is_lead--) {
      if (!sweep(is_lead ? 0 : p.lead / 2, (is_lead ? p.lead : p.width) / 2)) {
        if (lane == 0) publish(p.progress + ticket, OVERFLOWED);
        if (lane < HALVES) p.stale[(window + lane) % p.kept] = 1;
        return;
      }
      save(is_lead ? p.entering : p.leaving);
    }
  }
};

template <int HALVES, int PLANES> DEVICE void find_maxima(const Maxima& p) {
  for (u32 ticket; (ticket = take_tickets(p.next_ticket, 1)) < p.end_ticket;) BandSweep<HALVES, PLANES>(p, ticket).run();
}

// Gives each of the windows the column that the one before it ended with, and marks it as stale if it had another.
DEVICE void hand_on_columns(const Maxima& p) {
  const u32 window = p.windows[blockIdx.x / p.bands];
  const u64 rows = u64(p.bands) * BAND, row = u64(blockIdx.x % p.bands) * BAND + threadIdx.x;
  const int2 cell = window ? p.leaving[(window - 1) % p.kept * rows + row] : int2{0, 0};
  int2& own = p.entering[window % p.kept * rows + row];
  if (own.x != cell.x || own.y != cell.y) own = cell, p.stale[window % p.kept] = 1;
}
}  // namespace align
