#pragma once

#include "kiln/sdk/backend.hpp"
#include "opencl/api.hpp"

namespace kiln::opencl {

std::unique_ptr<backend::Kernel> make_kernel(cl_program program, cl_device_id device,
                                             const std::string& name);

}  // namespace kiln::opencl
