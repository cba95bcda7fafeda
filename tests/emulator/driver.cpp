// A stand-in for libcuda that runs kernels on the host, so that the real binary drives its real GPU stage.
// Device memory starts as garbage and ends at a guard page. The environment shapes the device:
//   EMULATOR_DEVICES        how many there are (1)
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
#include <map>
#include <mutex>
#include <string>

#include "fibers.h"

namespace {
enum Status { SUCCESS = 0, INVALID_VALUE = 1, OUT_OF_MEMORY = 2, NOT_FOUND = 500, ILLEGAL_ADDRESS = 700 };
constexpr size_t PAGE = 1 << 16;

struct Function {
  const emulator::Kernel* kernel;
  size_t shared_limit;
  bool skipped;
};

std::mutex device;
std::map<char*, size_t> allocations;
std::map<std::string, Function> functions;
size_t allocated, launches;
std::atomic<int> lost;
thread_local void* current_context;

size_t setting(const char* name, size_t fallback) {
  const char* text = std::getenv(name);
  return text ? std::strtoull(text, nullptr, 10) : fallback;
}
size_t memory() { return setting("EMULATOR_MEMORY", 1 << 30); }
size_t shared_limit() { return setting("EMULATOR_SHARED", 227 << 10); }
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

int copy(void* to, const void* from, size_t bytes) {
  if (bytes && !lost) std::memcpy(to, from, bytes);
  return lost;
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
int cuDeviceGetAttribute(int* value, int attribute, int) {
  enum { MULTIPROCESSORS = 16, MAJOR = 75, SHARED_OPT_IN = 97 };
  *value = attribute == MULTIPROCESSORS ? 1 : attribute == MAJOR ? 9 : attribute == SHARED_OPT_IN ? shared_limit() : 0;
  return SUCCESS;
}
int cuDevicePrimaryCtxSetFlags_v2(int, unsigned) { return SUCCESS; }
int cuDevicePrimaryCtxRetain(void** context, int) { return *context = &device, SUCCESS; }
int cuDevicePrimaryCtxRelease_v2(int) { return SUCCESS; }
int cuCtxGetCurrent(void** context) { return *context = current_context, SUCCESS; }
int cuCtxSetCurrent(void* context) { return current_context = context, SUCCESS; }
int cuCtxSynchronize() { return lost; }
int cuStreamCreate(void** stream, unsigned) { return *stream = &device, SUCCESS; }
int cuStreamCreateWithPriority(void** stream, unsigned flags, int) { return cuStreamCreate(stream, flags); }
int cuStreamDestroy_v2(void*) { return SUCCESS; }
int cuStreamSynchronize(void*) { return lost; }
int cuMemHostRegister_v2(void*, size_t, unsigned) { return SUCCESS; }
int cuMemHostUnregister(void*) { return SUCCESS; }
int cuMemcpyHtoDAsync_v2(void* to, const void* from, size_t bytes, void*) { return copy(to, from, bytes); }
int cuMemcpyDtoHAsync_v2(void* to, const void* from, size_t bytes, void*) { return copy(to, from, bytes); }
int cuMemcpyDtoDAsync_v2(void* to, const void* from, size_t bytes, void*) { return copy(to, from, bytes); }
int cuMemsetD8Async(void* to, unsigned char value, size_t bytes, void*) { return std::memset(to, value, bytes), lost.load(); }
int cuModuleLoadData(void** module, const void*) { return *module = &device, SUCCESS; }
int cuModuleUnload(void*) { return SUCCESS; }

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

int cuFuncSetAttribute(Function* function, int, int shared_bytes) {
  std::lock_guard<std::mutex> lock(device);
  if (size_t(shared_bytes) > shared_limit()) return INVALID_VALUE;
  function->shared_limit = shared_bytes;
  return SUCCESS;
}

int cuLaunchKernel(Function* function, unsigned blocks, unsigned, unsigned, unsigned threads, unsigned, unsigned,
                   unsigned shared_bytes, void*, void** arguments, void**) {
  std::lock_guard<std::mutex> lock(device);
  if (!current_context || !blocks || !threads || threads % 32 || threads > function->kernel->most_threads) return INVALID_VALUE;
  if (shared_bytes > function->shared_limit) return INVALID_VALUE;
  // As on a real device, the fault shows in a later call.
  if (++launches >= setting("EMULATOR_FAIL_LAUNCH", -1)) lost = ILLEGAL_ADDRESS;
  if (lost || function->skipped) return SUCCESS;
  char* shared = guarded(shared_bytes);
  emulator::shared = shared;
  emulator::run_grid(*function->kernel, blocks, threads, arguments[0]);
  release(shared, shared_bytes);
  return SUCCESS;
}
}
