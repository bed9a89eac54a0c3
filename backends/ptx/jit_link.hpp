#pragma once

#include <string>

#include "kiln/sdk/backend.hpp"

namespace kiln::ptx {

/// nvJitLink's version, such as 13000; 0 if it is missing.
int jit_link_version();

/// Compiles PTX to a cubin for `sm`. Needs no GPU.
backend::Binary jit_link(const std::string& source, int sm);

}  // namespace kiln::ptx
