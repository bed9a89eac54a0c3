#pragma once

#include "ops/element/task.hpp"

namespace kiln::element::compiler {

/// Makes an array's scattered inputs picks from one input that has all their entries in order. A
/// matrix for each element is then loaded once and whole, and not by every thread or across its
/// rows.
Task with_bundled_inputs(Task task);

}  // namespace kiln::element::compiler
