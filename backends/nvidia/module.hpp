#pragma once

#include "kiln/sdk/backend.hpp"
#include "nvidia/driver.hpp"

namespace kiln::nvidia {

/// Loads a cubin, or has the driver compile PTX.
std::unique_ptr<backend::Module> load_module(CUcontext context, std::span<const std::byte> code);

}  // namespace kiln::nvidia
