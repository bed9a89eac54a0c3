#pragma once

#include <cuda.h>

#include <string_view>

// The first version serves every driver; the one that cuda.h names needs 12.8.
#undef cuEventElapsedTime
extern "C" CUresult cuEventElapsedTime(float* milliseconds, CUevent start, CUevent end);
// Likewise the second version of this, where the third needs 12.3.
extern "C" CUresult cuStreamGetCaptureInfo_v2(CUstream stream, CUstreamCaptureStatus* status,
                                              cuuint64_t* id, CUgraph* graph,
                                              const CUgraphNode** dependencies, size_t* count);

#define KILN_DRIVER_FUNCTIONS(X)                 \
  X(cuCtxGetCurrent)                             \
  X(cuCtxGetDevice)                              \
  X(cuCtxPopCurrent)                             \
  X(cuCtxPushCurrent)                            \
  X(cuDeviceGet)                                 \
  X(cuDeviceGetAttribute)                        \
  X(cuDeviceGetCount)                            \
  X(cuDeviceGetName)                             \
  X(cuDevicePrimaryCtxRelease)                   \
  X(cuDevicePrimaryCtxRetain)                    \
  X(cuDeviceTotalMem)                            \
  X(cuDriverGetVersion)                          \
  X(cuEventCreate)                               \
  X(cuEventDestroy)                              \
  X(cuEventElapsedTime)                          \
  X(cuEventRecord)                               \
  X(cuEventSynchronize)                          \
  X(cuFuncGetAttribute)                          \
  X(cuFuncSetAttribute)                          \
  X(cuGetErrorString)                            \
  X(cuGraphDestroy)                              \
  X(cuGraphExecDestroy)                          \
  X(cuGraphInstantiateWithFlags)                 \
  X(cuGraphLaunch)                               \
  X(cuGraphRetainUserObject)                     \
  X(cuInit)                                      \
  X(cuLaunchKernelEx)                            \
  X(cuMemAlloc)                                  \
  X(cuMemFree)                                   \
  X(cuMemGetInfo)                                \
  X(cuMemcpy2DAsync)                             \
  X(cuMemcpyAsync)                               \
  X(cuModuleGetFunction)                         \
  X(cuModuleLoadDataEx)                          \
  X(cuModuleUnload)                              \
  X(cuOccupancyMaxActiveBlocksPerMultiprocessor) \
  X(cuOccupancyMaxActiveClusters)                \
  X(cuPointerGetAttributes)                      \
  X(cuStreamBeginCapture)                        \
  X(cuStreamCreate)                              \
  X(cuStreamDestroy)                             \
  X(cuStreamEndCapture)                          \
  X(cuStreamGetCaptureInfo_v2)                   \
  X(cuStreamGetCtx)                              \
  X(cuStreamGetId)                               \
  X(cuStreamIsCapturing)                         \
  X(cuStreamSynchronize)                         \
  X(cuStreamWaitEvent)                           \
  X(cuTensorMapEncodeTiled)                      \
  X(cuThreadExchangeStreamCaptureMode)           \
  X(cuUserObjectCreate)                          \
  X(cuUserObjectRelease)

namespace kiln::nvidia {

/// The driver API, from libcuda.so.1.
struct Driver {
// NOLINTNEXTLINE(bugprone-macro-parentheses): the argument is a name.
#define KILN_DECLARE(name) decltype(&::name) name = nullptr;
  KILN_DRIVER_FUNCTIONS(KILN_DECLARE)
#undef KILN_DECLARE

  decltype(&::cuFuncGetParamInfo) cuFuncGetParamInfo = nullptr;  ///< Null before CUDA 12.4.
  int version = 0;                                               ///< Such as 12030 for CUDA 12.3.
};

/// Opens and initialises the driver on first use. Throws `Status::unavailable` without one.
const Driver& driver();

[[noreturn]] void fail_with(CUresult result, std::string_view doing);

inline void check(CUresult result, std::string_view doing) {
  if (result != CUDA_SUCCESS) [[unlikely]] {
    fail_with(result, doing);
  }
}

// NOLINTBEGIN(bugprone-exception-escape): where there is a context, the driver has been opened.

/// Makes a context current for a scope, and leaves the caller's as it was. If that fails, so does
/// the next call, with the driver's own reason.
class CurrentContext {
 public:
  explicit CurrentContext(CUcontext context) noexcept {
    CUcontext current = nullptr;
    driver().cuCtxGetCurrent(&current);
    pushed_ = current != context && driver().cuCtxPushCurrent(context) == CUDA_SUCCESS;
  }
  CurrentContext(const CurrentContext&) = delete;
  CurrentContext& operator=(const CurrentContext&) = delete;
  ~CurrentContext() {
    CUcontext popped = nullptr;
    if (pushed_) driver().cuCtxPopCurrent(&popped);
  }

 private:
  bool pushed_;
};

/// While any thread captures a stream, the driver by default fails calls such as cuMemAlloc, and
/// the capture with them. For a scope, this lets through those that do not touch the captured
/// stream.
class BesideCapture {
 public:
  BesideCapture() noexcept { driver().cuThreadExchangeStreamCaptureMode(&mode_); }
  BesideCapture(const BesideCapture&) = delete;
  BesideCapture& operator=(const BesideCapture&) = delete;
  ~BesideCapture() { driver().cuThreadExchangeStreamCaptureMode(&mode_); }

 private:
  CUstreamCaptureMode mode_ = CU_STREAM_CAPTURE_MODE_RELAXED;
};

// NOLINTEND(bugprone-exception-escape)

/// A driver handle in its context, destroyed with this object unless it is borrowed.
template <class T>
class Resource {
 public:
  using Destroy = CUresult (*)(T);

  /// `create(T*)` runs with the context current. A null `destroy` borrows.
  Resource(CUcontext context, Destroy destroy, const auto& create)
      : context_(context), destroy_(destroy) {
    const CurrentContext scope(context);
    const BesideCapture beside;
    create(&handle_);
  }
  Resource(const Resource&) = delete;
  Resource& operator=(const Resource&) = delete;
  ~Resource() {
    if (destroy_ == nullptr) return;
    const CurrentContext scope(context_);
    const BesideCapture beside;
    destroy_(handle_);
  }

  T get() const { return handle_; }
  CUcontext context() const { return context_; }

 private:
  CUcontext context_;
  Destroy destroy_;
  T handle_{};
};

}  // namespace kiln::nvidia
