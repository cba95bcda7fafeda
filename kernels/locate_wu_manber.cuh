// Wu and Manber, "A fast algorithm for multi-pattern searching" (University of Arizona TR-94-17, 1994).
//
// locate_pack folds the text to symbols of two or four bits, so that any block or window is a piece of one 64-bit key.
// Each thread of locate_wu_manber then walks its own stretch:
//
//   text     . . . [ . . . . . [ block ] ] . . .      SHIFT[block] > 0: move the window that far
//                  ^ place     ^ place + last_block   SHIFT[block] = 0: HASH[window] lists seeds, and PREFIX sifts them
//
// A step is three loads and one 64-bit multiplication. Its loads wait for each other, but other warps fill the time.
#pragma once

struct PackParameters {
  const u8* text;
  u64* packed;
  u32 len, bits;
  u64 groups;
  u64 symbols[2];  // Four bits for each code.
};

KERNEL(locate_pack, PackParameters, THREADS, 4) {
  const u32 group = blockIdx.x * THREADS + threadIdx.x;
  if (group >= p.groups) return;
  u32 words[8];
  load_codes(p.text, group * CODES_PER_THREAD, p.len, words);
  u64 halves[2] = {0, 0};
#pragma unroll
  for (u32 i = 0; i < CODES_PER_THREAD; i++) {
    const u32 code = words[i / 4] >> 8 * (i % 4) & 31;
    const u64 symbol = (code < 16 ? p.symbols[0] : p.symbols[1]) >> 4 * (code % 16) & 15;
    halves[i / 16] |= symbol << p.bits * (i % 16);
  }
  if (p.bits == 2) {
    p.packed[group] = halves[0] | halves[1] << 32;
  } else {
    p.packed[2 * group] = halves[0];
    p.packed[2 * group + 1] = halves[1];
  }
}

struct Hash {
  u64 mask, factor, shift;
  DEVICE u32 of(u64 key) const { return (key & mask) * factor >> shift; }
};

struct alignas(16) Seed {
  u64 key;
  u32 probe, offset;
};

struct alignas(16) Prefix {
  u64 symbols, compared;
};

struct WalkParameters {
  Output output;
  const u64* packed;
  const u8* shifts;
  const u32* starts;
  const Seed* seeds;
  const Prefix* prefixes;
  Hash block_hash, window_hash;
  u32 last_block, bits;
  u64 end;  // Windows start before this.
};

// Places that one thread walks.
constexpr u32 WALK = 128;

template <class Parameters> DEVICE u64 key_at(const Parameters& p, u32 place) {
  const u64 bit = u64(place) * p.bits;
  const u64* word = p.packed + bit / 64;
  return __ldg(word) >> bit % 64 | __ldg(word + 1) << 1 << (63 - bit % 64);
}

DEVICE bool admits(const WalkParameters& p, const Prefix prefix, u64 key) {
  u64 differs = prefix.symbols ^ key;
  differs |= differs >> 1;
  differs |= differs >> (p.bits - 2);
  differs &= prefix.compared & (p.bits == 2 ? 0x5555555555555555 : 0x1111111111111111);
  return (differs & prefix.compared >> 1) == 0 && u32(__popcll(differs)) <= p.output.mismatches;
}

KERNEL(locate_wu_manber, WalkParameters, THREADS, 4) {
  u32 place = p.output.first + (blockIdx.x * THREADS + threadIdx.x) * WALK;
  const u32 end = min(place + WALK, u32(p.end));
  while (place < end) {
    const u32 shift = __ldg(p.shifts + p.block_hash.of(key_at(p, place + p.last_block)));
    if (shift == 0) {
      const u64 window = key_at(p, place) & p.window_hash.mask;
      const u32* bucket = p.starts + p.window_hash.of(window);
      for (u32 index = __ldg(bucket), last = __ldg(bucket + 1); index < last; index++) {
        const Seed seed = p.seeds[index];
        const u32 start = place - seed.offset;
        // A start before the text wraps to a large number.
        if (seed.key != window || start < p.output.first || start >= p.output.end) continue;
        if (admits(p, p.prefixes[seed.probe], key_at(p, start)) && !emit(p.output, start, seed.probe)) return;
      }
    }
    place += max(shift, 1u);
  }
}
