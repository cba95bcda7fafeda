// The kernels of src/pairwise/gpu. The number in a name is how many bytes a score of the matrix takes.
#include "align_maxima.cuh"
#include "align_pairs.cuh"
#include "align_tiles.cuh"

#define ALIGNERS(name, is_local, planes)                                                                             \
  KERNEL(score_##name##_##planes, align::Pairs, 128, 4) { align::align_pairs<is_local, false, planes>(p); } \
  KERNEL(trace_##name##_##planes, align::Pairs, 128, 4) { align::align_pairs<is_local, true, planes>(p); }  \
  KERNEL(tiles_##name##_##planes, align::Tiles, 32, 12) { align::fill_tile<is_local, planes>(p); }

ALIGNERS(local, true, 1)
ALIGNERS(local, true, 2)
ALIGNERS(bordered, false, 1)
ALIGNERS(bordered, false, 2)

KERNEL(maxima_local_1, align::Maxima, 128, 3) { align::find_maxima<1, 1>(p); }
KERNEL(maxima_local_2, align::Maxima, 128, 3) { align::find_maxima<1, 2>(p); }
KERNEL(maxima_in_halves_local_1, align::Maxima, 128, 3) { align::find_maxima<2, 1>(p); }
KERNEL(hand_on, align::Maxima, align::BAND, 1) { align::hand_on_columns(p); }
