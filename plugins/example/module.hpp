#pragma once

#include "kiln/sdk/backend.hpp"

namespace example {

/// Loads what `compile` returned.
std::unique_ptr<kiln::backend::Module> load_module(std::span<const std::byte> code);

}  // namespace example
