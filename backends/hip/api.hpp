#pragma once

// Leaves out the templates that overload functions whose addresses are taken here.
#define __HIP_DISABLE_CPP_FUNCTIONS__  // NOLINT(bugprone-reserved-identifier): HIP's own name.
#ifdef __HIP_PLATFORM_NVIDIA__
#include "hip/nvidia/cuda13.hpp"
#include "hip/nvidia/graphs.hpp"
#else
#include "hip/amd/properties.hpp"
#endif
#include <hip/hip_runtime_api.h>
#include <hip/hiprtc.h>

#include <string_view>

#define KILN_HIP_FUNCTIONS(X) \
  X(hipEventCreate)           \
  X(hipEventDestroy)          \
  X(hipEventElapsedTime)      \
  X(hipEventRecord)           \
  X(hipEventSynchronize)      \
  X(hipFree)                  \
  X(hipFuncGetAttribute)      \
  X(hipGetDeviceCount)        \
  X(hipGetDeviceProperties)   \
  X(hipGetErrorString)        \
  X(hipGraphDestroy)          \
  X(hipGraphExecDestroy)      \
  X(hipGraphInstantiate)      \
  X(hipGraphLaunch)           \
  X(hipMalloc)                \
  X(hipMemGetAddressRange)    \
  X(hipMemGetInfo)            \
  X(hipMemcpy2DAsync)         \
  X(hipMemcpyAsync)           \
  X(hipModuleGetFunction)     \
  X(hipModuleLaunchKernel)    \
  X(hipModuleLoadData)        \
  X(hipModuleUnload)          \
  X(hipPointerGetAttribute)   \
  X(hipRuntimeGetVersion)     \
  X(hipStreamBeginCapture)    \
  X(hipStreamCreateWithFlags) \
  X(hipStreamDestroy)         \
  X(hipStreamEndCapture)      \
  X(hipStreamIsCapturing)     \
  X(hipStreamSynchronize)     \
  X(hipStreamWaitEvent)

#define KILN_HIPRTC_FUNCTIONS(X) \
  X(hiprtcCompileProgram)        \
  X(hiprtcCreateProgram)         \
  X(hiprtcDestroyProgram)        \
  X(hiprtcGetCode)               \
  X(hiprtcGetCodeSize)           \
  X(hiprtcGetErrorString)        \
  X(hiprtcGetProgramLog)         \
  X(hiprtcGetProgramLogSize)

namespace kiln::hip {

// NOLINTNEXTLINE(bugprone-macro-parentheses): the argument is a name.
#define KILN_DECLARE(name) decltype(&::name) name = nullptr;
struct Runtime {
  KILN_HIP_FUNCTIONS(KILN_DECLARE)
};
struct Compiler {
  KILN_HIPRTC_FUNCTIONS(KILN_DECLARE)
};
#undef KILN_DECLARE

/// Each opens its library on first use, and throws `Status::unavailable` without it.
const Runtime& runtime();
const Compiler& compiler();

[[noreturn]] void fail_with(hipError_t result, std::string_view doing);

inline void check(hipError_t result, std::string_view doing) {
  if (result != hipSuccess) [[unlikely]] {
    fail_with(result, doing);
  }
}

/// Read once for each device, since that can take milliseconds.
struct DeviceProperties : hipDeviceProp_t {
  explicit DeviceProperties(int device) : hipDeviceProp_t{}, index(device) {
    check(runtime().hipGetDeviceProperties(this, device), "inspect a device");
  }

  int index;
};

/// Makes a device current for a scope, and leaves the caller's as it was. If that fails, so does
/// the next call, with the runtime's own reason.
class CurrentDevice {
 public:
  explicit CurrentDevice(int device) noexcept;
  CurrentDevice(const CurrentDevice&) = delete;
  CurrentDevice& operator=(const CurrentDevice&) = delete;
  ~CurrentDevice();

 private:
  int previous_ = 0;
  bool changed_ = false;
};

/// While any thread captures a stream, the runtime by default fails calls such as hipMalloc, and
/// the capture with them. For a scope, this lets through those that do not touch that stream.
class BesideCapture {
 public:
  BesideCapture() noexcept { exchange_mode(); }
  BesideCapture(const BesideCapture&) = delete;
  BesideCapture& operator=(const BesideCapture&) = delete;
  ~BesideCapture() { exchange_mode(); }

 private:
  void exchange_mode() noexcept;

  hipStreamCaptureMode mode_ = hipStreamCaptureModeRelaxed;
};

/// A handle on its device, destroyed with this object unless it is borrowed.
template <class T>
class Resource {
 public:
  using Destroy = hipError_t (*)(T);

  /// `create(T*)` runs with the device current. A null `destroy` borrows.
  Resource(int device, Destroy destroy, const auto& create) : device_(device), destroy_(destroy) {
    const CurrentDevice scope(device);
    const BesideCapture beside;
    create(&handle_);
  }
  Resource(const Resource&) = delete;
  Resource& operator=(const Resource&) = delete;
  ~Resource() {
    if (destroy_ == nullptr) return;
    const CurrentDevice scope(device_);
    const BesideCapture beside;
    static_cast<void>(destroy_(handle_));
  }

  T get() const { return handle_; }
  int device() const { return device_; }

 private:
  int device_;
  Destroy destroy_;
  T handle_{};
};

}  // namespace kiln::hip
