// On AMD, HIP is a library. abi.cpp says what any release of it must have.
#include "hip/api.hpp"

#include <atomic>
#include <mutex>

#include "hip/amd/libraries.hpp"
#include "hip/platform.hpp"
#include "runtime/shared_llvm.hpp"

#define KILN_FIND(name) library.find(api.name, #name);

namespace kiln::hip {
namespace {

struct AmdRuntime : Runtime {
  decltype(&::hipGetDevice) hipGetDevice = nullptr;
  decltype(&::hipSetDevice) hipSetDevice = nullptr;
  decltype(&::hipGetStreamDeviceId) hipGetStreamDeviceId = nullptr;
  decltype(&::hipThreadExchangeStreamCaptureMode) hipThreadExchangeStreamCaptureMode = nullptr;
};

const AmdRuntime& amd_runtime() {
  static const AmdRuntime functions = [] {
    const VendorLibrary& library = runtime_library();
    AmdRuntime api;
    KILN_HIP_FUNCTIONS(KILN_FIND)
    KILN_FIND(hipGetDevice)
    KILN_FIND(hipSetDevice)
    KILN_FIND(hipGetStreamDeviceId)
    KILN_FIND(hipThreadExchangeStreamCaptureMode)
    load_beside_other_compilers("HIP", [&] {
      int count = 0;
      static_cast<void>(api.hipGetDeviceCount(&count));  // With a GPU, this loads comgr.
    });
    return api;
  }();
  return functions;
}

}  // namespace

const Runtime& runtime() { return amd_runtime(); }

const Compiler& compiler() {
  static const Compiler functions = [] {
    const VendorLibrary& library = compiler_library();
    Compiler api;
    KILN_HIPRTC_FUNCTIONS(KILN_FIND)
    load_beside_other_compilers("hiprtc", [&] {
      hiprtcProgram program = nullptr;
      if (api.hiprtcCreateProgram(&program, ";", "empty.hip", 0, nullptr, nullptr) ==
          HIPRTC_SUCCESS)
        api.hiprtcDestroyProgram(&program);
    });
    return api;
  }();
  return functions;
}

// NOLINTBEGIN(bugprone-exception-escape): there is a device, so the runtime is open.
CurrentDevice::CurrentDevice(int device) noexcept {
  changed_ = amd_runtime().hipGetDevice(&previous_) == hipSuccess && previous_ != device &&
             amd_runtime().hipSetDevice(device) == hipSuccess;
}

CurrentDevice::~CurrentDevice() {
  if (changed_) static_cast<void>(amd_runtime().hipSetDevice(previous_));
}

void BesideCapture::exchange_mode() noexcept {
  static_cast<void>(amd_runtime().hipThreadExchangeStreamCaptureMode(&mode_));
}
// NOLINTEND(bugprone-exception-escape)

// AMD's runtime finishes a stream's work before it frees the handle, so a recycled one is harmless.
std::uint64_t platform::id_of(hipStream_t stream) {
  // NOLINTNEXTLINE(performance-no-int-to-ptr): HIP's own macro.
  if (stream != hipStreamPerThread) return reinterpret_cast<std::uintptr_t>(stream);
  static std::atomic<std::uint64_t> next = std::uint64_t{1} << 63;  // Above every address.
  thread_local const std::uint64_t this_threads = next++;
  return this_threads;
}

// HIP 5.2 has no user objects, and so cannot tell when a graph is gone.
void platform::give_to_capture(hipStream_t /*stream*/, const std::shared_ptr<void>& needed) {
  static std::mutex mutex;
  static auto* const until_exit = new std::vector<std::shared_ptr<void>>;
  const std::scoped_lock lock(mutex);
  until_exit->push_back(needed);
}

bool platform::owns(int device, hipStream_t stream) {
  return stream == nullptr || amd_runtime().hipGetStreamDeviceId(stream) == device;
}

}  // namespace kiln::hip
