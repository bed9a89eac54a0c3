// On AMD, HIP is a library. Only the major version of the headers has their structs' layouts.
#include "hip/api.hpp"

#include <hip/hip_version.h>

#include "fail.hpp"
#include "hip/platform.hpp"
#include "runtime/environment.hpp"
#include "runtime/vendor_library.hpp"

// Two levels, so that a name is first expanded to its versioned symbol.
#define KILN_QUOTE(symbol) #symbol
#define KILN_FIND(name) library.find(api.name, KILN_QUOTE(name));

namespace kiln::hip {
namespace {

VendorLibrary open_library(std::initializer_list<const char*> names,
                           const char* override_variable) {
  if (const std::string file = environment(override_variable); !file.empty())
    return VendorLibrary({file});

  std::vector<std::string> folders{""};
  if (const std::string root = environment("ROCM_PATH"); root.starts_with('/'))
    folders.push_back(root + "/lib/");
  folders.emplace_back("/opt/rocm/lib/");

  std::vector<std::string> files;
  for (const std::string& folder : folders) {
    for (const char* name : names)
      files.push_back(fmt::format("{}lib{}.so.{}", folder, name, HIP_VERSION_MAJOR));
  }
  return VendorLibrary(files);
}

struct AmdRuntime : Runtime {
  decltype(&::hipGetDevice) hipGetDevice = nullptr;
  decltype(&::hipSetDevice) hipSetDevice = nullptr;
  decltype(&::hipGetStreamDeviceId) hipGetStreamDeviceId = nullptr;
};

const AmdRuntime& amd_runtime() {
  static const AmdRuntime functions = [] {
    const VendorLibrary library = open_library({"amdhip64"}, "KILN_HIP_LIBRARY");
    AmdRuntime api;
    KILN_HIP_FUNCTIONS(KILN_FIND)
    KILN_FIND(hipGetDevice)
    KILN_FIND(hipSetDevice)
    KILN_FIND(hipGetStreamDeviceId)
    return api;
  }();
  return functions;
}

}  // namespace

const Runtime& runtime() { return amd_runtime(); }

const Compiler& compiler() {
  static const Compiler functions = [] {
    // HIP 5.2 has hiprtc inside its runtime.
    const VendorLibrary library = open_library({"hiprtc", "amdhip64"}, "KILN_HIPRTC_LIBRARY");
    Compiler api;
    KILN_HIPRTC_FUNCTIONS(KILN_FIND)
    return api;
  }();
  return functions;
}

CurrentDevice::CurrentDevice(int device) noexcept {
  changed_ = amd_runtime().hipGetDevice(&previous_) == hipSuccess && previous_ != device &&
             amd_runtime().hipSetDevice(device) == hipSuccess;
}

CurrentDevice::~CurrentDevice() {
  if (changed_) static_cast<void>(amd_runtime().hipSetDevice(previous_));
}

bool platform::owns(int device, hipStream_t stream) {
  return stream == nullptr || amd_runtime().hipGetStreamDeviceId(stream) == device;
}

}  // namespace kiln::hip
