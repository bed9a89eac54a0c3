// ROCm 6 changed the layout of a device's properties, and its headers rename the function and the
// struct by macros. Its library and ROCm 7's still fill ROCm 5's struct under the plain name, so
// that is the one pair that every release has.
#pragma once

#include <hip/hip_runtime_api.h>
#include <hip/hip_version.h>

#if HIP_VERSION_MAJOR >= 6
#include <hip/hip_deprecated.h>

#undef hipDeviceProp_t
#undef hipGetDeviceProperties
using hipDeviceProp_t = hipDeviceProp_tR0000;
extern "C" hipError_t hipGetDeviceProperties(hipDeviceProp_t* properties, int device);
#endif
