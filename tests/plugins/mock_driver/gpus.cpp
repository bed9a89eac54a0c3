// A libcuda that runs nothing. KILN_TEST_GPUS has a letter for each GPU: 'H' is an H100, 'V' a
// V100, and 'B' an H100 that another process has taken.
#include <cuda.h>

#include <cstdlib>
#include <string_view>

namespace {

std::string_view gpus() {
  const char* letters = std::getenv("KILN_TEST_GPUS");
  return letters != nullptr ? letters : "";
}

template <class T>
CUresult answer(T* place, auto value) {
  *place = static_cast<T>(value);
  return CUDA_SUCCESS;
}

}  // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
CUresult cuDriverGetVersion(int* version) { return answer(version, CUDA_VERSION); }
CUresult cuDeviceGetCount(int* count) { return answer(count, gpus().size()); }
CUresult cuDeviceGet(CUdevice* device, int index) { return answer(device, index); }
CUresult cuMemAlloc(CUdeviceptr* address, size_t /*bytes*/) { return answer(address, 1 << 20); }

CUresult cuDeviceGetAttribute(int* value, CUdevice_attribute which, CUdevice device) {
  if (which == CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR)
    return answer(value, gpus()[device] == 'V' ? 7 : 9);
  return answer(value, which == CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR ? 0 : 1024);
}

CUresult cuDevicePrimaryCtxRetain(CUcontext* /*context*/, CUdevice device) {
  return gpus()[device] == 'B' ? CUDA_ERROR_DEVICE_UNAVAILABLE : CUDA_SUCCESS;
}

CUresult cuFuncGetAttribute(int* value, CUfunction_attribute which, CUfunction /*function*/) {
  return answer(value, which == CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK ? 1024 : 0);
}

CUresult cuFuncGetParamInfo(CUfunction /*function*/, size_t /*index*/, size_t* /*offset*/,
                            size_t* /*size*/) {
  return CUDA_ERROR_NOT_SUPPORTED;
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
