#include "nvidia/driver.hpp"

#include "fail.hpp"
#include "runtime/vendor_library.hpp"

namespace kiln::nvidia {
namespace {

const char* describe(const Driver& api, CUresult result) {
  const char* text = nullptr;
  api.cuGetErrorString(result, &text);
  return text != nullptr ? text : "unknown error";
}

Driver open_driver() {
  Driver api;
  try {
    const VendorLibrary library({"libcuda.so.1"});
    // Two levels, so that a name is first expanded to its versioned symbol.
#define KILN_QUOTE(symbol) #symbol
#define KILN_FIND(name) library.find(api.name, KILN_QUOTE(name));
    KILN_DRIVER_FUNCTIONS(KILN_FIND)
#undef KILN_FIND
#undef KILN_QUOTE
    api.cuDriverGetVersion(&api.version);
    if (api.version >= 12040) library.find(api.cuFuncGetParamInfo, "cuFuncGetParamInfo");
  } catch (const Error& error) {
    fail(Status::unavailable, "no NVIDIA driver for CUDA 12 or later ({})", error.what());
  }
  if (const CUresult result = api.cuInit(0); result != CUDA_SUCCESS) {
    fail(Status::unavailable, "the NVIDIA driver did not start: {}{}", describe(api, result),
         result == CUDA_ERROR_NOT_INITIALIZED ? ", as after a fork from a process that used CUDA"
                                              : "");
  }
  return api;
}

}  // namespace

const Driver& driver() {
  static const Driver api = open_driver();
  return api;
}

void fail_with(CUresult result, std::string_view doing) {
  fail(result == CUDA_ERROR_OUT_OF_MEMORY ? Status::out_of_memory : Status::failed,
       "cannot {}: {} (CUDA error {})", doing, describe(driver(), result),
       static_cast<int>(result));
}

}  // namespace kiln::nvidia
