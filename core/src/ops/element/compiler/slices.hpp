// Components that a function treats alike, and never mixes.
//
// An interpolation of five variables is one function of one variable, five times over. A block that
// takes one such slice needs a fifth of the code, the registers and the shared memory, and so has
// room for many more elements.
#pragma once

#include "ops/element/task.hpp"

namespace kiln::element::compiler {

struct Slices {
  int count = 1;
  /// By array, whether its first axis counts the slices. All slices read the whole of any other.
  std::vector<bool> cuts{};

  int count_in(std::size_t array) const { return count > 1 && cuts[array] ? count : 1; }
};

/// If the task falls into slices, it is left with the work of the first.
Slices keep_first_slice(Task& task);

}  // namespace kiln::element::compiler
