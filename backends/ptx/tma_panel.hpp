#pragma once

#include <memory>

#include "kiln/sdk/generator.hpp"

namespace kiln::ptx {

std::unique_ptr<Generator> tma_panel();

}  // namespace kiln::ptx
