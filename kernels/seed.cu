// Fast mode's seeding, as src/search/fast/reference.rs defines it.
//
// A warp walks along a stretch of a record with the record's window in registers, and its lanes take the places that
// the current word hits. Few hits pass their window, so those wait in a queue until there is one for each lane.
#include "common.cuh"

namespace seeding {
constexpr int WINDOW = 32, BEFORE = 14;
constexpr u32 STRETCH = 256, THREADS = 256, NO_DIGIT = 255;

struct Stretch {
  u32 piece, start, len, from;
  int handicap;
};

struct Hit {
  u32 place, stretch, at;
};

struct Shared {
  int8_t scores[32 * 32];  // [subject code][query code], so that a warp reads one row without conflicts.
  u8 digits[32];
  Hit queues[THREADS / WARP][2 * WARP];
};

struct Seed {
  const u8* text;
  const Stretch* stretches;
  const u8* scores_and_digits;
  const u32 *starts, *places;
  const uint4* windows;
  const u16* letters;  // A code, and above it the discount.
  const u32* owners;
  const int* needs;
  u32 *seeded, *next_stretch;
  u32 stretch_count, row_len, word_size, radix;
  int window_score, drop;
};

// The best sum that up to `columns` columns make of `best`, unless `needed` comes first. Padding ends the query.
template <int STEP> DEVICE int grow(const Seed& p, int best, int needed, const u16* query, const u8* record, u32 columns) {
  const int8_t* scores = shared_memory<Shared>()->scores;
  for (int sum = best; columns > 0 && best < needed && sum > best - p.drop; columns--, query += STEP, record += STEP) {
    const u32 a = *query, b = *record;
    if (a == 0) break;
    sum += scores[32 * b + a % 256] - int(a / 256);
    best = max(best, sum);
  }
  return best;
}

DEVICE void extend(const Seed& p, const Hit hit) {
  const Stretch stretch = p.stretches[hit.stretch];
  const u32 owner = p.owners[hit.place];
  const int needed = p.needs[owner] + stretch.handicap;
  const u16* query = p.letters + hit.place;
  const u8* record = p.text + stretch.start + hit.at;
  const int onwards = grow<1>(p, 0, needed, query, record, stretch.len - hit.at);
  if (grow<-1>(p, onwards, needed, query - 1, record - 1, hit.at) >= needed) {
    atomicOr(p.seeded + u64(owner) * p.row_len + stretch.piece / 32, 1u << stretch.piece % 32);
  }
}

// `rows` has, for each column, where the scores of the record's letter start.
DEVICE int best_in_window(const uint4* window, const int (&rows)[WINDOW]) {
  const int8_t* scores = shared_memory<Shared>()->scores;
  const uint4 halves[2] = {__ldg(window), __ldg(window + 1)};
  int stretch = 0, best = 0;
#pragma unroll
  for (int column = 0; column < WINDOW; column += 2) {
    const int letters = word_of(halves[column / 16], column / 4 % 4), byte = 1 << 8 * (column % 4);
    const int first = __viaddmax_s32(stretch, scores[__dp4a(letters, byte, rows[column])], 0);
    stretch = __viaddmax_s32(first, scores[__dp4a(letters, byte << 8, rows[column + 1])], 0);
    best = __vimax3_s32(best, first, stretch);
  }
  return best;
}

DEVICE void find_seeds(const Seed& p) {
  Shared& shared = *shared_memory<Shared>();
  for (u32 k = threadIdx.x; k < 32 * 32; k += THREADS) shared.scores[k % 32 * 32 + k / 32] = p.scores_and_digits[k];
  if (threadIdx.x < 32) shared.digits[threadIdx.x] = p.scores_and_digits[32 * 32 + threadIdx.x];
  __syncthreads();

  const u32 lane = threadIdx.x % WARP;
  Hit* queue = shared.queues[threadIdx.x / WARP];
  u32 waiting = 0;
  for (u32 index; (index = take_tickets(p.next_stretch, 1)) < p.stretch_count;) {
    const u32 from = p.stretches[index].from, len = p.stretches[index].len, end = min(len, from + STRETCH);
    const u8* record = p.text + p.stretches[index].start;
    // An offset before the record wraps around, and so reads as padding too.
    const auto letter = [&](u32 at) -> u32 { return at < len ? __ldg(record + at) : 0; };
    int rows[WINDOW];
#pragma unroll
    for (int column = 1; column < WINDOW; column++) rows[column] = 32 * letter(from + column - 1 - BEFORE);

    for (u32 group = from; group < end; group += WARP) {
      // Each lane looks one word up, which hides the wait for the table.
      u32 word = 0, is_word = 1;
      for (u32 k = 0; k < p.word_size; k++) {
        const u32 digit = shared.digits[letter(group + lane + k)];
        word = word * p.radix + digit, is_word &= digit != NO_DIGIT;
      }
      const u32 own_first = is_word ? __ldg(p.starts + word) : 0, own_end = is_word ? __ldg(p.starts + word + 1) : 0;

      for (u32 at = group; at < min(end, group + WARP); at++) {
#pragma unroll
        for (int column = 1; column < WINDOW; column++) rows[column - 1] = rows[column];
        rows[WINDOW - 1] = 32 * letter(at + WINDOW - 1 - BEFORE);
        const u32 last = __shfl_sync(ALL_LANES, own_end, at % WARP);
        for (u32 first = __shfl_sync(ALL_LANES, own_first, at % WARP); first < last; first += WARP) {
          const u32 place = __ldg(p.places + min(first + lane, last - 1));
          const bool passes = (best_in_window(p.windows + 2 * place, rows) >= p.window_score) & (first + lane < last);
          const u32 passing = __ballot_sync(ALL_LANES, passes);
          if (passes) queue[waiting + __popc(passing & ((1u << lane) - 1))] = {place, index, at};
          waiting += __popc(passing);
          if (waiting >= WARP) {
            __syncwarp();
            waiting -= WARP;
            extend(p, queue[waiting + lane]);
            __syncwarp();
          }
        }
      }
    }
  }
  __syncwarp();
  if (lane < waiting) extend(p, queue[lane]);
}
}  // namespace seeding

KERNEL(seed, seeding::Seed, seeding::THREADS, 3) { seeding::find_seeds(p); }
