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
// stretches. Every query starts on a lane, so a half of a lane belongs to one query.
//
// Each word in flight has a seat in shared memory, with its letters and its lowest row so far, which lane after lane
// replaces. The group refills its seats once in as many steps as it has lanes, which keeps global memory out of the
// hot loop. A tile's last row reaches the next tile through `carry`.
//
// Exact: Gotoh's recurrence (J Mol Biol 162:705, 1982), restarted at every piece. 3.5 max instructions a register.
// Bound: the upper bound of docs/exactness.md, which ignores piece borders. 5/3 max instructions a register, and
//        1/6 for the floor and the samples. It only flags pairs.
//
// On an H100 the time follows the number of register operands more closely than the number of instructions.
#pragma once
#include "halves.cuh"

enum class Mode { Bound, Exact };
enum class Halves { TwoQueries, TwoSubjects };

// In the table, for a pair that needs the 32-bit kernel. It is above every score.
constexpr u32 RESCORE = 0xffffffffu;
// The bound's frame is rebased soon after this many steps.
constexpr u32 FRAME_STEPS = 256;
// Rows that share the bound's gap state, its floor and its sample.
constexpr int POOL = 3;
constexpr int MOST_POOLS = 16;

// One half of one lane.
struct Strip {
  u32 table_row;  // Where the query's entries start in the table.
  u32 letters;    // Where its first row is among the query letters.
  u16 rows;       // The rest are padding.
  u16 joined;     // Whether it goes on from the strip above.
  u32 limit;      // A value above this is reported.
};

// Each of these holds one value in each half. With TwoSubjects the low half counts double.
struct Costs {
  u32 zero;  // What stands for a score of 0, so that no half goes negative.
  u32 open, extend, minus_extend, first_gap;
  u32 rise[MOST_POOLS], fall[MOST_POOLS];  // Plus and minus the frame at each pool's last cell.
};

// BLAST's default gaps as constants, which spares the hot loop an operand in every instruction that uses one.
DEVICE Costs usual_costs(int low_weight) {
  const auto packed = [=](int value) { return u32(u16(value)) << 16 | u16(value * low_weight); };
  Costs costs = {packed(90), packed(11), packed(1), packed(-1), packed(12), {}, {}};
#pragma unroll
  for (int k = 0; k < MOST_POOLS; k++) {
    costs.rise[k] = packed(POOL * k + POOL + 2);
    costs.fall[k] = packed(-POOL * k - POOL - 2);
  }
  return costs;
}

struct Sweep {
  const u32* text;
  const u32* starts;  // In words, with one more entry for the end.
  const u32* queries;  // For each position, its row of the matrix.
  const int16_t* matrix;
  const Strip* strips;  // [lane][half]
  uint4* carry;         // Two a word.
  u32* table;           // [query][piece], zero where there is nothing to report.
  u32* list;            // Which entries of the table are not zero.
  u32* listed;
  u32 pieces;
  u32 lead;   // Words that any alignment fits in. All ones if stretches may not overlap, as with a carry.
  u32 group;  // Lanes in a group.
  u32 reads_carry, writes_carry;
  int shift;    // Added to every score of the matrix.
  u32 ceiling;  // In both halves.
  Costs costs;
};

DEVICE u32 pack(u32 low, u32 high) { return high << 16 | low; }
DEVICE u32 half_of(u32 packed, int half) { return half ? packed >> 16 : packed & 0xffff; }
DEVICE u32 half_mask(int half) { return half ? 0xffff0000u : 0xffffu; }

// The piece that holds `word`, or the number of pieces at the end of the text.
DEVICE u32 piece_at(const Sweep& p, u32 word) {
  u32 low = 0, high = p.pieces;
  while (low < high) {
    const u32 middle = (low + high + 1) / 2;
    if (p.starts[middle] <= word) low = middle;
    else high = middle - 1;
  }
  return low;
}

DEVICE void report(const Sweep& p, u32 entry, u32 value) {
  if (atomicMax(p.table + entry, value) == 0) p.list[atomicAdd(p.listed, 1)] = entry;
}

// The text that one half of a group sweeps: an equal share, with its borders moved back to where a piece starts.
// A launch lasts as long as its longest stretch, so a piece that starts further back than `lead` is cut instead. The
// later stretch repeats that many words, and the table keeps the higher of their reports.
struct Stretch {
  u32 first_piece, end_piece, first_word, words;

  DEVICE Stretch() {}
  DEVICE Stretch(const Sweep& p, u32 index, u32 count) {
    const u32 all = p.starts[p.pieces], share = (all + count - 1) / count;
    const u32 from = min(index * share, all), to = min(from + share, all), last_piece = piece_at(p, to);
    const bool cuts = to - p.starts[last_piece] > p.lead;
    first_piece = piece_at(p, from);
    end_piece = last_piece + cuts;
    first_word = from - min(from - p.starts[first_piece], p.lead);
    words = (cuts ? to : p.starts[last_piece]) - first_word;
  }
};

// Four cells of a row. `gap` is the vertical gap state, or the bound's single one.
struct alignas(16) Row {
  u32 H[4], gap[4];
};

// A group has two for each lane.
struct Seat {
  Row row;
  u32 letters[2];
};

template <class Change> DEVICE Row changed(Row row, Change change) {
#pragma unroll
  for (int c = 0; c < 4; c++) row.H[c] = change(row.H[c]), row.gap[c] = change(row.gap[c]);
  return row;
}

// The profile has a word for each of the first WIDE rows, and bytes for the rest. A word is added with two operands
// and bytes with three, but words alone would use up the bandwidth of shared memory.
template <Mode MODE, Halves HALVES, int R, int WIDE, bool USUAL_GAPS> struct Sweeper {
  static constexpr bool EXACT = MODE == Mode::Exact;
  static constexpr int STRETCHES = HALVES == Halves::TwoSubjects ? 2 : 1;
  static constexpr int SHARED = EXACT ? 1 : POOL;
  static constexpr int NARROW_ROWS = 8 * STRETCHES, WIDE_LOADS = WIDE / 4;
  static constexpr int LOADS = WIDE_LOADS + (R - WIDE + NARROW_ROWS - 1) / NARROW_ROWS;
  static constexpr u32 LETTER_BYTES = LOADS * WARP * sizeof(uint4);
  static_assert(R % SHARED == 0 && WIDE % 4 == 0 && (WIDE == 0 || STRETCHES == 1));

  const Sweep& p;
  const Costs costs;
  const u32 lane, rank;  // In the warp, and in the group.
  // The lane's place in a load of the profile. It comes from a shuffle, or the compiler works it out in every step.
  const u32 lane_bytes = __shfl_sync(ALL_LANES, lane * 16, lane);
  Stretch stretch[STRETCHES];
  u32 at;  // The word of this step, counted from the stretch's start. It wraps below zero.
  u32 joined, limit;

  // What stands for 0 in this lane's first cell. The bound's frame adds `extend` for every row and column.
  u32 floor;
  // The last column, and the cell above it. `gap` is the horizontal gap state, or the bound's single one.
  u32 H[R], gap[R / SHARED], corner;
  u32 best, piece[STRETCHES], piece_end[STRETCHES];  // Exact only.

  DEVICE explicit Sweeper(const Sweep& p)
      : p(p), costs(USUAL_GAPS ? usual_costs(STRETCHES) : p.costs), lane(threadIdx.x % WARP), rank(lane % p.group) {}

  // How much the frame rises over this many rows and words.
  DEVICE u32 climb(u32 rows, u32 words) const { return EXACT ? 0 : (rows + 4 * words) * costs.extend; }

  DEVICE Strip strip(int half) const { return p.strips[rank * 2 + half]; }

  static constexpr DEVICE int first_row(int load) {
    return load < WIDE_LOADS ? 4 * load : WIDE + (load - WIDE_LOADS) * NARROW_ROWS;
  }

  // profile[letter][load][lane], so that a warp's loads have no bank conflicts whatever its letters.
  // With TwoQueries a narrow row is the bytes (a + b, b), which the factors (1, 65535) turn into a and b << 16.
  // With TwoSubjects it is the byte 2a, which the factors 1 and 32768 put in either half.
  DEVICE void build_profile() const {
    const Strip low = strip(0), high = strip(1);
    for (u32 load = threadIdx.x / WARP; load < CODES * LOADS; load += blockDim.x / WARP) {
      const auto score = [&](const Strip& strip, u32 row) {
        return p.matrix[(row < strip.rows ? p.queries[strip.letters + row] : 0) * 32 + load / LOADS] + p.shift;
      };
      u32 words[4] = {};
#pragma unroll
      for (int k = 0; k < NARROW_ROWS; k++) {
        const u32 row = first_row(load % LOADS) + k;
        const int a = score(low, row), b = STRETCHES == 2 ? a : score(high, row);
        if (STRETCHES == 2) words[k / 4] |= u32(u8(a + b)) << k % 4 * 8;
        else if (int(load % LOADS) >= WIDE_LOADS) words[k / 2] |= (u32(u8(a + b)) | u32(u8(b)) << 8) << k % 2 * 16;
        else if (k < 4) words[k] = a + b * 65536;
      }
      shared_memory<uint4>()[load * WARP + lane] = {words[0], words[1], words[2], words[3]};
    }
    __syncthreads();
  }

  // Sets the masked halves of the last column to 0, or for the bound to slightly more.
  DEVICE void clear_column(u32 mask) {
#pragma unroll
    for (int r = 0; r < R; r++) {
      const u32 zero = EXACT ? floor : floor + costs.rise[r / POOL];
      H[r] = select_bits(mask, zero, H[r]);
      if (r % SHARED == 0) gap[r / SHARED] = select_bits(mask, zero, gap[r / SHARED]);
    }
  }

  DEVICE void clear_row(Seat* seat, u32 mask) {
    const u32 zero = floor + climb(R + 2, 0);
    seat->row = changed(seat->row, [&](u32 cell) { return select_bits(mask, zero, cell); });
  }

  DEVICE void compute(Seat* seat) {
    // Above a query's first row, scores are 0.
    const u32 edge = floor + climb(2, 0);
    Row row = changed(seat->row, [&](u32 cell) { return select_bits(joined, cell, edge); });
    if (!EXACT) {
#pragma unroll
      for (int k = 0; k < R / POOL; k++) gap[k] = add_max(floor, costs.rise[k], gap[k]);
    }
#pragma unroll
    for (int c = 0; c < 4; c++) {
      const uint4* scores[STRETCHES];
#pragma unroll
      for (int s = 0; s < STRETCHES; s++) {
        const u32 offset = dot2(c / 2, c % 2 ? LETTER_BYTES << 16 : LETTER_BYTES, seat->letters[s], lane_bytes);
        scores[s] = reinterpret_cast<const uint4*>(shared_memory<char>() + offset);
      }
      u32 diagonal = corner, above = row.gap[c], waiting = 0;
      corner = row.H[c];
#pragma unroll
      for (int load = 0; load < LOADS; load++) {
        const uint4 first = scores[0][load * WARP], second = scores[STRETCHES - 1][load * WARP];
#pragma unroll
        for (int k = 0; k < NARROW_ROWS; k++) {
          const int r = first_row(load) + k;
          if (r >= R || r >= first_row(load + 1)) continue;
          u32 matched;
          if (r < WIDE) {
            matched = diagonal + word_of(first, k);
          } else if (STRETCHES == 2) {
            matched = dot2(k / 2 % 2, k % 2 ? 1u << 16 : 1u, word_of(first, k / 4), diagonal);
            matched = dot2(k / 2 % 2, k % 2 ? 32768u << 16 : 32768u, word_of(second, k / 4), matched);
          } else {
            matched = dot2(k % 2, 0xffff0001u, word_of(first, k / 2), diagonal);
          }
          diagonal = H[r];
          if (EXACT) {
            H[r] = max3(matched, gap[r], above);
            const u32 opened = H[r] - costs.first_gap;
            gap[r] = max3(gap[r] - costs.extend, opened, costs.zero);
            above = subtract_max(above, costs.extend, costs.minus_extend, opened);
            if (r % 2) best = max3(best, H[r], H[r - 1]);
          } else {
            // Only rows below the middle one can end a gap that starts there, so it waits for the last.
            if (r % POOL == 0) above = max3(above, gap[r / POOL], matched);
            if (r % POOL == 1) waiting = matched;
            if (r % POOL == 2) gap[r / POOL] = above = max3(above, waiting, matched);
            H[r] = add_max(matched, costs.open, above);
          }
        }
      }
      row.H[c] = H[R - 1];
      row.gap[c] = above;
    }
    seat->row = row;
  }

  // A flagged half restarts from 0: its pair is rescored anyway, and so no value can grow until it overflows.
  DEVICE void flag_high_samples(Seat* seat) {
    const u32 most = floor + limit;
    u32 sample = most;
#pragma unroll
    for (int k = 0; k < R / POOL; k++) sample = subtract_max(gap[k], costs.rise[k], costs.fall[k], sample);
    if (sample == most) return;
    u32 flagged = 0;
#pragma unroll
    for (int half = 0; half < 2; half++) {
      if (!half_of(sample ^ most, half)) continue;
      flagged |= half_mask(half);
      const Stretch& own = stretch[half % STRETCHES];
      if (at >= own.words) continue;
      report(p, strip(half).table_row + piece_at(p, own.first_word + at), RESCORE);
    }
    clear_column(flagged);
    clear_row(seat, flagged);
  }

  // Reports and restarts the halves that have finished a piece or are about to overflow.
  DEVICE void close_pieces(Seat* seat) {
    const u32 overflow = max2(best, p.ceiling) ^ p.ceiling;
    if (!overflow && at != piece_end[0] && at != piece_end[STRETCHES - 1]) return;
    u32 closed = 0;
#pragma unroll
    for (int half = 0; half < 2; half++) {
      const int s = half % STRETCHES;
      const bool overflowed = half_of(overflow, half);
      if (!overflowed && at != piece_end[s]) continue;
      closed |= half_mask(half);
      if (overflowed) clear_row(seat, half_mask(half));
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
    const Stretch& own = stretch[s];
    piece_end[s] = index < own.end_piece ? min(p.starts[index + 1] - own.first_word, own.words) - 1 : NEVER;
  }

  // The carry holds rows without their frame. Two stretches lie at different words, so each has its own halves there,
  // at single weight: the next tile may see the same word in the other half.
  DEVICE void write_carry(u32 word, const Row& row) const {
#pragma unroll
    for (int s = 0; s < STRETCHES; s++) {
      if (word >= stretch[s].words) continue;
      uint4* target = p.carry + 2 * (stretch[s].first_word + word);
      const auto both = [&](int c) { return pack(half_of(row.H[c], s), half_of(row.gap[c], s)) / (s ? 1 : 2); };
      if (STRETCHES == 2) {
        target[0] = {both(0), both(1), both(2), both(3)};
      } else {
        target[0] = {row.H[0], row.H[1], row.H[2], row.H[3]};
        target[1] = {row.gap[0], row.gap[1], row.gap[2], row.gap[3]};
      }
    }
  }

  DEVICE Row read_carry(u32 word) const {
    const u32 zero = half_of(costs.zero, 1) * 0x10001;
    uint4 stored[2];
#pragma unroll
    for (int k = 0; k < 2; k++) {
      const Stretch& own = stretch[k % STRETCHES];
      stored[k] = {zero, zero, zero, zero};
      if (p.reads_carry && word < own.words) stored[k] = p.carry[2 * (own.first_word + word) + (STRETCHES == 2 ? 0 : k)];
    }
    Row row;
#pragma unroll
    for (int c = 0; c < 4; c++) {
      const u32 first = word_of(stored[0], c), second = word_of(stored[1], c);
      row.H[c] = STRETCHES == 2 ? __byte_perm(2 * first, second, 0x5410) : first;
      row.gap[c] = STRETCHES == 2 ? __byte_perm(2 * first, second, 0x7632) : second;
    }
    return row;
  }

  // Moves a word from the upper half of the group's seats to the lower, and seats a new one.
  // Outside its stretch a lane sees padding.
  DEVICE void refill(Seat* lower, u32 word, u32 frame, u32 rebased) {
    Seat* upper = lower + p.group;
    const Row arriving = changed(read_carry(word), [&](u32 cell) { return cell + frame; });
#pragma unroll
    for (int s = 0; s < STRETCHES; s++) {
      lower->letters[s] = upper->letters[s];
      upper->letters[s] = word < stretch[s].words ? __ldg(p.text + stretch[s].first_word + word) : 0;
    }
    lower->row = changed(upper->row, [&](u32 cell) { return cell - rebased; });
    upper->row = arriving;
  }

  DEVICE void rebase(u32 by) {
    floor -= by, corner -= by;
#pragma unroll
    for (int r = 0; r < R; r++) {
      H[r] -= by;
      if (r % SHARED == 0) gap[r / SHARED] -= by;
    }
  }

  // Gives the words in the warp's longest stretch.
  DEVICE u32 choose_stretches(bool spare) {
    const u32 groups = WARP / p.group, warps = blockDim.x / WARP, count = gridDim.x * warps * groups * STRETCHES;
    const u32 first = ((blockIdx.x * warps + threadIdx.x / WARP) * groups + lane / p.group) * STRETCHES;
    u32 longest = 0;
#pragma unroll
    for (int s = 0; s < STRETCHES; s++) {
      stretch[s] = Stretch(p, spare ? count : first + s, count);
      longest = max(longest, stretch[s].words);
      if (EXACT) enter_piece(s, stretch[s].first_piece);
    }
    for (u32 bit = 1; bit < WARP; bit *= 2) longest = max(longest, __shfl_xor_sync(ALL_LANES, longest, bit));
    return longest;
  }

  DEVICE void run() {
    build_profile();
    // Lanes that make no whole group leave.
    const bool spare = lane - rank + p.group > WARP;
    const u32 words = choose_stretches(spare), group = p.group;
    if (words == 0 || spare) return;
    Seat* own_seat = reinterpret_cast<Seat*>(shared_memory<char>() + CODES * LETTER_BYTES) + 2 * threadIdx.x - rank;
    joined = pack(strip(0).joined ? 0xffff : 0, strip(1).joined ? 0xffff : 0);
    limit = pack(strip(0).limit * (EXACT ? 1 : STRETCHES), strip(1).limit);

    // Start as if a step before the first had just been cleared.
    at = 0 - rank;
    floor = costs.zero + climb(rank * R, at);
    clear_column(~0u);
    best = corner = floor += climb(0, 1);
    const u32 reader = group - rank, edge = costs.zero + climb(reader * R + 2, 1 - reader);
    own_seat[group].row = changed(Row{}, [&](u32) { return edge; });
#pragma unroll
    for (int s = 0; s < STRETCHES; s++) own_seat[group].letters[s] = 0;

    // `first` is the top lane's word at the start of a stint, and `risen` counts its words since the last rebase.
    for (u32 first = 0, risen = 0; first < words + group - 1; first += group, risen += group) {
      const u32 rebased = !EXACT && risen >= FRAME_STEPS ? climb(0, risen) : 0;
      if (risen >= FRAME_STEPS) rebase(rebased), risen = 0;
      refill(own_seat, first + rank, climb(0, risen + rank + 1), rebased);
      __syncwarp();
      Seat* seat = own_seat + group - 2 * rank;
#pragma unroll 1
      for (u32 left = group; left > 0; left--, seat++, at++) {
        compute(seat);
        if (EXACT) close_pieces(seat);
        else flag_high_samples(seat);
        floor += climb(0, 1);
        __syncwarp();
      }
      if (p.writes_carry) {
        // The last lane has been at the seats from the second to the first of the upper half.
        const u32 behind = rank ? group - rank : 0, frame = climb(group * R, risen + 1 - behind);
        const Row finished = own_seat[rank ? 0 : group].row;
        write_carry(first - behind, changed(finished, [&](u32 cell) { return cell - frame; }));
      }
    }
  }
};
