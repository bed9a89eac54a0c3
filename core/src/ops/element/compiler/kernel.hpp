#pragma once

#include "ops/element/compiler/blueprint.hpp"

namespace kiln::element::compiler {

/// Writes the kernel, and returns its tables. It takes the number of elements, the scalars, the
/// arrays, the tables and, if the arena is not on chip, room for each block's. A result that is
/// summed in order is a packed array of each element's terms.
Bytes write_kernel(tiles::Builder& k, const Blueprint& blueprint);

}  // namespace kiln::element::compiler
