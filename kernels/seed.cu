// Fast mode's seeding, as src/search/fast/reference.rs defines it.
//
// The sites of the batch are sorted by their words, so that the lanes of a warp hit the same places and a place's window
// is read once for all of them. Each lane keeps its site's window in registers. Few hits pass their window, so those wait
// in a queue until there is one for each lane.
#include "common.cuh"

namespace seeding {
constexpr int WINDOW = 32, BEFORE = 14;
constexpr u32 STRETCH = 256, THREADS = 256, SITES_PER_WARP = 32, NO_DIGIT = 255, NO_WORD = ~0u;

struct Stretch {
  u32 piece, start, len, from;
  int handicap;
};

// A site is the number of its stretch times STRETCH, plus its offset there.
struct Hit {
  u32 place, site;
};

struct Shared {
  int8_t scores[32 * 32];  // [query code][subject code], so that a warp reads one row without conflicts.
  uint4 windows[THREADS / WARP][2][WARP];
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
  u32* next_of_word;  // Where its next site goes.
  u32* sites;         // Null while they are only counted.
  u32* seeded;
  u32 site_count, row_len, word_size, radix;
  int window_score, drop;
};

// The best sum that up to `columns` columns make of `best`, unless `needed` comes first. Padding ends the query.
template <int STEP> DEVICE int grow(const Seed& p, int best, int needed, const u16* query, const u8* record, u32 columns) {
  const int8_t* scores = shared_memory<Shared>()->scores;
  for (int sum = best; columns > 0 && best < needed && sum > best - p.drop; columns--, query += STEP, record += STEP) {
    const u32 a = *query, b = *record;
    if (a == 0) break;
    sum += scores[a % 256 * 32 + b] - int(a / 256);
    best = max(best, sum);
  }
  return best;
}

DEVICE void extend(const Seed& p, const Hit hit) {
  const Stretch stretch = p.stretches[hit.site / STRETCH];
  const u32 owner = p.owners[hit.place], at = stretch.from + hit.site % STRETCH;
  const int needed = p.needs[owner] + stretch.handicap;
  const u16* query = p.letters + hit.place;
  const u8* record = p.text + stretch.start + at;
  const int onwards = grow<1>(p, 0, needed, query, record, stretch.len - at);
  if (grow<-1>(p, onwards, needed, query - 1, record - 1, at) >= needed) {
    atomicOr(p.seeded + u64(owner) * p.row_len + stretch.piece / 32, 1u << stretch.piece % 32);
  }
}

DEVICE int best_in_window(const uint4 (&query)[2], const int (&record)[WINDOW]) {
  const int8_t* scores = shared_memory<Shared>()->scores;
  int stretch = 0, best = 0;
#pragma unroll
  for (int column = 0; column < WINDOW; column += 2) {
    const int letters = word_of(query[column / 16], column / 4 % 4), row = 32 << 8 * (column % 4);
    const int first = __viaddmax_s32(stretch, scores[__dp4a(letters, row, record[column])], 0);
    stretch = __viaddmax_s32(first, scores[__dp4a(letters, row << 8, record[column + 1])], 0);
    best = __vimax3_s32(best, first, stretch);
  }
  return best;
}

DEVICE u32 word_at(const Seed& p, u32 site) {
  const Stretch stretch = p.stretches[site / STRETCH];
  const u32 first = stretch.from + site % STRETCH;
  if (first + p.word_size > stretch.len) return NO_WORD;
  u32 word = 0;
  for (u32 at = first; at < first + p.word_size; at++) {
    const u32 digit = __ldg(p.scores_and_digits + 32 * 32 + __ldg(p.text + stretch.start + at));
    if (digit == NO_DIGIT) return NO_WORD;
    word = word * p.radix + digit;
  }
  return word;
}

// Either pass of a counting sort, with a block for each stretch. A site that hits nothing is left out.
DEVICE void sort_sites(const Seed& p) {
  const u32 site = blockIdx.x * STRETCH + threadIdx.x, word = word_at(p, site);
  if (word == NO_WORD || __ldg(p.starts + word) == __ldg(p.starts + word + 1)) return;
  const u32 index = atomicAdd(p.next_of_word + word, 1);
  if (p.sites) p.sites[index] = site;
}

// Outside the record it is padding.
DEVICE void read_window(const Seed& p, u32 site, int (&record)[WINDOW]) {
  const Stretch stretch = p.stretches[site / STRETCH];
  const int first = int(stretch.from + site % STRETCH) - BEFORE;
  const auto four = [&](u32 index) {
    return index < (stretch.len + 3) / 4 ? __ldg(reinterpret_cast<const u32*>(p.text + stretch.start) + index) : 0;
  };
  u32 early = four(first >> 2);
#pragma unroll
  for (int column = 0; column < WINDOW; column += 4) {
    const u32 late = four((first + column + 4) >> 2), letters = __funnelshift_r(early, late, 8 * first);
    early = late;
#pragma unroll
    for (int k = 0; k < 4; k++) record[column + k] = letters >> 8 * k & 0xff;
  }
}

DEVICE void find_seeds(const Seed& p) {
  Shared& shared = *shared_memory<Shared>();
  for (u32 k = threadIdx.x; k < 32 * 32; k += THREADS) shared.scores[k] = p.scores_and_digits[k];
  __syncthreads();

  const u32 lane = threadIdx.x % WARP, first_site = (blockIdx.x * THREADS + threadIdx.x) / WARP * SITES_PER_WARP;
  auto& windows = shared.windows[threadIdx.x / WARP];
  Hit* queue = shared.queues[threadIdx.x / WARP];
  u32 waiting = 0;
  for (u32 group = first_site; group < min(first_site + SITES_PER_WARP, p.site_count); group += WARP) {
    const u32 site = p.sites[min(group + lane, p.site_count - 1)];
    const u32 own_word = group + lane < p.site_count ? word_at(p, site) : NO_WORD;
    int record[WINDOW];
    read_window(p, site, record);

    for (u32 left = __ballot_sync(ALL_LANES, own_word != NO_WORD); left;) {
      const u32 word = __shfl_sync(ALL_LANES, own_word, __ffs(left) - 1), last = __ldg(p.starts + word + 1);
      left &= __ballot_sync(ALL_LANES, own_word != word);
      const int needed = own_word == word ? p.window_score : INT32_MAX;
      for (u32 first = __ldg(p.starts + word); first < last; first += WARP) {
        const u32 own_place = __ldg(p.places + min(first + lane, last - 1));
        __syncwarp();
        windows[0][lane] = __ldg(p.windows + 2 * own_place), windows[1][lane] = __ldg(p.windows + 2 * own_place + 1);
        __syncwarp();
#pragma unroll 1
        for (u32 k = 0; k < min(WARP, last - first); k++) {
          const bool passes = best_in_window({windows[0][k], windows[1][k]}, record) >= needed;
          const u32 passing = __ballot_sync(ALL_LANES, passes);
          if (!passing) continue;
          const u32 place = __shfl_sync(ALL_LANES, own_place, k);
          if (passes) queue[waiting + __popc(passing & ((1u << lane) - 1))] = {place, site};
          waiting += __popc(passing);
          if (waiting < WARP) continue;
          __syncwarp();
          waiting -= WARP;
          extend(p, queue[waiting + lane]);
          __syncwarp();
        }
      }
    }
  }
  __syncwarp();
  if (lane < waiting) extend(p, queue[lane]);
}
}  // namespace seeding

KERNEL(seed_sort, seeding::Seed, seeding::STRETCH, 4) { seeding::sort_sites(p); }
KERNEL(seed, seeding::Seed, seeding::THREADS, 3) { seeding::find_seeds(p); }
