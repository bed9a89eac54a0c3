#pragma once

#include "kiln/sdk/backend.hpp"
#include "opencl/api.hpp"

namespace kiln::opencl {

backend::Binary compile(cl_context context, cl_device_id device, const std::string& source);

std::unique_ptr<backend::Module> load_program(cl_context context, cl_device_id device,
                                              std::span<const std::byte> code);

}  // namespace kiln::opencl
