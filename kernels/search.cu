// The kernels of `search`. src/search/gpu/shapes.rs lists the same sweeps.
#include "search_rescore.cuh"
#include "search_sweep.cuh"

#define SWEEP(name, mode, halves, rows, wide, threads)                                             \
  KERNEL(name##_##rows, Sweep, threads, 1) { Sweeper<mode, halves, rows, wide, false>(p).run(); } \
  KERNEL(name##_##rows##_usual, Sweep, threads, 1) { Sweeper<mode, halves, rows, wide, true>(p).run(); }

SWEEP(sweep_bound_queries, Mode::Bound, Halves::TwoQueries, 24, 0, 512)
SWEEP(sweep_bound_queries, Mode::Bound, Halves::TwoQueries, 36, 28, 512)
SWEEP(sweep_bound_queries, Mode::Bound, Halves::TwoQueries, 48, 32, 384)
SWEEP(sweep_bound_subjects, Mode::Bound, Halves::TwoSubjects, 24, 0, 512)
SWEEP(sweep_bound_subjects, Mode::Bound, Halves::TwoSubjects, 30, 0, 512)
SWEEP(sweep_bound_subjects, Mode::Bound, Halves::TwoSubjects, 48, 0, 384)
SWEEP(sweep_exact_queries, Mode::Exact, Halves::TwoQueries, 16, 8, 512)
SWEEP(sweep_exact_queries, Mode::Exact, Halves::TwoQueries, 32, 32, 384)
SWEEP(sweep_exact_subjects, Mode::Exact, Halves::TwoSubjects, 16, 0, 512)

KERNEL(rescore, Rescore, 128, 5) { rescore_pairs(p); }

struct Harvest {
  u32* table;
  const u32* list;
  u32* values;
  u64 listed;
};

// Moves the listed entries out of the table, which leaves it all zero for the next sweep.
KERNEL(harvest, Harvest, 128, 1) {
  for (u32 index = blockIdx.x * blockDim.x + threadIdx.x; index < p.listed; index += gridDim.x * blockDim.x) {
    p.values[index] = p.table[p.list[index]];
    p.table[p.list[index]] = 0;
  }
}
