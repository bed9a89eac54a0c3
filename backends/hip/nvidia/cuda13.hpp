// HIP's headers before 7.0 wrap parts of CUDA that 13.0 removed or changed. These declarations let
// the wrappers compile. kiln calls none of those functions, so they need no definitions.
#pragma once

#include <cuda.h>
#include <cuda_runtime.h>
#include <hip/hip_version.h>

#if CUDA_VERSION >= 13000 && HIP_VERSION_MAJOR < 7
// NOLINTBEGIN(readability-identifier-naming): the names are CUDA's.
struct CudaDevicePropWithOldFields : cudaDeviceProp {
  int clockRate = 0;
  int computeMode = 0;
  int cooperativeMultiDeviceLaunch = 0;
  int kernelExecTimeoutEnabled = 0;
  int memoryClockRate = 0;
};
#define cudaDeviceProp CudaDevicePropWithOldFields
#define cudaDevAttrCooperativeMultiDeviceLaunch cudaDevAttrCooperativeLaunch

CUresult cuCtxCreate(CUcontext*, unsigned, CUdevice);
cudaError_t cudaMemAdvise(const void*, size_t, cudaMemoryAdvise, int);
cudaError_t cudaMemPrefetchAsync(const void*, size_t, int, cudaStream_t);
cudaError_t cudaBindTexture(...);
cudaError_t cudaBindTexture2D(...);
cudaError_t cudaGetTextureAlignmentOffset(...);
cudaError_t cudaLaunchCooperativeKernelMultiDevice(...);
// NOLINTEND(readability-identifier-naming)
#endif
