#pragma once

#include "kiln/sdk/generator.hpp"

namespace kiln {

/// The kernel families that run on every backend.
const Families& portable_families();

}  // namespace kiln
