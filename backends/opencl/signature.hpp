#pragma once

#include "kiln/sdk/backend.hpp"
#include "opencl/api.hpp"

namespace kiln::opencl {

struct Signature {
  std::vector<backend::Parameter> parameters;
  /// Whether the last parameter is a `local` pointer. It is given the config's dynamic shared
  /// memory, and is not among `parameters`.
  bool takes_shared_memory = false;
  std::string refusal;  ///< Why kiln cannot launch the kernel, if it cannot.
};
void fields(auto& io, Signature& s) { io(s.parameters, s.takes_shared_memory, s.refusal); }

using Signatures = std::map<std::string, Signature>;

/// OpenCL promises more than the number of parameters only for a program that was built from
/// source.
Signature signature_of(cl_kernel kernel);

/// Of all kernels in a program that was built from `source`. OpenCL names a type as it was written,
/// so `build` is given a longer source, which tells what the typedefs stand for.
Signatures signatures_in(cl_program program, cl_device_id device, const std::string& source,
                         const std::function<Owned<cl_program>(const std::string&)>& build);

/// Of a kernel whose arguments have not been set.
backend::KernelDescription limits_of(cl_kernel kernel, cl_device_id device);

}  // namespace kiln::opencl
