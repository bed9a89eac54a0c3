#pragma once

#include "hip/api.hpp"
#include "kiln/sdk/backend.hpp"

namespace kiln::hip {

std::unique_ptr<backend::Module> load_module(const DeviceProperties& device,
                                             std::span<const std::byte> code);

}  // namespace kiln::hip
