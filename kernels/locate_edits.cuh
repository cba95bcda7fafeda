// Myers' bit-vector algorithm (J ACM 46:395, 1999), which lists the places where a needle is within so many edits.
//
// In locate_edit_sweep each thread reads its own segment of the text with one needle after another. In locate_edit_seeds it
// walks its places up to the next seed, and reads only round that. The tables are those of src/locate/edits.
#pragma once

constexpr int STRICT_TESTS = 4;
// Enough for 255 edits.
constexpr u32 MOST_WORDS = 25;
// Letters that one thread sweeps, besides those that it reads first to catch up.
constexpr int SEGMENT = 256;

struct Needle {
  u32 probe;
  int direction;
  u32 first_word, words, len;
  int shift;
  u32 strict[STRICT_TESTS];
};

struct Needles {
  Output output;
  const u8* text;
  const Needle* needles;
  const u32* masks;  // 32 for each word.
  u32 len, swept;
};

// Where the distance rises by one, and where it falls.
struct Differences {
  u32 rising, falling;

  // `above` is the change in the row above this word. Gives the change in its last row.
  DEVICE Differences advance(u32 equal, Differences above) {
    const u32 vertical = equal | falling;
    equal |= above.falling;
    const u32 horizontal = (((equal & rising) + rising) ^ rising) | equal;
    u32 up = falling | ~(horizontal | rising), down = rising & horizontal;
    const Differences below{up >> 31, down >> 31};
    up = up << 1 | above.rising;
    down = down << 1 | above.falling;
    rising = down | ~(vertical | up);
    falling = up & vertical;
    return below;
  }
};

// Before any letter, for 1 to 32 rows.
DEVICE Differences first_column(u32 rows) { return {~0u << (32 - rows), 0}; }

DEVICE u32 code_at(const Needles& p, int place) { return u32(place) < p.len ? __ldg(p.text + place) : 0; }

// The distance is small enough after the letter at `last`. False once the buffer is full.
DEVICE bool report(const Needles& p, const Needle& needle, int last) {
  const u32 place = last + needle.shift;
  if (place < p.output.first || place >= p.output.end) return true;
#pragma unroll
  for (int back = 0; back < STRICT_TESTS; back++) {
    if (!(needle.strict[back] >> code_at(p, last - back * needle.direction) & 1)) return true;
  }
  return emit(p.output, place, needle.probe);
}

// With WORDS at 1, the state stays in registers.
template <u32 WORDS> DEVICE bool sweep_segment(const Needles& p, const Needle& needle, int segment) {
  constexpr int CHUNK = CODES_PER_THREAD;
  const u32 words = WORDS == 1 ? 1 : needle.words;
  const u32* masks = p.masks + u64(needle.first_word) * 32;
  Differences states[WORDS];
  for (u32 word = 0; word < words; word++) states[word] = first_column(word ? 32 : needle.len + 32 - 32 * words);
  const bool is_backwards = needle.direction < 0;
  // Negative where the distance is small enough.
  int excess = int(needle.len - p.output.mismatches) - 1;
  for (int chunk = -int((needle.len + p.output.mismatches + CHUNK - 1) / CHUNK); chunk < SEGMENT / CHUNK; chunk++) {
    const int place = segment + (is_backwards ? SEGMENT - CHUNK * (chunk + 1) : CHUNK * chunk);
    if (u32(place) >= p.len) continue;
    u32 loaded[8], hits = 0;
    load_codes(p.text, place, p.len, loaded);
#pragma unroll
    for (int i = 0; i < 8; i++) {
      u32 codes = is_backwards ? __byte_perm(loaded[7 - i], 0, 0x0123) : loaded[i];
#pragma unroll(WORDS == 1 ? 4 : 1)
      for (int byte = 0; byte < 4; byte++, codes >>= 8) {
        Differences change{0, 0};
#pragma unroll 1
        for (u32 word = 0; word < words; word++) change = states[word].advance(__ldg(masks + word * 32 + (codes & 31)), change);
        excess += change.rising - change.falling;
        hits = __funnelshift_l(excess, hits, 1);
      }
    }
    // The first letter that was read has the highest bit.
    for (; chunk >= 0 && hits; hits &= hits - 1) {
      const int bit = __ffs(hits) - 1;
      if (!report(p, needle, place + (is_backwards ? bit : CHUNK - 1 - bit))) return false;
    }
  }
  return true;
}

struct SweepParameters {
  Needles needles;
  u64 tiles;
};

KERNEL(locate_edit_sweep, SweepParameters, THREADS, 4) {
  const u32 tiles = p.tiles;
  for (u32 index = blockIdx.x / tiles; index < p.needles.swept; index += gridDim.x / tiles) {
    const Needle needle = p.needles.needles[index];
    const u32 first = (p.needles.output.first - needle.shift) / CODES_PER_THREAD * CODES_PER_THREAD;
    const u32 segment = first + (blockIdx.x % tiles * THREADS + threadIdx.x) * SEGMENT;
    if (segment >= p.needles.output.end - needle.shift) continue;
    if (needle.words == 1 ? !sweep_segment<1>(p.needles, needle, segment) : !sweep_segment<MOST_WORDS>(p.needles, needle, segment)) return;
  }
}

struct EditSeed {
  u32 key, needle;
  int lead;
};

struct SeedParameters {
  Needles needles;
  const u64* packed;
  const u32* sieve;
  const u32* starts;
  const EditSeed* seeds;
  Hash sieve_hash, hash;
  u64 bits;
  u32 first, end;
};

// Runs the needle's last word over the letters that a match with a seed can span, from `place` on.
DEVICE bool verify(const Needles& p, const Needle& needle, int place) {
  const u32* masks = p.masks + u64(needle.first_word + needle.words - 1) * 32;
  const u32 rows = min(needle.len, 32u), edits = p.output.mismatches;
  Differences state = first_column(rows);
  for (u32 distance = rows, left = rows + 2 * edits; left && distance <= edits + left; left--, place += needle.direction) {
    const Differences change = state.advance(__ldg(masks + code_at(p, place)), {0, 0});
    distance += change.rising - change.falling;
    if (distance <= edits && !report(p, needle, place)) return false;
  }
  return true;
}

KERNEL(locate_edit_seeds, SeedParameters, THREADS, 4) {
  u32 place = p.first + (blockIdx.x * THREADS + threadIdx.x) * WALK;
  const u32 end = min(place + WALK, p.end);
  u32 key = 0, index = 0, last = 0;
  for (;;) {
    // Each lane finds a seed before any goes on, so that they verify together.
    EditSeed seed{};
    bool is_found = false;
    while (!is_found && (index < last || place < end)) {
      if (index < last) {
        seed = p.seeds[index++];
        is_found = seed.key == key;
        continue;
      }
      key = key_at(p, place++) & p.hash.mask;
      const u32 bit = p.sieve_hash.of(key);
      if (__ldg(p.sieve + bit / 32) >> bit % 32 & 1) {
        const u32* bucket = p.starts + p.hash.of(key);
        index = __ldg(bucket), last = __ldg(bucket + 1);
      }
    }
    if (!is_found) return;
    const Needle needle = p.needles.needles[seed.needle];
    if (!verify(p.needles, needle, int(place - 1) + seed.lead)) return;
  }
}
