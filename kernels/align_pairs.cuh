// Aligns many pairs, each in one group of lanes, band after band. The group's first lane then walks the path back.
#pragma once
#include "align_strip.cuh"

namespace align {
enum Ends : u32 { LOCAL, GLOBAL, SEMIGLOBAL, FIT };
enum Op : u32 { PAIR, INSERTION, DELETION };

struct Sequence {
  u32 start, len;  // In the text. It starts on a word, and is padded to one.
  u32 index;       // Its place among the queries or the subjects, which are listed here by size.
};

// Pairs of like size: some queries with some subjects. A ticket is as many of them as a warp has groups.
struct Class {
  u32 end_ticket;
  u32 first_query, queries, first_subject, subjects;
  u32 group;
  u32 border_len;  // How much of a warp's scratch comes before the moves.
};

struct Pairs {
  Costs costs;
  const u8* text;
  const Sequence* queries;
  const Sequence* subjects;
  const Class* classes;
  const int* likeness;  // [query code][32]: four times the score, plus 2 for a transition, plus 1 if identical.
  int2* scratch;
  u32* results;  // As src/pairwise/outcome.rs reads them.
  u32* runs;     // Null if only counts are wanted.
  u32* next_ticket;
  u32* runs_used;
  u64 scratch_per_warp;
  u32 tickets, run_capacity;
  u32 results_per_query;  // 0 if query k goes with subject k alone.
  int lead;               // Query q goes with the subjects from q + lead on.
  u32 ends;
  u32 padding;
};

DEVICE u32 warp_max(u32 value) {
  for (u32 bit = 1; bit < WARP; bit *= 2) value = max(value, __shfl_xor_sync(ALL_LANES, value, bit));
  // Tells the compiler that the lanes agree. Loops over this then keep the costs in uniform registers.
  return __shfl_sync(ALL_LANES, value, 0);
}

template <bool IS_LOCAL, bool TRACES, int PLANES> struct PairAligner {
  static constexpr Finds FINDS = !IS_LOCAL ? Finds::Nothing : TRACES ? Finds::LocalEnd : Finds::LocalScore;

  const Pairs& p;
  u32 group, groups, rank;
  // Both are empty in a group that has no pair.
  Sequence query = {}, subject = {};
  u32 steps;
  int2* border;  // [column][group]: the last row of the band above.
  Moves* moves;  // [band][step][lane], from the group's first lane.

  DEVICE PairAligner(const Pairs& p, const Class& kind, u32 ticket) : p(p), group(kind.group), groups(WARP / group) {
    const u32 lane = threadIdx.x % WARP, place = lane / group, pair = ticket * groups + place;
    rank = lane % group;
    // Neighbours come from the longer list, where they differ least in size.
    const bool zipped = p.results_per_query == 0, by_query = kind.queries > kind.subjects;
    const u32 inner = by_query ? kind.queries : kind.subjects;
    const u32 q = zipped ? pair : by_query ? pair % inner : pair / inner;
    const u32 s = zipped ? pair : by_query ? pair / inner : pair % inner;
    if (place < groups && q < kind.queries && s < kind.subjects) {
      query = p.queries[kind.first_query + q], subject = p.subjects[kind.first_subject + s];
      if (int(subject.index - query.index) < p.lead) query.len = subject.len = 0;
    }
    steps = (warp_max(subject.len) + group + 2) / 4 * 4;
    int2* scratch = p.scratch + (blockIdx.x * blockDim.x + threadIdx.x) / WARP * p.scratch_per_warp;
    border = scratch + place;
    moves = reinterpret_cast<Moves*>(scratch + kind.border_len) + lane - rank;
  }

  DEVICE bool covers_query() const { return !IS_LOCAL && p.ends != SEMIGLOBAL; }
  DEVICE bool covers_subject() const { return !IS_LOCAL && p.ends == GLOBAL; }

  DEVICE int left_border(u32 row) const {
    return covers_query() && row > 0 ? 0u - p.costs.first_gap - (row - 1) * p.costs.extend : 0;
  }

  // Improves `best` with this lane's strip of the band.
  DEVICE void fill(u32 band, End& best) const {
    const u32 first_row = (band * group + rank) * ROWS;
    const int rows = query.len - first_row;
    const u32 columns = rows > 0 ? subject.len : 0, written = rank == group - 1 && rows > ROWS ? columns : 0;
    const u32 watched = rows <= ROWS && p.ends != GLOBAL ? columns : 0;
    Strip<FINDS, TRACES, PLANES> strip(p.costs);
    strip.build_profile(p.text + query.start + first_row, rows);
    // A tie with an earlier band can still win by its column.
    strip.found = IS_LOCAL ? End{max(best.score - 1, 0), 0, 0} : End{left_border(query.len), u32(rows), 0};

    // Local cells need no care at either end, since padding keeps zeros and lowers all else.
    const auto begin = [&] {
      strip.corner = left_border(first_row);
      int score = left_border(first_row + 1);
      asm volatile("" : "+r"(score));  // Or the compiler holds the whole border in registers throughout.
#pragma unroll
      for (int r = 0; r < ROWS; r++, score -= covers_query() ? p.costs.extend : 0) strip.H[r] = score, strip.E[r] = score - p.costs.first_gap;
    };
    Moves* kept = moves + u64(band) * steps * WARP + rank;
    int last_score = INT32_MIN, last_row = 0;
    const auto done = [&](u32 step, u32 column, Moves step_moves) {
      if (TRACES) kept[step * WARP] = step_moves;
      if (column < written) border[column * groups] = {strip.H[ROWS - 1], strip.F};
      if (IS_LOCAL) return;
      if (column < watched) {
        const int score = strip.cell(rows - 1);
        if (score > strip.found.score) strip.found.score = score, strip.found.column = column + 1;
      }
      if (column + 1 != columns || columns == 0) return;
      if (p.ends != SEMIGLOBAL && rows <= ROWS) last_score = strip.cell(rows - 1), last_row = rows;
      if (p.ends != SEMIGLOBAL) return;
#pragma unroll
      for (int r = 0; r < ROWS; r++) {
        if (r < rows && strip.H[r] > last_score) last_score = strip.H[r], last_row = r + 1;
      }
    };
    const int slope = covers_subject() ? p.costs.extend : 0, first = covers_subject() ? -p.costs.first_gap : 0;
    const Above above = {band > 0 ? border : nullptr, groups, first, slope};
    strip.template sweep<!IS_LOCAL>(p.text + subject.start, columns, rank, steps, above, begin, done);
    __syncwarp();

    if (IS_LOCAL ? strip.found.score > 0 : watched > 0) best.improve({strip.found.score, first_row + strip.found.row, strip.found.column});
    if (last_row > 0) best.improve({last_score, first_row + last_row, columns});
  }

  DEVICE u32 result_index() const { return query.index * p.results_per_query + subject.index; }

  // The runs gather where the border was, which has room for two a column and one more.
  DEVICE u32& run(u32 index) const { return reinterpret_cast<u32*>(border + index / 2 * groups)[index % 2]; }

  DEVICE void walk(const End& end) const {
    u32 row = end.row, column = end.column, op = PAIR, run_len = 0, runs = 0;
    u32 identical = 0, transitions = 0, pairs = 0;
    const u32 strip = (max(row, 1u) - 1) / ROWS;
    u32 strip_rank = strip % group;
    const Moves* band = moves + u64(strip / group) * steps * WARP;
    for (int score = end.score; row > 0 && column > 0;) {
      const Moves cell = band[(column - 1 + strip_rank) * WARP + strip_rank];
      const int likeness = __ldg(p.likeness + __ldg(p.text + query.start + row - 1) * 32 + __ldg(p.text + subject.start + column - 1));
      const u32 shift = 30 - 2 * ((row - 1) % ROWS), source = cell.source >> shift, previous = op;
      // An operation's number is also its bit among the gaps.
      if (!(cell.gaps >> shift & op)) {
        if (op != PAIR) score += p.costs.first_gap - p.costs.extend;
        if (IS_LOCAL && score == 0) break;
        op = !(source & 2) ? PAIR : source & 1 ? INSERTION : DELETION;
      }
      if (op != previous && run_len > 0) run(runs++) = run_len << 2 | previous, run_len = 0;
      run_len++;
      score += op == PAIR ? -(likeness >> 2) : p.costs.extend;
      if (op == PAIR) pairs++, identical += likeness & 1, transitions += likeness >> 1 & 1;
      column -= op != INSERTION;
      if (op != DELETION && --row % ROWS == 0 && strip_rank-- == 0) strip_rank = group - 1, band -= u64(steps) * WARP;
    }
    if (!p.runs) {
      const u32 residues = end.row - (covers_query() ? 0 : row) + end.column - (covers_subject() ? 0 : column);
      reinterpret_cast<uint4*>(p.results)[result_index()] = {identical, transitions, pairs, residues - pairs};
      return;
    }
    if (run_len > 0) run(runs++) = run_len << 2 | op;
    const u32 first = atomicAdd(p.runs_used, runs);
    for (u32 index = 0; index < runs && first + index < p.run_capacity; index++) p.runs[first + index] = run(index);
    uint4* result = reinterpret_cast<uint4*>(p.results) + 2 * result_index();
    result[0] = {u32(end.score), end.row, end.column, 0}, result[1] = {row, column, first, runs};
  }

  DEVICE void align() const {
    End best = {IS_LOCAL ? 0 : INT32_MIN, 0, 0};
    const u32 rows = warp_max(query.len);
    for (u32 band = 0; band * group * ROWS < rows; band++) fill(band, best);
    best.gather(rank, group);
    if (rank == 0 && query.len > 0) {
      if (TRACES) walk(best);
      else p.results[result_index()] = best.score;
    }
    __syncwarp();
  }
};

template <bool IS_LOCAL, bool TRACES, int PLANES> DEVICE void align_pairs(const Pairs& p) {
  u32 kind = 0, first_ticket = 0;
  for (u32 ticket; (ticket = take_tickets(p.next_ticket, 1)) < p.tickets;) {
    while (ticket >= p.classes[kind].end_ticket) first_ticket = p.classes[kind++].end_ticket;
    PairAligner<IS_LOCAL, TRACES, PLANES>(p, p.classes[kind], ticket - first_ticket).align();
  }
}
}  // namespace align
