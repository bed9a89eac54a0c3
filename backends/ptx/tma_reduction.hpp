#pragma once

#include <memory>

#include "kiln/sdk/generator.hpp"

namespace kiln::ptx {

/// The family `reduce-tma`, for sm_90 on.
std::unique_ptr<Generator> tma_reduction();

}  // namespace kiln::ptx
