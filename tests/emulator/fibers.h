#pragma once
#include "warp.h"

namespace emulator {
// `threads` is a multiple of 32, and `shared` is set. Only one grid may run at a time.
void run_grid(const Kernel& kernel, uint32_t blocks, uint32_t threads, const void* arguments);
}  // namespace emulator
