// A card, through CUDA's driver API.
//
// It shares the card's primary context with CUB and with any other library in the process. Each
// call makes that context current and then restores the thread's own, so any thread may call.
// Memory comes from a stream-ordered pool, which reuses a freed buffer without waiting for the
// card.
//
// A kernel that faults leaves the context unusable for the rest of the process, and the error comes
// out of whatever call is next. So after any failure the driver asks whether the context still
// works.
#include <cuda.h>

#include <atomic>
#include <mutex>

#include "gpu/cuda/cub_calls.h"
#include "gpu/cuda/plugin.h"

namespace swathe::gpu {
namespace {

using Kind = DeviceError::Kind;

constexpr uint32_t kOldestArchitecture = 80;
/// A kernel that wants more dynamic shared memory must say so first.
constexpr uint32_t kDefaultSharedBytes = 48 << 10;

CUdeviceptr on_card(const void* address) { return reinterpret_cast<CUdeviceptr>(address); }

std::string describe(const char* call, CUresult result) {
  const char* text = nullptr;
  cuGetErrorString(result, &text);
  return std::string(call) + ": " + (text ? text : "CUDA error " + std::to_string(result));
}

/// Makes a context current for a while. Should that fail, so do the calls that need the context.
class Current {
 public:
  explicit Current(CUcontext context) : pushed_(cuCtxPushCurrent(context) == CUDA_SUCCESS) {}
  Current(const Current&) = delete;
  ~Current() {
    CUcontext popped;
    if (pushed_) cuCtxPopCurrent(&popped);
  }

 private:
  bool pushed_;
};

#define SWATHE_CUDA(function, ...) check(#function, function(__VA_ARGS__))

class CudaDriver final : public Driver {
 public:
  /// Apart from the constructor, so that the destructor cleans up after a failure.
  void open() {
    SWATHE_CUDA(cuInit, 0);
    SWATHE_CUDA(cuDeviceGet, &card_, 0);
    read_info();
    if (info_.architecture < kOldestArchitecture)
      throw DeviceError(Kind::kUnavailable, info_.name + " is older than compute capability 8.0");

    SWATHE_CUDA(cuDevicePrimaryCtxRetain, &context_, card_);
    const Current current(context_);
    // Non-blocking streams do not wait for other libraries' work in the default stream.
    SWATHE_CUDA(cuStreamCreate, &work_, CU_STREAM_NON_BLOCKING);
    SWATHE_CUDA(cuStreamCreate, &upload_, CU_STREAM_NON_BLOCKING);

    CUmemPoolProps properties{};
    properties.allocType = CU_MEM_ALLOCATION_TYPE_PINNED;  // That is, resident rather than managed.
    properties.location.type = CU_MEM_LOCATION_TYPE_DEVICE;
    properties.location.id = card_;
    SWATHE_CUDA(cuMemPoolCreate, &pool_, &properties);
    // By default a pool gives its free memory back at each synchronization.
    cuuint64_t keep = UINT64_MAX;
    SWATHE_CUDA(cuMemPoolSetAttribute, pool_, CU_MEMPOOL_ATTR_RELEASE_THRESHOLD, &keep);
  }

  ~CudaDriver() override {
    if (!context_) return;
    {
      const Current current(context_);
      if (pool_) {
        drain();
        cuMemPoolDestroy(pool_);
      }
      if (upload_) cuStreamDestroy(upload_);
      if (work_) cuStreamDestroy(work_);
    }
    cuDevicePrimaryCtxRelease(card_);
  }

  const DeviceInfo& info() const override { return info_; }

  void* allocate(size_t bytes, Queue queue) override {
    const Current current = enter();
    CUdeviceptr address = 0;
    bytes = std::max<size_t>(bytes, 1);
    if (cuMemAllocFromPoolAsync(&address, bytes, pool_, stream_of(queue)) != CUDA_SUCCESS) {
      // Buffers whose release is still queued may make room.
      SWATHE_CUDA(cuStreamSynchronize, work_);
      SWATHE_CUDA(cuMemPoolTrimTo, pool_, 0);
      SWATHE_CUDA(cuMemAllocFromPoolAsync, &address, bytes, pool_, stream_of(queue));
    }
    return reinterpret_cast<void*>(address);
  }

  void release(void* address) noexcept override {
    const Current current(context_);
    cuMemFreeAsync(on_card(address), work_);
  }

  std::shared_ptr<void> allocate_pinned(size_t bytes) override {
    const Current current = enter();
    void* memory = nullptr;
    SWATHE_CUDA(cuMemHostAlloc, &memory, bytes, 0);
    return own(memory, [this](void* pinned) {
      drain();
      cuMemFreeHost(pinned);
    });
  }

  void to_device(void* to, const void* pinned, size_t bytes) override {
    const Current current = enter();
    SWATHE_CUDA(cuMemcpyHtoDAsync, on_card(to), pinned, bytes, upload_);
  }

  void to_host(void* pinned, const void* from, size_t bytes) override {
    const Current current = enter();
    SWATHE_CUDA(cuMemcpyDtoHAsync, pinned, on_card(from), bytes, work_);
  }

  void copy(void* to, const void* from, size_t bytes) override {
    const Current current = enter();
    SWATHE_CUDA(cuMemcpyDtoDAsync, on_card(to), on_card(from), bytes, work_);
  }

  void fill(void* to, uint8_t byte, size_t bytes) override {
    const Current current = enter();
    SWATHE_CUDA(cuMemsetD8Async, on_card(to), byte, bytes, work_);
  }

  Module load(const char* ptx) override {
    const Current current = enter();
    char log[4096] = "";
    CUjit_option options[] = {CU_JIT_ERROR_LOG_BUFFER, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES};
    void* values[] = {log, reinterpret_cast<void*>(sizeof log)};  // A number goes in the pointer.
    CUmodule module = nullptr;
    const CUresult result = cuModuleLoadDataEx(&module, ptx, std::size(options), options, values);
    if (result != CUDA_SUCCESS)
      fail(kind_of(result), describe("cuModuleLoadDataEx", result) + (*log ? ": " : "") + log);
    return own(module, [this](CUmodule loaded) {
      drain();
      cuModuleUnload(loaded);
    });
  }

  void launch(const Kernel& kernel, const Grid& grid, const void* arguments, size_t) override {
    const Current current = enter();
    CUfunction function = nullptr;
    SWATHE_CUDA(cuModuleGetFunction, &function, static_cast<CUmodule>(kernel.module), kernel.name);
    if (grid.shared_bytes > kDefaultSharedBytes) {
      // Always to the same value, so that it does not matter what other threads launch.
      SWATHE_CUDA(cuFuncSetAttribute, function, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
                  kMaxSharedBytes);
    }
    void* parameters[] = {const_cast<void*>(arguments)};
    SWATHE_CUDA(cuLaunchKernel, function, grid.blocks, 1, 1, grid.threads, 1, 1, grid.shared_bytes,
                work_, parameters, nullptr);
  }

  size_t scratch_bytes(const Primitive& primitive) override {
    const Current current = enter();
    size_t bytes = 0;
    check_cub(call_cub(primitive, nullptr, bytes, work_));
    return bytes;
  }

  void run(const Primitive& primitive, void* scratch, size_t bytes) override {
    const Current current = enter();
    check_cub(call_cub(primitive, scratch, bytes, work_));
  }

  Event record(Queue queue) override {
    const Current current = enter();
    CUevent handle = nullptr;
    SWATHE_CUDA(cuEventCreate, &handle,
                queue == Queue::kWork ? CU_EVENT_DEFAULT : CU_EVENT_DISABLE_TIMING);
    Event event = own(handle, [](CUevent created) { cuEventDestroy(created); });
    SWATHE_CUDA(cuEventRecord, handle, stream_of(queue));
    return event;
  }

  void wait(const Event& event) override {
    const Current current = enter();
    SWATHE_CUDA(cuEventSynchronize, handle_of(event));
  }

  void join_uploads() override {
    const Current current = enter();
    SWATHE_CUDA(cuStreamWaitEvent, work_, handle_of(record(Queue::kUpload)), CU_EVENT_WAIT_DEFAULT);
  }

  double seconds_between(const Event& begin, const Event& end) override {
    const Current current = enter();
    float milliseconds = 0;
    SWATHE_CUDA(cuEventElapsedTime, &milliseconds, handle_of(begin), handle_of(end));
    return milliseconds / 1e3;
  }

 private:
  static CUevent handle_of(const Event& event) { return static_cast<CUevent>(event.get()); }
  CUstream stream_of(Queue queue) const { return queue == Queue::kWork ? work_ : upload_; }

  void read_info() {
    char name[256] = "";
    SWATHE_CUDA(cuDeviceGetName, name, sizeof name, card_);
    info_.name = name;
    const auto attribute = [&](CUdevice_attribute which) {
      int value = 0;
      SWATHE_CUDA(cuDeviceGetAttribute, &value, which, card_);
      return static_cast<uint32_t>(value);
    };
    info_.architecture = 10 * attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR) +
                         attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR);
    info_.multiprocessors = attribute(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT);
    info_.cache_bytes = attribute(CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE);
    SWATHE_CUDA(cuDeviceTotalMem, &info_.memory_bytes, card_);
  }

  Current enter() const {
    if (lost_) throw DeviceError(Kind::kLost, why_lost_);
    return Current(context_);
  }

  /// A handle that keeps this driver alive, and is destroyed with the context current.
  template <class Handle, class Destroy>
  std::shared_ptr<void> own(Handle handle, Destroy destroy) {
    return {handle, [this, alive = shared_from_this(), destroy](Handle owned) {
              const Current current(context_);
              destroy(owned);
            }};
  }

  /// Before destroying what queued work may still use.
  void drain() const {
    cuStreamSynchronize(upload_);
    cuStreamSynchronize(work_);
  }

  static Kind kind_of(CUresult result) {
    return result == CUDA_ERROR_OUT_OF_MEMORY ? Kind::kOutOfMemory : Kind::kLaunch;
  }

  void check(const char* call, CUresult result) {
    if (result != CUDA_SUCCESS) fail(kind_of(result), describe(call, result));
  }

  void check_cub(const char* error) {
    if (error) fail(Kind::kLaunch, std::string("CUB: ") + error);
  }

  [[noreturn]] void fail(Kind kind, const std::string& message) {
    if (!pool_) throw DeviceError(Kind::kUnavailable, message);
    if (cuStreamSynchronize(work_) == CUDA_SUCCESS) throw DeviceError(kind, message);
    std::string why = "the GPU is lost to this process: " + message;
    std::call_once(losing_, [&]() noexcept {
      why_lost_ = std::move(why);
      lost_ = true;
    });
    throw DeviceError(Kind::kLost, why_lost_);
  }

  DeviceInfo info_;
  CUdevice card_ = 0;
  CUcontext context_ = nullptr;
  CUstream work_ = nullptr, upload_ = nullptr;
  CUmemoryPool pool_ = nullptr;

  std::once_flag losing_;
  std::atomic<bool> lost_ = false;
  std::string why_lost_;
};

}  // namespace
}  // namespace swathe::gpu

void swathe_open_cuda(std::shared_ptr<swathe::gpu::Driver>& driver) {
  auto opened = std::make_shared<swathe::gpu::CudaDriver>();
  opened->open();
  driver = std::move(opened);
}
