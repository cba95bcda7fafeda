// Loaded when a device is opened, to see whether it takes code that was built as all our kernels are.
#include "common.cuh"

struct Probe {
  u32* flag;
};

KERNEL(probe, Probe, WARP, 1) { *p.flag = 1; }
