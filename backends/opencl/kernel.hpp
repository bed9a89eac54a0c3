#pragma once

#include "kiln/sdk/backend.hpp"
#include "opencl/signature.hpp"

namespace kiln::opencl {

std::unique_ptr<backend::Kernel> make_kernel(cl_program program, cl_device_id device,
                                             const std::string& name, const Signatures& known);

}  // namespace kiln::opencl
