// HIP 5.2 shows its wrappers of CUDA's graphs only to nvcc. These serve the host's compiler.
#pragma once

#include <hip/hip_runtime_api.h>

#if HIP_VERSION_MAJOR == 5 && !defined(__CUDACC__)
// NOLINTBEGIN(readability-identifier-naming): the names are HIP's.
inline hipError_t hipStreamBeginCapture(hipStream_t stream, hipStreamCaptureMode mode) {
  return hipCUDAErrorTohipError(cudaStreamBeginCapture(stream, mode));
}

inline hipError_t hipStreamEndCapture(hipStream_t stream, hipGraph_t* graph) {
  return hipCUDAErrorTohipError(cudaStreamEndCapture(stream, graph));
}

inline hipError_t hipStreamIsCapturing(hipStream_t stream, hipStreamCaptureStatus* status) {
  return hipCUDAErrorTohipError(cudaStreamIsCapturing(stream, status));
}

inline hipError_t hipGraphInstantiate(hipGraphExec_t* executable, hipGraph_t graph,
                                      hipGraphNode_t* /*culprit*/, char* /*log*/,
                                      size_t /*log_size*/) {
  return hipCUDAErrorTohipError(cudaGraphInstantiateWithFlags(executable, graph, 0));
}

inline hipError_t hipGraphLaunch(hipGraphExec_t executable, hipStream_t stream) {
  return hipCUDAErrorTohipError(cudaGraphLaunch(executable, stream));
}

inline hipError_t hipGraphExecDestroy(hipGraphExec_t executable) {
  return hipCUDAErrorTohipError(cudaGraphExecDestroy(executable));
}

inline hipError_t hipGraphDestroy(hipGraph_t graph) {
  return hipCUDAErrorTohipError(cudaGraphDestroy(graph));
}
// NOLINTEND(readability-identifier-naming)
#endif
