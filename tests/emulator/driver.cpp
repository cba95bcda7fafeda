// A stand-in for libcuda that runs kernels on the host, so that the real binary drives its real GPU stage.
// Device memory starts as garbage and ends at a guard page. Copies and kernels are queued, and run as late as CUDA
// allows: when their own stream or the whole context is waited for. If the source of an upload has changed by then, the
// context is lost. The environment shapes the device:
//   EMULATOR_DEVICES        how many there are (1)
//   EMULATOR_FAULTS         a letter for each device: b is busy, f is full, o is too old, k loads no kernel, - works
//   EMULATOR_MEMORY         bytes that can be allocated (1 GiB)
//   EMULATOR_SHARED         shared memory a block can have (an H100's)
//   EMULATOR_INIT_ERROR     what cuInit returns (0)
//   EMULATOR_FAIL_LAUNCH    from this launch on, counted from 1, the context is lost
//   EMULATOR_SKIP_KERNEL    kernels whose name starts with this silently do nothing
#include <dlfcn.h>
#include <sys/mman.h>

#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <functional>
#include <map>
#include <mutex>
#include <set>
#include <string>
#include <vector>

#include "fibers.h"

namespace {
enum Status { SUCCESS = 0, INVALID_VALUE = 1, OUT_OF_MEMORY = 2, UNAVAILABLE = 46, NO_BINARY = 209, NOT_FOUND = 500,
              ILLEGAL_ADDRESS = 700 };
constexpr size_t PAGE = 1 << 16;

struct Function {
  const emulator::Kernel* kernel;
  size_t shared_limit;
  bool skipped;
};

using Stream = std::vector<std::function<void()>>;

std::mutex device;
std::set<Stream*> streams;
char contexts[64];
std::map<char*, size_t> allocations;
std::map<std::string, Function> functions;
size_t allocated, launches;
std::atomic<int> lost;
thread_local char* current_context;

size_t setting(const char* name, size_t fallback) {
  const char* text = std::getenv(name);
  return text ? std::strtoull(text, nullptr, 10) : fallback;
}
size_t memory() { return setting("EMULATOR_MEMORY", 1 << 30); }
size_t shared_limit() { return setting("EMULATOR_SHARED", 227 << 10); }
bool has_fault(int ordinal, char letter) {
  const char* faults = std::getenv("EMULATOR_FAULTS");
  return faults && size_t(ordinal) < std::strlen(faults) && faults[ordinal] == letter;
}
size_t round_up(size_t bytes, size_t unit) { return (bytes + unit - 1) / unit * unit; }

char* guarded(size_t bytes) {
  const size_t pages = round_up(bytes, PAGE);
  char* base = static_cast<char*>(mmap(nullptr, pages + 2 * PAGE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  mprotect(base + PAGE, pages, PROT_READ | PROT_WRITE);
  char* start = base + PAGE + pages - round_up(bytes, 16);
  std::memset(start, 0xa5, bytes);
  return start;
}

void release(char* start, size_t bytes) {
  const size_t pages = round_up(bytes, PAGE);
  munmap(start + round_up(bytes, 16) - pages - PAGE, pages + 2 * PAGE);
}

// Both need the lock.
void drain(Stream& stream) {
  for (auto& work : stream) {
    if (!lost) work();
  }
  stream.clear();
}
void drain_all() {
  for (Stream* stream : streams) drain(*stream);
}

int queue(Stream* stream, std::function<void()> work) {
  std::lock_guard<std::mutex> lock(device);
  stream->push_back(std::move(work));
  return lost;
}

int copy(void* to, const void* from, size_t bytes, Stream* stream) {
  return bytes ? queue(stream, [=] { std::memcpy(to, from, bytes); }) : lost.load();
}
}  // namespace

extern "C" {
int cuInit(unsigned) { return setting("EMULATOR_INIT_ERROR", SUCCESS); }
int cuDriverGetVersion(int* version) { return *version = 12090, SUCCESS; }
int cuGetErrorString(int, const char** text) { return *text = "an emulated fault", SUCCESS; }
int cuDeviceGetCount(int* count) { return *count = setting("EMULATOR_DEVICES", 1), SUCCESS; }
int cuDeviceGet(int* handle, int ordinal) { return *handle = ordinal, SUCCESS; }
int cuDeviceGetName(char* name, int length, int) { return std::snprintf(name, length, "emulator"), SUCCESS; }
int cuDeviceTotalMem_v2(size_t* bytes, int) { return *bytes = memory(), SUCCESS; }
int cuDeviceGetAttribute(int* value, int attribute, int ordinal) {
  enum { MULTIPROCESSORS = 16, MAJOR = 75, SHARED_OPT_IN = 97 };
  const int major = has_fault(ordinal, 'o') ? 6 : 9;
  *value = attribute == MULTIPROCESSORS ? 1 : attribute == MAJOR ? major : attribute == SHARED_OPT_IN ? shared_limit() : 0;
  return SUCCESS;
}
int cuDevicePrimaryCtxSetFlags_v2(int, unsigned) { return SUCCESS; }
int cuDevicePrimaryCtxRetain(char** context, int ordinal) {
  return *context = &contexts[ordinal], has_fault(ordinal, 'b') ? UNAVAILABLE : SUCCESS;
}
int cuDevicePrimaryCtxRelease_v2(int) { return SUCCESS; }
int cuCtxGetCurrent(char** context) { return *context = current_context, SUCCESS; }
int cuCtxSetCurrent(char* context) { return current_context = context, SUCCESS; }
int cuMemHostRegister_v2(void*, size_t, unsigned) { return SUCCESS; }
int cuMemHostUnregister(void*) { return SUCCESS; }
int cuModuleLoadData(void** module, const void*) {
  return *module = &device, has_fault(current_context - contexts, 'k') ? NO_BINARY : SUCCESS;
}
int cuModuleUnload(void*) { return SUCCESS; }

int cuCtxSynchronize() {
  std::lock_guard<std::mutex> lock(device);
  return drain_all(), lost;
}

int cuStreamCreate(Stream** stream, unsigned) {
  std::lock_guard<std::mutex> lock(device);
  return streams.insert(*stream = new Stream), SUCCESS;
}
int cuStreamCreateWithPriority(Stream** stream, unsigned flags, int) { return cuStreamCreate(stream, flags); }

int cuStreamSynchronize(Stream* stream) {
  std::lock_guard<std::mutex> lock(device);
  return drain(*stream), lost;
}

// What is still queued runs all the same, as it does on a real device.
int cuStreamDestroy_v2(Stream* stream) {
  std::lock_guard<std::mutex> lock(device);
  if (stream->empty()) streams.erase(stream), delete stream;
  return SUCCESS;
}

int cuMemcpyHtoDAsync_v2(void* to, const char* from, size_t bytes, Stream* stream) {
  if (!bytes) return lost;
  return queue(stream, [=, queued = std::string(from, bytes)] {
    if (std::memcmp(from, queued.data(), bytes) != 0) {
      std::fprintf(stderr, "emulator: the source of an upload was reused before the wait\n");
      lost = ILLEGAL_ADDRESS;
    }
    std::memcpy(to, from, bytes);
  });
}
int cuMemcpyDtoHAsync_v2(void* to, const void* from, size_t bytes, Stream* stream) { return copy(to, from, bytes, stream); }
int cuMemcpyDtoDAsync_v2(void* to, const void* from, size_t bytes, Stream* stream) { return copy(to, from, bytes, stream); }
int cuMemsetD8Async(void* to, unsigned char value, size_t bytes, Stream* stream) {
  return queue(stream, [=] { std::memset(to, value, bytes); });
}

int cuMemGetInfo_v2(size_t* free, size_t* total) {
  std::lock_guard<std::mutex> lock(device);
  *total = memory();
  return *free = has_fault(current_context - contexts, 'f') ? 0 : memory() - allocated, SUCCESS;
}

int cuMemAlloc_v2(char** address, size_t bytes) {
  std::lock_guard<std::mutex> lock(device);
  if (!current_context) return INVALID_VALUE;
  if (allocated + bytes > memory()) return OUT_OF_MEMORY;
  allocated += bytes;
  allocations[*address = guarded(bytes)] = bytes;
  return SUCCESS;
}

int cuMemFree_v2(char* address) {
  std::lock_guard<std::mutex> lock(device);
  drain_all();
  const size_t bytes = allocations.at(address);
  release(address, bytes);
  allocated -= bytes;
  allocations.erase(address);
  return SUCCESS;
}

int cuModuleGetFunction(Function** function, void*, const char* name) {
  std::lock_guard<std::mutex> lock(device);
  void* kernel = dlsym(dlopen("libcuda.so", RTLD_NOW | RTLD_NOLOAD), (std::string("emulated_") + name).c_str());
  if (!kernel) return NOT_FOUND;
  const char* skip = std::getenv("EMULATOR_SKIP_KERNEL");
  const Function found = {static_cast<emulator::Kernel*>(kernel), 48 << 10, skip && std::string(name).rfind(skip, 0) == 0};
  *function = &functions.emplace(name, found).first->second;
  return SUCCESS;
}

// Only the version of the PTX is asked for. kernels/halves.cuh gives the emulator the code of sm_80.
int cuFuncGetAttribute(int* value, int, Function*) { return *value = 80, SUCCESS; }

int cuFuncSetAttribute(Function* function, int, int shared_bytes) {
  std::lock_guard<std::mutex> lock(device);
  if (size_t(shared_bytes) > shared_limit()) return INVALID_VALUE;
  function->shared_limit = shared_bytes;
  return SUCCESS;
}

int cuLaunchKernel(Function* function, unsigned blocks, unsigned, unsigned, unsigned threads, unsigned, unsigned,
                   unsigned shared_bytes, Stream* stream, char** arguments, void**) {
  std::lock_guard<std::mutex> lock(device);
  if (!current_context || !blocks || !threads || threads % 32 || threads > function->kernel->most_threads) return INVALID_VALUE;
  if (shared_bytes > function->shared_limit) return INVALID_VALUE;
  const bool fails = ++launches >= setting("EMULATOR_FAIL_LAUNCH", -1);
  const emulator::Kernel& kernel = *function->kernel;
  stream->push_back([=, &kernel, parameters = std::vector<char>(arguments[0], arguments[0] + kernel.parameter_bytes)] {
    if (fails) lost = ILLEGAL_ADDRESS;
    if (lost || function->skipped) return;
    char* shared = guarded(shared_bytes);
    emulator::shared = shared;
    emulator::run_grid(kernel, blocks, threads, parameters.data());
    release(shared, shared_bytes);
  });
  return SUCCESS;
}
}
