#pragma once

#include "ops/element/task.hpp"

namespace kiln::element::compiler {

/// Makes an array's inputs of one point, if it has many, picks from one input that has them all. A
/// matrix for each element is then loaded once and in order, and not entry by entry by every
/// thread.
Task with_bundled_inputs(Task task);

}  // namespace kiln::element::compiler
