// Sweeps one tile of query rows across a batch, with two 16-bit cells in every register.
//
// A group of lanes takes a stretch of the text. Each lane owns R rows, does one word (four columns) a step, and
// trails the lane above it by one step:
//
//     step t     word t    word t-1   word t-2
//     lane 0     [R x 4]
//     lane 1               [R x 4]
//     lane 2                          [R x 4]
//
// The halves of a register are two strings of queries against one stretch, or (TwoSubjects) one string against two
// stretches. Every query starts on a lane, so a half of a lane belongs to one query. A tile's last row reaches
// the next tile through `carry`.
//
// Exact: Gotoh's recurrence (J Mol Biol 162:705, 1982), restarted at every piece. 3.5 max instructions a register.
// Bound: the upper bound of docs/exactness.md, which ignores piece borders. 2 max instructions a register, and
//        1/8 for the floor and the samples. It only flags pairs.
#pragma once
#include "common.cuh"

enum class Mode { Bound, Exact };
enum class Halves { TwoQueries, TwoSubjects };

// In the table, for a pair that needs the 32-bit kernel. It is above every score.
constexpr u32 RESCORE = 0xffffffffu;
// Steps between two rebases of the bound's frame.
constexpr u32 FRAME_STEPS = 256;
constexpr int MOST_SAMPLES = 32;

// One half of one lane.
struct Strip {
  u32 table_row;  // Where the query's entries start in the table.
  u32 letters;    // Where its first row is among the query letters.
  u16 rows;       // The rest are padding.
  u16 joined;     // Whether it goes on from the strip above.
  u32 limit;      // A value above this is reported.
};

// Constants marked "packed" hold one value in each half. With TwoSubjects the low half counts double.
struct Sweep {
  const u32* text;
  const u32* starts;  // In words, with one more entry for the end.
  const u8* queries;
  const int16_t* matrix;
  const Strip* strips;  // [lane][half]
  uint4* carry;         // Two a word.
  u32* table;           // [query][piece], zero where there is nothing to report.
  u32* list;            // Which entries of the table are not zero.
  u32* listed;
  u32 pieces, words;
  u32 group;  // Lanes in a group.
  u32 reads_carry, writes_carry;
  int shift;  // Added to every score of the matrix.
  u32 one;    // x * one + y keeps an addition off the pipe that does the maxima.
  u32 zero;   // Packed: what stands for a score of 0, so that no half goes negative.
  u32 open, extend, minus_extend, minus_first_gap, ceiling;  // Packed.
  u32 rise[MOST_SAMPLES], fall[MOST_SAMPLES];                // Packed: +-the frame at each sampled cell.
};

DEVICE u32 pack(u32 low, u32 high) { return high << 16 | low; }
DEVICE u32 half_of(u32 packed, int half) { return half ? packed >> 16 : packed & 0xffff; }
DEVICE u32 half_mask(int half) { return half ? 0xffff0000u : 0xffffu; }

// The first piece in [low, high] that starts at or after `word`.
DEVICE u32 piece_from(const u32* starts, u32 low, u32 high, u32 word) {
  while (low < high) {
    const u32 middle = (low + high) / 2;
    if (starts[middle] < word) low = middle + 1;
    else high = middle;
  }
  return low;
}

DEVICE void report(const Sweep& p, u32 entry, u32 value) {
  if (atomicMax(p.table + entry, value) == 0) p.list[atomicAdd(p.listed, 1)] = entry;
}

// Whole pieces that one half of a group sweeps.
struct Stretch {
  u32 first_piece, end_piece, first_word, words;

  DEVICE Stretch() {}
  DEVICE Stretch(const Sweep& p, u32 index, u32 count) {
    const u32 share = (p.words + count - 1) / count;
    first_piece = piece_from(p.starts, 0, p.pieces, min(index, count) * share);
    end_piece = piece_from(p.starts, first_piece, p.pieces, min(index + 1, count) * share);
    first_word = p.starts[first_piece];
    words = p.starts[end_piece] - first_word;
  }
};

template <Mode MODE, Halves HALVES, int R, int SHARED = 1, int LATTICE = 4, int OPEN = 0> struct Sweeper {
  static constexpr bool EXACT = MODE == Mode::Exact;
  static constexpr int STRETCHES = HALVES == Halves::TwoSubjects ? 2 : 1;
  static constexpr int ROWS_PER_LOAD = 8 * STRETCHES, LOADS = R / ROWS_PER_LOAD;
  static constexpr u32 LETTER_BYTES = LOADS * WARP * sizeof(uint4);

  const Sweep& p;
  const u32 lane, rank;  // In the warp, and in the group.
  Stretch stretch[STRETCHES];
  u32 at;  // The word of this step, counted from the stretch's start. It wraps below zero.
  u32 joined, limit;

  // What stands for 0 in this lane's first cell. The bound's frame adds `extend` for every row and column.
  u32 floor;
  // The last column. `gap` is the horizontal gap state, or the bound's single one.
  u32 H[R], gap[R / SHARED];
  // The row above the lane, replaced by the lane's own last row as the step goes.
  u32 row_H[4], row_gap[4], corner;
  u32 best;
  u32 piece[STRETCHES], piece_end[STRETCHES];  // Exact only.

  DEVICE explicit Sweeper(const Sweep& p) : p(p), lane(threadIdx.x % WARP), rank(lane % p.group) {}

  DEVICE Strip strip(int half) const { return p.strips[rank * 2 + half]; }

  // profile[letter][load][lane], so that a warp's loads have no bank conflicts whatever its letters.
  // With TwoQueries a row is the bytes (a + b, b), which the factors (1, 65535) turn into a and b << 16.
  // With TwoSubjects it is the byte 2a, which the factors 1 and 32768 put in either half.
  DEVICE void build_profile() const {
    const Strip low = strip(0), high = strip(1);
    for (u32 load = threadIdx.x / WARP; load < CODES * LOADS; load += blockDim.x / WARP) {
      const auto score = [&](const Strip& strip, u32 row) {
        return p.matrix[(row < strip.rows ? p.queries[strip.letters + row] : 0) * 32 + load / LOADS] + p.shift;
      };
      u32 words[4] = {};
#pragma unroll
      for (int k = 0; k < ROWS_PER_LOAD; k++) {
        const u32 row = load % LOADS * ROWS_PER_LOAD + k;
        const int a = score(low, row), b = STRETCHES == 2 ? a : score(high, row);
        if (STRETCHES == 2) words[k / 4] |= u32(u8(a + b)) << k % 4 * 8;
        else words[k / 2] |= (u32(u8(a + b)) | u32(u8(b)) << 8) << k % 2 * 16;
      }
      shared_memory<uint4>()[load * WARP + lane] = {words[0], words[1], words[2], words[3]};
    }
    __syncthreads();
  }

  // Sets the masked halves of the last column to 0, or for the bound to slightly more.
  DEVICE void clear_column(u32 mask) {
#pragma unroll
    for (int r = 0; r < R; r++) {
      const u32 zero = EXACT ? floor : floor + p.rise[r / LATTICE];
      H[r] = select_bits(mask, zero, H[r]);
      if (r % SHARED == 0) gap[r / SHARED] = select_bits(mask, zero, gap[r / SHARED]);
    }
  }

  DEVICE void clear_row(u32 mask) {
    const u32 zero = EXACT ? floor : floor + p.rise[R / LATTICE - 1];
#pragma unroll
    for (int c = 0; c < 4; c++) row_H[c] = select_bits(mask, zero, row_H[c]), row_gap[c] = select_bits(mask, zero, row_gap[c]);
  }

  DEVICE void compute(const u32 (&letters)[STRETCHES]) {
    if (!EXACT) {
#pragma unroll
      for (int r = 0; r < R; r += LATTICE) gap[r / SHARED] = __viaddmax_u16x2(floor, p.rise[r / LATTICE], gap[r / SHARED]);
    }
#pragma unroll
    for (int c = 0; c < 4; c++) {
      const uint4* scores[STRETCHES];
#pragma unroll
      for (int s = 0; s < STRETCHES; s++) {
        const u32 offset = dot2(c / 2, c % 2 ? LETTER_BYTES << 16 : LETTER_BYTES, letters[s], lane * sizeof(uint4));
        scores[s] = reinterpret_cast<const uint4*>(shared_memory<char>() + offset);
      }
      u32 diagonal = corner, above = row_gap[c], waiting = 0;
      corner = row_H[c];
#pragma unroll
      for (int load = 0; load < LOADS; load++) {
        const uint4 first = scores[0][load * WARP], second = scores[STRETCHES - 1][load * WARP];
#pragma unroll
        for (int k = 0; k < ROWS_PER_LOAD; k++) {
          const int r = load * ROWS_PER_LOAD + k;
          u32 matched;
          if (STRETCHES == 2) {
            matched = dot2(k / 2 % 2, k % 2 ? 1u << 16 : 1u, word_of(first, k / 4), diagonal);
            matched = dot2(k / 2 % 2, k % 2 ? 32768u << 16 : 32768u, word_of(second, k / 4), matched);
          } else {
            matched = dot2(k % 2, 0xffff0001u, word_of(first, k / 2), diagonal);
          }
          diagonal = H[r];
          if (EXACT) {
            H[r] = __vimax3_u16x2(matched, gap[r], above);
            const u32 opened = H[r] * p.one + p.minus_first_gap;
            gap[r] = __vimax3_u16x2(gap[r] * p.one - p.extend, opened, floor);
            above = __viaddmax_u16x2(above, p.minus_extend, opened);
            if (r % 2) best = __vimax3_u16x2(best, H[r], H[r - 1]);
          } else {
            if (r % SHARED == 0) above = __vimax3_u16x2(above, gap[r / SHARED], matched);
            else if (r % SHARED % 2) waiting = matched;
            else above = __vimax3_u16x2(above, waiting, matched);
            if (r % SHARED == SHARED - 1) gap[r / SHARED] = above;
            H[r] = __viaddmax_u16x2(matched, OPEN ? pack(OPEN * STRETCHES, OPEN) : p.open, above);
          }
        }
      }
      row_H[c] = H[R - 1];
      row_gap[c] = above;
    }
  }

  // A flagged half restarts from 0: its pair is rescored anyway, and so no value can grow until it overflows.
  DEVICE void flag_high_samples() {
    const u32 most = floor * p.one + limit;
    u32 sample = most;
#pragma unroll
    for (int r = LATTICE - 1; r < R; r += LATTICE) sample = __viaddmax_u16x2(gap[r / SHARED], p.fall[r / LATTICE], sample);
    if (sample == most) return;
    u32 flagged = 0;
#pragma unroll
    for (int half = 0; half < 2; half++) {
      if (!half_of(sample ^ most, half)) continue;
      flagged |= half_mask(half);
      const Stretch& own = stretch[half % STRETCHES];
      if (at >= own.words) continue;
      const u32 piece = piece_from(p.starts, own.first_piece, own.end_piece, own.first_word + at + 1) - 1;
      report(p, strip(half).table_row + piece, RESCORE);
    }
    clear_column(flagged);
    clear_row(flagged);
  }

  // Reports and restarts the halves that have finished a piece or are about to overflow.
  DEVICE void close_pieces() {
    const u32 overflow = __vmaxu2(best, p.ceiling) ^ p.ceiling;
    if (!overflow && at != piece_end[0] && at != piece_end[STRETCHES - 1]) return;
    u32 closed = 0;
#pragma unroll
    for (int half = 0; half < 2; half++) {
      const int s = half % STRETCHES;
      const bool overflowed = half_of(overflow, half);
      if (!overflowed && at != piece_end[s]) continue;
      closed |= half_mask(half);
      if (overflowed) clear_row(half_mask(half));
      const u32 score = (half_of(best, half) - half_of(floor, half)) / (half ? 1 : STRETCHES);
      if (at < stretch[s].words && (overflowed || score > half_of(limit, half))) {
        report(p, strip(half).table_row + piece[s], overflowed ? RESCORE : score);
      }
    }
    clear_column(closed);
    best = select_bits(closed, floor, best);
    corner = select_bits(closed, floor, corner);
#pragma unroll
    for (int s = 0; s < STRETCHES; s++) {
      if (at == piece_end[s]) enter_piece(s, piece[s] + 1);
    }
  }

  DEVICE void enter_piece(int s, u32 index) {
    constexpr u32 NEVER = 1u << 31;
    piece[s] = index;
    piece_end[s] = index < stretch[s].end_piece ? p.starts[index + 1] - 1 - stretch[s].first_word : NEVER;
  }

  // The carry holds a row without its frame. Two stretches lie at different words, so each stores its own halves,
  // at single weight: the next tile may see the same word in the other half.
  DEVICE void write_carry() const {
    const u32 unframe = EXACT ? 0 : p.zero - floor - R * p.extend;
    u32 h[4], g[4];
#pragma unroll
    for (int c = 0; c < 4; c++) h[c] = row_H[c] * p.one + unframe, g[c] = row_gap[c] * p.one + unframe;
#pragma unroll
    for (int s = 0; s < STRETCHES; s++) {
      if (at >= stretch[s].words) continue;
      uint4* target = p.carry + 2 * (stretch[s].first_word + at);
      const auto both = [&](int c) { return s ? __byte_perm(h[c], g[c], 0x7632) : __byte_perm(h[c], g[c], 0x5410) / 2; };
      if (STRETCHES == 2) target[0] = {both(0), both(1), both(2), both(3)};
      else target[0] = {h[0], h[1], h[2], h[3]}, target[1] = {g[0], g[1], g[2], g[3]};
    }
  }

  // Loads what the step at `word` needs. Outside its stretch a lane sees padding, and the last carry again.
  DEVICE void fetch(u32 word, u32 (&letters)[STRETCHES], uint4 (&carried)[2]) const {
#pragma unroll
    for (int s = 0; s < STRETCHES; s++) {
      const bool inside = word < stretch[s].words;
      const u32 index = stretch[s].first_word + word;
      letters[s] = inside ? __ldg(p.text + index) : 0;
      if (inside && rank == 0 && p.reads_carry) {
        carried[s] = p.carry[2 * index];
        if (STRETCHES == 1) carried[1] = p.carry[2 * index + 1];
      }
    }
  }

  // Takes the row above from the previous lane or the carry. Above a query's first row, scores are 0.
  DEVICE void receive_row(const uint4 (&carried)[2]) {
    const u32 reframe = floor - p.zero, edge = EXACT ? floor : floor + 2 * p.extend;
#pragma unroll
    for (int c = 0; c < 4; c++) {
      u32 h = __shfl_up_sync(ALL_LANES, row_H[c], 1), g = __shfl_up_sync(ALL_LANES, row_gap[c], 1);
      if (rank == 0) {
        const u32 first = word_of(carried[0], c) * STRETCHES, second = word_of(carried[1], c);
        h = (STRETCHES == 2 ? __byte_perm(first, second, 0x5410) : first) * p.one + reframe;
        g = (STRETCHES == 2 ? __byte_perm(first, second, 0x7632) : second) * p.one + reframe;
      }
      row_H[c] = select_bits(joined, h, edge);
      row_gap[c] = select_bits(joined, g, edge);
    }
  }

  DEVICE void rebase() {
    const u32 risen = FRAME_STEPS * 4 * p.extend;
    floor -= risen, corner -= risen;
#pragma unroll
    for (int r = 0; r < R; r++) {
      H[r] -= risen;
      if (r % SHARED == 0) gap[r / SHARED] -= risen;
    }
#pragma unroll
    for (int c = 0; c < 4; c++) row_H[c] -= risen, row_gap[c] -= risen;
  }

  DEVICE void run() {
    build_profile();
    const u32 groups = WARP / p.group, warps = blockDim.x / WARP, count = gridDim.x * warps * groups * STRETCHES;
    const u32 first = ((blockIdx.x * warps + threadIdx.x / WARP) * groups + lane / p.group) * STRETCHES;
    const bool spare = lane / p.group >= groups;
    u32 steps = 0;
#pragma unroll
    for (int s = 0; s < STRETCHES; s++) {
      stretch[s] = Stretch(p, spare ? count : first + s, count);
      steps = max(steps, stretch[s].words);
      if (EXACT) enter_piece(s, stretch[s].first_piece);
    }
    for (u32 bit = 1; bit < WARP; bit *= 2) steps = max(steps, __shfl_xor_sync(ALL_LANES, steps, bit));
    if (steps == 0) return;
    steps += p.group - 1;

    joined = pack(strip(0).joined ? 0xffff : 0, strip(1).joined ? 0xffff : 0);
    limit = pack(strip(0).limit * (EXACT ? 1 : STRETCHES), strip(1).limit);
    const bool writes_carry = p.writes_carry && rank == p.group - 1;

    // Start as if a step before the first had just been cleared.
    floor = p.zero + (EXACT ? 0 : rank * (R - 4) * p.extend);
    clear_column(~0u);
    clear_row(~0u);
    if (!EXACT) floor += 4 * p.extend;
    best = corner = floor;
    at = 0 - rank;
    u32 letters[STRETCHES];
    const u32 zero = half_of(p.zero, 1) * 0x10001;
    uint4 carried[2] = {{zero, zero, zero, zero}, {zero, zero, zero, zero}};
    fetch(at, letters, carried);

    for (;;) {
      const u32 stint = EXACT ? steps : min(steps, FRAME_STEPS);
#pragma unroll 1
      for (const u32 end = at + stint; at != end; at++) {
        receive_row(carried);
        u32 current[STRETCHES];
#pragma unroll
        for (int s = 0; s < STRETCHES; s++) current[s] = letters[s];
        fetch(at + 1, letters, carried);
        compute(current);
        if (EXACT) close_pieces();
        else flag_high_samples();
        if (writes_carry) write_carry();
        if (!EXACT) floor += 4 * p.extend;
      }
      steps -= stint;
      if (steps == 0) return;
      rebase();
    }
  }
};
