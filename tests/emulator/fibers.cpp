// Runs a kernel's blocks one after another, with a fiber for each thread.
#undef _FORTIFY_SOURCE  // Its longjmp refuses to change stacks.
#include "fibers.h"

#include <setjmp.h>
#include <ucontext.h>

#include <cstdio>
#include <cstdlib>
#include <memory>
#include <vector>

Index threadIdx, blockIdx, blockDim, gridDim;

namespace emulator {
void* shared;

namespace {
constexpr size_t STACK_BYTES = 128 << 10;

enum class State { Ready, AtWarp, AtRestOfWarp, AtBlock, Done };

struct Fiber {
  jmp_buf context;
  State state;
  uint32_t meetings;
  std::unique_ptr<char[]> stack;
};

std::vector<std::unique_ptr<Fiber>> fibers;
jmp_buf scheduler;
const Kernel* running;
const void* parameters;
// Two sets, so that a lane can offer its next value while slower ones still read the last.
uint64_t offered[2][32];

[[noreturn]] void fail(const char* why) {
  std::fprintf(stderr, "emulator: %s (block %u, thread %u)\n", why, blockIdx.x, threadIdx.x);
  std::abort();
}

// _setjmp instead of swapcontext, which makes a system call at every switch.
__attribute__((noinline)) void yield(State state) {
  Fiber& self = *fibers[threadIdx.x];
  self.state = state;
  if (!_setjmp(self.context)) _longjmp(scheduler, 1);
}

__attribute__((noinline)) void resume(uint32_t thread) {
  threadIdx.x = thread;
  if (!_setjmp(scheduler)) _longjmp(fibers[thread]->context, 1);
}

void serve() {
  for (;;) {
    yield(State::Done);
    running->run(parameters);
  }
}

__attribute__((noinline)) void add_fiber() {
  threadIdx.x = fibers.size();
  fibers.push_back(std::make_unique<Fiber>());
  fibers.back()->stack.reset(new char[STACK_BYTES]);
  ucontext_t start;
  getcontext(&start);
  start.uc_stack.ss_sp = fibers.back()->stack.get();
  start.uc_stack.ss_size = STACK_BYTES;
  makecontext(&start, serve, 0);
  if (!_setjmp(scheduler)) setcontext(&start);
}

// Runs a warp until it ends or reaches a barrier, and says whether it reached one.
bool run_warp(uint32_t first) {
  for (;;) {
    uint32_t counts[5] = {};
    for (uint32_t thread = first; thread < first + 32; thread++) {
      if (fibers[thread]->state != State::Done) resume(thread);
      counts[int(fibers[thread]->state)]++;
    }
    const uint32_t exchanging = counts[int(State::AtWarp)], meeting = counts[int(State::AtRestOfWarp)];
    if (exchanging + meeting == 0) return counts[int(State::AtBlock)] > 0;
    if (exchanging != 32 && meeting + counts[int(State::Done)] != 32) fail("only some lanes reached a warp-wide call");
  }
}
}  // namespace

const uint64_t* meet_warp(uint32_t mask, uint64_t value) {
  if (mask != ~0u) fail("a warp-wide call must name all lanes");
  uint64_t* values = offered[fibers[threadIdx.x]->meetings++ % 2];
  values[threadIdx.x % 32] = value;
  yield(State::AtWarp);
  return values;
}

void meet_rest_of_warp() { yield(State::AtRestOfWarp); }

void meet_block() { yield(State::AtBlock); }

void run_grid(const Kernel& kernel, uint32_t blocks, uint32_t threads, const void* arguments) {
  while (fibers.size() < threads) add_fiber();
  running = &kernel, parameters = arguments, gridDim.x = blocks, blockDim.x = threads;
  for (blockIdx.x = 0; blockIdx.x < blocks; blockIdx.x++) {
    for (uint32_t thread = 0; thread < threads; thread++) fibers[thread]->state = State::Ready, fibers[thread]->meetings = 0;
    for (bool waiting = true; waiting;) {
      waiting = false;
      for (uint32_t first = 0; first < threads; first += 32) waiting |= run_warp(first);
    }
  }
}
}  // namespace emulator
