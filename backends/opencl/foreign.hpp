#pragma once

#include "opencl/api.hpp"

namespace kiln::opencl {

/// Whether `object`, which may be any address, cannot be an object of this device's driver.
bool is_foreign(const void* object, cl_device_id device);

}  // namespace kiln::opencl
