// On NVIDIA, HIP is a header of inline functions that call CUDA's runtime, its driver and NVRTC.
// The runtime is linked statically. A plugin that linked the other two would not load without them,
// so this file defines the few of their functions that it needs, and passes the calls on.
#include "hip/api.hpp"

#include <mutex>

#include "cuda/nvrtc.hpp"
#include "hip/platform.hpp"
#include "nvidia/capture.hpp"
#include "nvidia/driver.hpp"
#include "runtime/vendor_library.hpp"

namespace {

using kiln::cuda::nvrtc;
using kiln::nvidia::driver;

template <class Function>
Function* find_in_driver(const char* name) {
  Function* function = nullptr;
  kiln::VendorLibrary({"libcuda.so.1"}).find(function, name);
  return function;
}

}  // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
CUresult cuFuncGetAttribute(int* value, CUfunction_attribute which, CUfunction function) {
  return driver().cuFuncGetAttribute(value, which, function);
}

CUresult cuLaunchKernel(CUfunction function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                        unsigned x, unsigned y, unsigned z, unsigned shared_bytes, CUstream stream,
                        void** arguments, void** extra) {
  const CUlaunchConfig config{grid_x, grid_y, grid_z, x, y, z, shared_bytes, stream};
  return driver().cuLaunchKernelEx(&config, function, arguments, extra);
}

CUresult cuMemGetAddressRange(CUdeviceptr* start, size_t* size, CUdeviceptr address) {
  static auto* const real =
      find_in_driver<decltype(cuMemGetAddressRange)>("cuMemGetAddressRange_v2");
  return real(start, size, address);
}

CUresult cuModuleGetFunction(CUfunction* function, CUmodule module, const char* name) {
  return driver().cuModuleGetFunction(function, module, name);
}

CUresult cuModuleLoadData(CUmodule* module, const void* image) {
  return driver().cuModuleLoadDataEx(module, image, 0, nullptr, nullptr);
}

CUresult cuModuleUnload(CUmodule module) { return driver().cuModuleUnload(module); }

CUresult cuPointerGetAttribute(void* value, CUpointer_attribute which, CUdeviceptr address) {
  return driver().cuPointerGetAttributes(1, &which, &value, address);
}

nvrtcResult nvrtcCompileProgram(nvrtcProgram program, int count, const char* const* options) {
  return nvrtc().nvrtcCompileProgram(program, count, options);
}

nvrtcResult nvrtcCreateProgram(nvrtcProgram* program, const char* source, const char* name,
                               int count, const char* const* headers, const char* const* names) {
  return nvrtc().nvrtcCreateProgram(program, source, name, count, headers, names);
}

nvrtcResult nvrtcDestroyProgram(nvrtcProgram* program) {
  return nvrtc().nvrtcDestroyProgram(program);
}

const char* nvrtcGetErrorString(nvrtcResult result) { return nvrtc().nvrtcGetErrorString(result); }

nvrtcResult nvrtcGetProgramLog(nvrtcProgram program, char* log) {
  return nvrtc().nvrtcGetProgramLog(program, log);
}

nvrtcResult nvrtcGetProgramLogSize(nvrtcProgram program, size_t* size) {
  return nvrtc().nvrtcGetProgramLogSize(program, size);
}

// hiprtcGetCode asks for PTX, which the driver would compile again at each load. It gets the cubin.
nvrtcResult nvrtcGetPTX(nvrtcProgram program, char* code) {
  return nvrtc().nvrtcGetCUBIN(program, code);
}

nvrtcResult nvrtcGetPTXSize(nvrtcProgram program, size_t* size) {
  return nvrtc().nvrtcGetCUBINSize(program, size);
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)

namespace kiln::hip {
namespace {

/// Kept for the life of the process, as CUDA's runtime keeps it. Null if the device will not open.
CUcontext primary_context(int index) {
  static auto* const slots = [] {
    struct Slot {
      std::once_flag once;
      CUcontext context = nullptr;
    };
    int count = 0;
    driver().cuDeviceGetCount(&count);
    return new std::vector<Slot>(count);
  }();
  auto& slot = (*slots)[index];
  std::call_once(slot.once, [&] { driver().cuDevicePrimaryCtxRetain(&slot.context, index); });
  return slot.context;
}

}  // namespace

#define KILN_ADDRESS(name) .name = &::name,

const Runtime& runtime() {
  static const Runtime functions = [] {
    driver();
    return Runtime{KILN_HIP_FUNCTIONS(KILN_ADDRESS)};
  }();
  return functions;
}

const Compiler& compiler() {
  static const Compiler functions = [] {
    nvrtc();
    return Compiler{KILN_HIPRTC_FUNCTIONS(KILN_ADDRESS)};
  }();
  return functions;
}

// The module API needs a current context, which hipSetDevice would give by replacing the caller's.
CurrentDevice::CurrentDevice(int device) noexcept {
  CUcontext wanted = primary_context(device);
  CUcontext current = nullptr;
  driver().cuCtxGetCurrent(&current);
  changed_ = current != wanted && driver().cuCtxPushCurrent(wanted) == CUDA_SUCCESS;
}

CurrentDevice::~CurrentDevice() {
  CUcontext popped = nullptr;
  if (changed_) driver().cuCtxPopCurrent(&popped);
}

void BesideCapture::exchange_mode() noexcept {
  auto mode = static_cast<CUstreamCaptureMode>(mode_);
  driver().cuThreadExchangeStreamCaptureMode(&mode);
  mode_ = static_cast<hipStreamCaptureMode>(mode);
}

std::uint64_t platform::id_of(hipStream_t stream) { return nvidia::id_of(stream); }

void platform::give_to_capture(hipStream_t stream, const std::shared_ptr<void>& needed) {
  nvidia::give_to_capture(stream, needed);
}

bool platform::owns(int device, hipStream_t stream) {
  CUcontext owner = nullptr;
  return nvidia::driver().cuStreamGetCtx(stream, &owner) == CUDA_SUCCESS &&
         owner == primary_context(device);
}

}  // namespace kiln::hip
