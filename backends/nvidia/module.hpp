#pragma once

#include "nvidia/device.hpp"

namespace kiln::nvidia {

/// Loads a cubin, or has the driver compile PTX.
std::unique_ptr<backend::Module> load_module(const Device& device, std::span<const std::byte> code);

}  // namespace kiln::nvidia
