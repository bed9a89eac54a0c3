#pragma once

#include "kiln/sdk/backend.hpp"
#include "opencl/api.hpp"

namespace kiln::opencl {

struct Signature {
  backend::KernelDescription description;
  backend::ParameterList parameters;
  /// Whether the last parameter is a `local` pointer. It is given the config's dynamic shared
  /// memory, and is not among the description's parameters.
  bool takes_shared_memory = false;
};

/// Of a kernel whose arguments have not been set.
Signature inspect(cl_kernel kernel, cl_device_id device);

}  // namespace kiln::opencl
