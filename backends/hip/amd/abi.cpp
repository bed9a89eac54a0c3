// All that the plugin takes from HIP's headers. It is built with one release's and opens any
// release's library, so each of these must hold in ROCm 5, 6 and 7. Every build checks its own
// headers, and scripts/check-rocm.sh checks others.
#include <cstddef>
#include <type_traits>

#include "hip/api.hpp"

namespace kiln::hip {
namespace {

template <class Function, class Expected>
constexpr bool is = std::is_same_v<Function, Expected>;

static_assert(is<decltype(hipEventCreate), hipError_t(hipEvent_t*)>);
static_assert(is<decltype(hipEventDestroy), hipError_t(hipEvent_t)>);
static_assert(is<decltype(hipEventElapsedTime), hipError_t(float*, hipEvent_t, hipEvent_t)>);
static_assert(is<decltype(hipEventRecord), hipError_t(hipEvent_t, hipStream_t)>);
static_assert(is<decltype(hipEventSynchronize), hipError_t(hipEvent_t)>);
static_assert(is<decltype(hipFree), hipError_t(void*)>);
static_assert(
    is<decltype(hipFuncGetAttribute), hipError_t(int*, hipFunction_attribute, hipFunction_t)>);
static_assert(is<decltype(hipGetDevice), hipError_t(int*)>);
static_assert(is<decltype(hipGetDeviceCount), hipError_t(int*)>);
static_assert(is<decltype(hipGetDeviceProperties), hipError_t(hipDeviceProp_t*, int)>);
static_assert(is<decltype(hipGraphDestroy), hipError_t(hipGraph_t)>);
static_assert(is<decltype(hipGraphExecDestroy), hipError_t(hipGraphExec_t)>);
static_assert(is<decltype(hipGraphInstantiate),
                 hipError_t(hipGraphExec_t*, hipGraph_t, hipGraphNode_t*, char*, std::size_t)>);
static_assert(is<decltype(hipGraphLaunch), hipError_t(hipGraphExec_t, hipStream_t)>);
static_assert(is<decltype(hipMalloc), hipError_t(void**, std::size_t)>);
static_assert(is<decltype(hipMemGetAddressRange), hipError_t(void**, std::size_t*, void*)>);
static_assert(is<decltype(hipMemGetInfo), hipError_t(std::size_t*, std::size_t*)>);
static_assert(is<decltype(hipMemcpy2DAsync),
                 hipError_t(void*, std::size_t, const void*, std::size_t, std::size_t, std::size_t,
                            hipMemcpyKind, hipStream_t)>);
static_assert(is<decltype(hipMemcpyAsync),
                 hipError_t(void*, const void*, std::size_t, hipMemcpyKind, hipStream_t)>);
static_assert(
    is<decltype(hipModuleGetFunction), hipError_t(hipFunction_t*, hipModule_t, const char*)>);
static_assert(is<decltype(hipModuleLaunchKernel),
                 hipError_t(hipFunction_t, unsigned, unsigned, unsigned, unsigned, unsigned,
                            unsigned, unsigned, hipStream_t, void**, void**)>);
static_assert(is<decltype(hipModuleLoadData), hipError_t(hipModule_t*, const void*)>);
static_assert(is<decltype(hipModuleUnload), hipError_t(hipModule_t)>);
static_assert(is<decltype(hipPointerGetAttribute), hipError_t(void*, hipPointer_attribute, void*)>);
static_assert(is<decltype(hipRuntimeGetVersion), hipError_t(int*)>);
static_assert(is<decltype(hipSetDevice), hipError_t(int)>);
static_assert(is<decltype(hipStreamBeginCapture), hipError_t(hipStream_t, hipStreamCaptureMode)>);
static_assert(is<decltype(hipStreamCreateWithFlags), hipError_t(hipStream_t*, unsigned)>);
static_assert(is<decltype(hipStreamDestroy), hipError_t(hipStream_t)>);
static_assert(is<decltype(hipStreamEndCapture), hipError_t(hipStream_t, hipGraph_t*)>);
static_assert(is<decltype(hipStreamIsCapturing), hipError_t(hipStream_t, hipStreamCaptureStatus*)>);
static_assert(is<decltype(hipStreamSynchronize), hipError_t(hipStream_t)>);
static_assert(is<decltype(hipStreamWaitEvent), hipError_t(hipStream_t, hipEvent_t, unsigned)>);
static_assert(is<decltype(hipThreadExchangeStreamCaptureMode), hipError_t(hipStreamCaptureMode*)>);
static_assert(is<decltype(hipGetErrorString), const char*(hipError_t)>);
static_assert(is<decltype(hipGetStreamDeviceId), int(hipStream_t)>);

static_assert(is<decltype(hiprtcDestroyProgram), hiprtcResult(hiprtcProgram*)>);
static_assert(is<decltype(hiprtcGetCode), hiprtcResult(hiprtcProgram, char*)>);
static_assert(is<decltype(hiprtcGetCodeSize), hiprtcResult(hiprtcProgram, std::size_t*)>);
static_assert(is<decltype(hiprtcGetProgramLog), hiprtcResult(hiprtcProgram, char*)>);
static_assert(is<decltype(hiprtcGetProgramLogSize), hiprtcResult(hiprtcProgram, std::size_t*)>);
static_assert(is<decltype(hiprtcGetErrorString), const char*(hiprtcResult)>);
template <class Strings>
constexpr bool takes_lists_as =
    is<decltype(hiprtcCompileProgram), hiprtcResult(hiprtcProgram, int, Strings)> &&
    is<decltype(hiprtcCreateProgram),
       hiprtcResult(hiprtcProgram*, const char*, const char*, int, Strings, Strings)>;
static_assert(takes_lists_as<const char**> || takes_lists_as<const char* const*>);

static_assert(hipSuccess == 0 && hipErrorOutOfMemory == 2 && hipErrorNotFound == 500);
static_assert(HIPRTC_SUCCESS == 0);
static_assert(hipMemcpyHostToDevice == 1 && hipMemcpyDeviceToHost == 2 &&
              hipMemcpyDeviceToDevice == 3);
static_assert(hipStreamNonBlocking == 1);
static_assert(hipStreamCaptureModeRelaxed == 2 && hipStreamCaptureStatusNone == 0);
static_assert(HIP_POINTER_ATTRIBUTE_DEVICE_ORDINAL == 9);
static_assert(HIP_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK == 0 &&
              HIP_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES == 1);

static_assert(sizeof(hipDeviceProp_t) == 792);
static_assert(offsetof(hipDeviceProp_t, name) == 0);
static_assert(offsetof(hipDeviceProp_t, totalGlobalMem) == 256);
static_assert(offsetof(hipDeviceProp_t, sharedMemPerBlock) == 264);
static_assert(offsetof(hipDeviceProp_t, warpSize) == 276);
static_assert(offsetof(hipDeviceProp_t, maxThreadsPerBlock) == 280);
static_assert(offsetof(hipDeviceProp_t, maxThreadsDim) == 284);
static_assert(offsetof(hipDeviceProp_t, maxGridSize) == 296);
static_assert(offsetof(hipDeviceProp_t, multiProcessorCount) == 336);
static_assert(offsetof(hipDeviceProp_t, l2CacheSize) == 340);
static_assert(offsetof(hipDeviceProp_t, gcnArchName) == 396);

}  // namespace
}  // namespace kiln::hip
