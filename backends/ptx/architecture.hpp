#pragma once

#include "nvidia/architecture.hpp"

namespace kiln::ptx {

using nvidia::first_cuda_version;
using nvidia::parse_sm;
using nvidia::target_for;

}  // namespace kiln::ptx
