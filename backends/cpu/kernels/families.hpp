// The kernels that are made for a CPU. docs/cpu.md lists their parameters.
#pragma once

#include <memory>

#include "kiln/sdk/generator.hpp"

namespace kiln::cpu {

constexpr int cache_line_bytes = 64;

std::unique_ptr<Generator> packed_product();
std::unique_ptr<Generator> cholesky_lanes();

}  // namespace kiln::cpu
