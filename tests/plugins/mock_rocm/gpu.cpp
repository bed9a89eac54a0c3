// A libamdhip64 of release KILN_RELEASE, with hiprtc inside. It has one GPU, and does no work.
#include "hip/api.hpp"

hipError_t hipGetDeviceCount(int* count) {
  *count = 1;
  return hipSuccess;
}

hipError_t hipRuntimeGetVersion(int* version) {
  *version = KILN_RELEASE * 10'000'000 + 100'000;
  return hipSuccess;
}

hipError_t hipGetDeviceProperties(hipDeviceProp_t* properties, int /*device*/) {
  *properties = {.name = "Mock GPU", .gcnArchName = "gfx942:sramecc+:xnack-"};
  return hipSuccess;
}
