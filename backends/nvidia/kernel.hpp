#pragma once

#include "nvidia/device.hpp"

namespace kiln::nvidia {

std::unique_ptr<backend::Kernel> make_kernel(const Device& device, CUfunction function);

}  // namespace kiln::nvidia
