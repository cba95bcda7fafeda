// Classes and mismatches, bit-parallel over the text.
//
// A block turns a tile of 8,192 residues into one plane for each letter, in shared memory. A thread owns 32 places:
//
//   plane of K   0 0 1 0 0 0 0 1 ...      class [KR] at shift 2 = (K | R) >> 2
//   plane of R   1 0 0 0 1 0 0 0 ...      a sieve = the AND of its tests, rarest first, until no place is left
//
// A test costs two loads for each letter of its class and one funnel shift. Where it may fail, its failures are taken
// from a six-bit counter for each place, whose digits are words too: twelve operations more.
#pragma once

struct Entry {
  u32 probe, offset, slack;
  u32 strict, lenient, end;  // Where its tests begin, change kind, and end.
  u32 opening;               // From 1, or 0 for a probe of fixed length.
};

// The first 64 states of a probe's automaton: see src/locate/automaton.rs.
struct Opening {
  u64 allowing[CODES], optional, goal;
};

struct alignas(8) PlaneTest {
  u32 letters, shift;  // `letters` is a place among the classes.
};

struct PlanesParameters {
  Output output;
  const u8* text;
  const Entry* entries;
  const PlaneTest* tests;
  const u32* classes;
  const Opening* openings;
  u32 len, entry_count, first_tile, tiles;
};

// Tests shift by up to 63 places.
constexpr u32 PLANE_WORDS = THREADS + 2;
constexpr u32 EVERY_LETTER = (1u << CODES) - 2;
constexpr int CODE_BITS = 5;
constexpr int COUNTER_BITS = 6;

DEVICE void fill_planes(const PlanesParameters& p, u32 tile, u32* planes) {
  for (u32 at = threadIdx.x; at < PLANE_WORDS; at += THREADS) {
    u32 words[8], bits[CODE_BITS] = {};
    load_codes(p.text, tile + at * CODES_PER_THREAD, p.len, words);
#pragma unroll
    for (int i = 0; i < 8; i++) {
#pragma unroll
      // The product moves the lowest bit of each byte into the top four bits.
      for (int bit = 0; bit < CODE_BITS; bit++) bits[bit] |= (words[i] >> bit & 0x01010101) * 0x10204080 >> 28 << 4 * i;
    }
#pragma unroll
    for (int code = 1; code < CODES; code++) {
      u32 plane = ~0u;
#pragma unroll
      for (int bit = 0; bit < CODE_BITS; bit++) plane &= code >> bit & 1 ? bits[bit] : ~bits[bit];
      planes[code * PLANE_WORDS + at] = plane;
    }
  }
}

// Which of this thread's places pass a test. A wide class is quicker to spell by the letters that it lacks.
DEVICE u32 passing(const PlanesParameters& p, const u32* planes, u32 index) {
  const PlaneTest test = p.tests[index];
  const u32 letters = __ldg(p.classes + test.letters);
  const u32 flip = __popc(letters) > CODES / 2 ? ~0u : 0;
  const u32* words = planes + threadIdx.x + test.shift / 32;
  u32 low = 0, high = 0;
  for (u32 listed = (letters ^ flip) & EVERY_LETTER; listed; listed &= listed - 1) {
    const u32* plane = words + (__ffs(listed) - 1) * PLANE_WORDS;
    low |= plane[0];
    high |= plane[1];
  }
  return __funnelshift_r(low, high, test.shift) ^ flip;
}

DEVICE u32 sift(const PlanesParameters& p, const u32* planes, const Entry& entry) {
  u32 alive = ~0u;
  for (u32 test = entry.strict; test < entry.lenient && alive; test++) alive &= passing(p, planes, test);
  if (entry.lenient == entry.end) return alive;
  u32 left[COUNTER_BITS];
#pragma unroll
  for (int bit = 0; bit < COUNTER_BITS; bit++) left[bit] = 0 - (p.output.mismatches >> bit & 1);
  for (u32 test = entry.lenient; test < entry.end && alive; test++) {
    u32 borrow = ~passing(p, planes, test);
#pragma unroll
    for (int bit = 0; bit < COUNTER_BITS; bit++) borrow &= left[bit] ^= borrow;
    alive &= ~borrow;
  }
  return alive;
}

// A sieve sees only one stretch of a probe of variable length. This follows the probe across its gaps, with a row of
// states for each number of mismatches. Where there may be more mismatches than rows, the host decides alone.
DEVICE bool may_open(const PlanesParameters& p, const Opening& opening, u32 start) {
  constexpr u32 ROWS = 4;
  const u32 most = p.output.mismatches;
  if (most >= ROWS) return true;
  const u64 optional = opening.optional, goal = opening.goal;
  const auto skip_optional = [&](u64 states) { return states | (((states & optional) + optional) ^ optional); };
  u64 rows[ROWS] = {skip_optional(1)}, alive = rows[0];
  for (u32 place = start; alive && !(alive & goal) && place < p.len; place++) {
    const u64 allowing = opening.allowing[__ldg(p.text + place)];
    alive = 0;
#pragma unroll
    for (int row = ROWS - 1; row >= 0; row--) {
      if (u32(row) > most) continue;
      rows[row] = skip_optional(((rows[row] & allowing) | (row ? rows[row - 1] : 0)) << 1);
      alive |= rows[row];
    }
  }
  return alive & goal;
}

KERNEL(locate_planes, PlanesParameters, THREADS, 4) {
  u32* planes = shared_memory<u32>();
  const u32 tile = p.first_tile + blockIdx.x % p.tiles * THREADS * CODES_PER_THREAD;
  fill_planes(p, tile, planes);
  __syncthreads();
  for (u32 index = blockIdx.x / p.tiles; index < p.entry_count; index += gridDim.x / p.tiles) {
    const Entry entry = p.entries[index];
    for (u32 passed = sift(p, planes, entry); passed; passed &= passed - 1) {
      const int latest = int(tile + threadIdx.x * CODES_PER_THREAD + __ffs(passed) - 1) - int(entry.offset);
      const int end = min(latest + 1, int(p.output.end));
      for (int start = max(latest - int(entry.slack), int(p.output.first)); start < end; start++) {
        if (entry.opening && !may_open(p, p.openings[entry.opening - 1], start)) continue;
        if (!emit(p.output, start, entry.probe)) return;
      }
    }
  }
}
