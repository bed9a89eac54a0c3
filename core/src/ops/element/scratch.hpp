#pragma once

#include "kiln/per_element.hpp"
#include "ops/element/task.hpp"
#include "tuning/scratch.hpp"

namespace kiln::element {

/// Random operands in the task's layouts. A few elements' results, and a few entries of each
/// restricted one, are checked against the function as it was traced.
Scratch make_scratch(const Device& device, const PerElement& work, const Task& task,
                     std::int64_t elements);

}  // namespace kiln::element
