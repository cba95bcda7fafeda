// Gotoh's recurrence (J Mol Biol 162:705, 1982) in 32-bit cells, for any lengths, matrix and gap costs.
//
// A group of lanes sweeps a band of the matrix. Each lane owns a strip of 16 rows, and trails the lane above it by
// one column:
//
//     step t     column t   column t-1   column t-2
//     rank 0     [16 x 1]
//     rank 1                [16 x 1]
//     rank 2                             [16 x 1]
//
// Every lane has a profile of its own rows, so the groups of a warp can work on unrelated pairs. A cell takes three
// max instructions, half of one more for a local score, and four shifts if its moves are kept.
#pragma once
#include "common.cuh"

namespace align {
constexpr int ROWS = 16;

// What a sweep finds out, beyond the last column and the last row.
enum class Finds { Nothing, LocalScore, LocalEnd };

struct Costs {
  // [plane][subject code / 4][query code], a byte for each of four subject codes. One plane holds the scores.
  // Of two, the first holds their low bytes less 128, and the second their high bytes.
  const u32* scores;
  int first_gap, extend;
  int one;  // x * one + y keeps an addition off the pipe that does the maxima.
  int padding;
};

// A cell where an alignment could end. Rows and columns count the residues before it.
struct End {
  int score;
  u32 row, column;

  // The tie rule of docs/scoring.md.
  DEVICE void improve(const End& other) {
    const bool earlier = other.column != column ? other.column < column : other.row < row;
    if (other.score > score || (other.score == score && earlier)) *this = other;
  }

  // Leaves the best of a group's ends in its first lane.
  DEVICE void gather(u32 rank, u32 group) {
    for (u32 by = 1; by < group; by *= 2) {
      const End other = {__shfl_down_sync(ALL_LANES, score, by), __shfl_down_sync(ALL_LANES, row, by),
                         __shfl_down_sync(ALL_LANES, column, by)};
      if (rank + by < group) improve(other);
    }
  }
};

// How a path goes back from each cell of a strip's column. Row r has bits 31 - 2r and 30 - 2r of both words.
struct alignas(8) Moves {
  u32 source;  // The cell's score is not that of a pair; nor that of a deletion.
  u32 gaps;    // A deletion that leaves the cell came from further left; an insertion, from further up.
};

// The row above a band: each column's score, and that of an insertion into the row below.
struct Above {
  const int2* cells;  // If null, the first column has `first`, and each later one `slope` less.
  u32 stride;
  int first, slope;
};

template <Finds FINDS, bool TRACES, int PLANES> struct Strip {
  static constexpr u32 LETTER_BYTES = PLANES * WARP * sizeof(uint4);

  const Costs& costs;
  // The last column, and the deletions into the next.
  int H[ROWS] = {}, E[ROWS] = {};
  // The cell above the last column, and the insertion into the strip below.
  int corner = 0, F = 0;
  // The best cell so far, with its row counted within the strip. Only a higher score replaces it.
  End found = {};

  DEVICE explicit Strip(const Costs& costs) : costs(costs) {}

  // profile[warp][letter][plane][lane], so that a warp's loads have no bank conflicts whatever its letters.
  static DEVICE u32 profile_offset() { return threadIdx.x / WARP * CODES * LETTER_BYTES + threadIdx.x % WARP * sizeof(uint4); }

  // Rows from `rows` on are padding, which cannot raise a score. A lane reads only what it wrote, so no barrier follows.
  DEVICE void build_profile(const u8* query, int rows) const {
    u32 letters[ROWS];
#pragma unroll
    for (int r = 0; r < ROWS; r += 4) {
      const u32 word = r < rows ? __ldg(reinterpret_cast<const u32*>(query + r)) : 0;
#pragma unroll
      for (int k = 0; k < 4; k++) letters[r + k] = word >> 8 * k & 0xff;
    }
    uint4* profile = reinterpret_cast<uint4*>(shared_memory<char>() + profile_offset());
#pragma unroll 1
    for (int plane = 0; plane < PLANES; plane++) {
#pragma unroll
      for (int quad = 0; quad < CODES / 4; quad++) {
        const u32* scores = costs.scores + (plane * CODES / 4 + quad) * 32;
        u32 words[4][4];
#pragma unroll
        for (int r = 0; r < ROWS; r += 4) {
          const u32 a = __ldg(scores + letters[r]), b = __ldg(scores + letters[r + 1]);
          const u32 c = __ldg(scores + letters[r + 2]), d = __ldg(scores + letters[r + 3]);
#pragma unroll
          for (int k = 0; k < 4; k++) {
            const u32 two = k < 2 ? 0x5140 : 0x7362;
            words[k][r / 4] = __byte_perm(__byte_perm(a, b, two), __byte_perm(c, d, two), k % 2 ? 0x7632 : 0x5410);
          }
        }
#pragma unroll
        for (int k = 0; k < 4; k++) {
          profile[((4 * quad + k) * PLANES + plane) * WARP] = {words[k][0], words[k][1], words[k][2], words[k][3]};
        }
      }
    }
  }

  // H[r]. An index that is not constant would move the array out of the registers.
  DEVICE int cell(u32 r) const {
    int left[ROWS];
#pragma unroll
    for (int k = 0; k < ROWS; k++) left[k] = H[k];
#pragma unroll
    for (int half = ROWS / 2; half > 0; half /= 2) {
#pragma unroll
      for (int k = 0; k < ROWS / 2; k++) {
        if (k < half) left[k] = r & half ? left[k + half] : left[k];
      }
    }
    return left[0];
  }

  // Shifts in whether a is less than b.
  DEVICE u32 note_less(u32 bits, int a, int b) const { return __funnelshift_l(u32(a) * costs.one - u32(b), bits, 1); }

  DEVICE Moves advance(const uint4* scores, int above, u32 column) {
    const uint4 low = scores[0], high = scores[(PLANES - 1) * WARP];
    int diagonal = corner, best = found.score;
    corner = above;
    Moves moves = {0, 0};
#pragma unroll
    for (int r = 0; r < ROWS; r++) {
      int paired = __dp4a(int(word_of(low, r / 4)), 1 << r % 4 * 8, diagonal);
      if (PLANES == 2) paired = dot2(r / 2 % 2, r % 2 ? 256u << 16 : 256u, word_of(high, r / 4), paired + 128);
      diagonal = H[r];
      H[r] = FINDS == Finds::Nothing ? __vimax3_s32(paired, E[r], F) : __vimax3_s32_relu(paired, E[r], F);
      if (TRACES) moves.source = note_less(note_less(moves.source, paired, H[r]), E[r], H[r]);
      const int opened = H[r] - costs.first_gap;
      E[r] = __viaddmax_s32(E[r], -costs.extend, opened);
      F = __viaddmax_s32(F, -costs.extend, opened);
      if (TRACES) moves.gaps = note_less(note_less(moves.gaps, opened, E[r]), opened, F);
      if (FINDS != Finds::Nothing && r % 2) best = __vimax3_s32(best, H[r], H[r - 1]);
    }
    if (FINDS == Finds::LocalEnd && best > found.score) {
      u32 lower = 0;
#pragma unroll
      for (int r = 0; r < ROWS; r++) lower = note_less(lower, H[r], best);
      found = {best, u32(__clz(~lower << (32 - ROWS))) + 1, column + 1};
    }
    found.score = best;
    return moves;
  }

  // The whole warp calls this with the same `steps`, a multiple of four.
  // A lane calls `begin()` before its first column, and `done(step, column, moves)` after every step.
  // Outside its columns it sweeps padding, which is cheaper than a branch.
  template <bool BEGINS, class Begin, class Done>
  DEVICE void sweep(const u8* subject, u32 columns, u32 rank, u32 steps, const Above& above, Begin begin, Done done) {
    const u32 words = (columns + 3) / 4, profile = profile_offset(), read = rank == 0 && above.cells ? columns : 0;
    const auto word = [&](u32 index) { return index < words ? __ldg(reinterpret_cast<const u32*>(subject) + index) : 0; };
    // Letters and the row above are loaded four steps early. Positions wrap below zero.
    u32 at = 0 - (rank + 3) / 4, early = word(at), late = word(at + 1);
    int2 ahead[4];
#pragma unroll
    for (u32 c = 0; c < 4; c++) {
      ahead[c].x = above.first - c * above.slope, ahead[c].y = ahead[c].x - costs.first_gap;
      if (c < read) ahead[c] = above.cells[c * above.stride];
    }
#pragma unroll 1
    for (u32 step = 0; step < steps; step += 4, at++) {
      const u32 letters = __funnelshift_r(early, late, 0 - 8 * rank);
      early = late, late = word(at + 2);
#pragma unroll
      for (int c = 0; c < 4; c++) {
        int up = __shfl_up_sync(ALL_LANES, H[ROWS - 1], 1);
        F = __shfl_up_sync(ALL_LANES, F, 1);
        if (rank == 0) up = ahead[c].x, F = ahead[c].y;
        if (FINDS == Finds::Nothing) ahead[c].x -= 4u * above.slope, ahead[c].y -= 4u * above.slope;
        if (step + c + 4 < read) ahead[c] = above.cells[(step + c + 4) * above.stride];
        const u32 column = step + c - rank, offset = dot2(c / 2, c % 2 ? LETTER_BYTES << 16 : LETTER_BYTES, letters, profile);
        if (BEGINS && column == 0) {
          asm volatile("");  // Keeps this a branch, where the compiler would select every cell at every step.
          begin();
        }
        done(step + c, column, advance(reinterpret_cast<const uint4*>(shared_memory<char>() + offset), up, column));
      }
    }
  }
};
}  // namespace align
