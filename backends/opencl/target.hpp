#pragma once

#include "kiln/sdk/backend.hpp"
#include "opencl/api.hpp"

namespace kiln::opencl {

constexpr const char* build_options = "-cl-std=CL1.2 -cl-kernel-arg-info -w";

/// For "cpu" or "gpu": what any such device offers.
Target generic_target(const std::string& architecture);
Target target_of(cl_device_id device);

bool is_cpu(cl_device_id device);
backend::DeviceDescription describe(cl_device_id device, int index);

}  // namespace kiln::opencl
