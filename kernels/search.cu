// The kernels of `search`. src/search/gpu/shapes.rs lists the same sweeps.
#include "search_rescore.cuh"
#include "search_sweep.cuh"

#define SWEEPS(rows, threads)                                                                                        \
  KERNEL(sweep_bound_queries_##rows, Sweep, threads, 1) { Sweeper<Mode::Bound, Halves::TwoQueries, rows>(p).run(); }   \
  KERNEL(sweep_exact_queries_##rows, Sweep, threads, 1) { Sweeper<Mode::Exact, Halves::TwoQueries, rows>(p).run(); }   \
  KERNEL(sweep_bound_subjects_##rows, Sweep, threads, 1) { Sweeper<Mode::Bound, Halves::TwoSubjects, rows>(p).run(); } \
  KERNEL(sweep_exact_subjects_##rows, Sweep, threads, 1) { Sweeper<Mode::Exact, Halves::TwoSubjects, rows>(p).run(); }

SWEEPS(16, 512)
SWEEPS(32, 512)
SWEEPS(48, 384)
SWEEPS(64, 256)

KERNEL(rescore, Rescore, 128, 1) { rescore_pairs(p); }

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
