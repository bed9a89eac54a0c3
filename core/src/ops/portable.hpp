// The list of operations.
#pragma once

#include <map>
#include <string>

#include "kiln/sdk/generator.hpp"

namespace kiln {

// clang-format off
namespace cholesky { Families families(); }
namespace element { Families families(); }
namespace matmul { Families families(); }
namespace reduce { Families families(); }
// clang-format on

/// By the name of each operation, its kernel families that run on every backend.
const std::map<std::string, Families>& portable_families();

}  // namespace kiln
