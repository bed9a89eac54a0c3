#pragma once

#include <memory>

#include "kiln/sdk/generator.hpp"

namespace kiln::ptx::panel {

std::unique_ptr<Generator> fed_by_async_copies();
std::unique_ptr<Generator> fed_by_tma();

}  // namespace kiln::ptx::panel
