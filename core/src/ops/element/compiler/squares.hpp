// Inputs for a lone thread that has a vector of elements, as on a CPU.
#pragma once

#include "ops/element/compiler/frame.hpp"

namespace kiln::element::compiler {

/// Whether a stage of copies can go by squares: a vector of each element's points, transposed.
bool copies_by_squares(const Blueprint& plan, const Stage& stage);

void copy_by_squares(Frame& frame, const Stage& stage);

}  // namespace kiln::element::compiler
