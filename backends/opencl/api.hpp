#pragma once

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

#include <memory>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#define KILN_OPENCL_FUNCTIONS(X)  \
  X(clBuildProgram)               \
  X(clCreateBuffer)               \
  X(clCreateCommandQueue)         \
  X(clCreateContext)              \
  X(clCreateKernel)               \
  X(clCreateKernelsInProgram)     \
  X(clCreateProgramWithBinary)    \
  X(clCreateProgramWithSource)    \
  X(clCreateSubBuffer)            \
  X(clEnqueueBarrierWithWaitList) \
  X(clEnqueueCopyBuffer)          \
  X(clEnqueueCopyBufferRect)      \
  X(clEnqueueMarkerWithWaitList)  \
  X(clEnqueueNDRangeKernel)       \
  X(clEnqueueReadBuffer)          \
  X(clEnqueueReadBufferRect)      \
  X(clEnqueueWriteBuffer)         \
  X(clEnqueueWriteBufferRect)     \
  X(clFinish)                     \
  X(clFlush)                      \
  X(clGetCommandQueueInfo)        \
  X(clGetContextInfo)             \
  X(clGetDeviceIDs)               \
  X(clGetDeviceInfo)              \
  X(clGetEventInfo)               \
  X(clGetEventProfilingInfo)      \
  X(clGetKernelArgInfo)           \
  X(clGetKernelInfo)              \
  X(clGetKernelWorkGroupInfo)     \
  X(clGetMemObjectInfo)           \
  X(clGetPlatformIDs)             \
  X(clGetProgramBuildInfo)        \
  X(clGetProgramInfo)             \
  X(clReleaseCommandQueue)        \
  X(clReleaseContext)             \
  X(clReleaseEvent)               \
  X(clReleaseKernel)              \
  X(clReleaseMemObject)           \
  X(clReleaseProgram)             \
  X(clRetainCommandQueue)         \
  X(clRetainContext)              \
  X(clRetainEvent)                \
  X(clRetainMemObject)            \
  X(clSetKernelArg)               \
  X(clWaitForEvents)

namespace kiln::opencl {

/// OpenCL 1.2, from the system's loader.
struct Api {
// NOLINTNEXTLINE(bugprone-macro-parentheses): the argument is a name.
#define KILN_DECLARE(name) decltype(&::name) name = nullptr;
  KILN_OPENCL_FUNCTIONS(KILN_DECLARE)
#undef KILN_DECLARE
};

/// Opens the loader on first use. Throws `Status::unavailable` without one.
const Api& cl();

void check(cl_int status, std::string_view doing);

/// One reference to an OpenCL object.
template <class T>
using Owned = std::unique_ptr<std::remove_pointer_t<T>, cl_int (*)(T)>;

/// Calls a function that returns a new object and puts its status in its last argument.
template <class T>
Owned<T> create(std::string_view doing, cl_int (*release)(T), auto function, auto... arguments) {
  cl_int status = CL_SUCCESS;
  Owned<T> object(function(arguments..., &status), release);
  check(status, doing);
  return object;
}

template <class T>
Owned<T> retain(T borrowed, cl_int (*retain)(T), cl_int (*release)(T)) {
  check(retain(borrowed), "use the caller's object");
  return {borrowed, release};
}

/// Calls one of the clGet...Info functions for a list.
template <class T>
std::vector<T> query_list(auto function, auto... arguments) {
  std::size_t bytes = 0;
  check(function(arguments..., 0, nullptr, &bytes), "inspect an object");
  // NOLINTNEXTLINE(bugprone-sizeof-expression): handles are pointers.
  std::vector<T> items(bytes / sizeof(T));
  check(function(arguments..., bytes, static_cast<void*>(items.data()), nullptr),
        "inspect an object");
  return items;
}

template <class T>
T query(auto function, auto... arguments) {
  if constexpr (std::is_same_v<T, std::string>) {
    std::vector<char> text = query_list<char>(function, arguments...);
    text.push_back('\0');
    return text.data();
  } else {
    return query_list<T>(function, arguments...).at(0);
  }
}

}  // namespace kiln::opencl
