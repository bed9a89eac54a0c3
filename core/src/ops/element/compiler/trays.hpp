// How a CPU's thread, which has a vector of elements, reaches their arrays.
//
// Each array has a tray in the thread's own memory, with a vector for each entry. The trays of the
// arguments are filled before the first stage, and those of the results are emptied after the last.
// So the stages see only whole, aligned vectors, however the arrays lie.
#pragma once

#include <algorithm>

#include "ops/element/compiler/frame.hpp"

namespace kiln::element::compiler {

/// Refuses a target that cannot have them, or has no room for them.
void check_trays(const Task& task, const Options& options, const Target& target);

/// Whether one thread takes all the elements, in order. It can then add to a restricted vector as
/// it goes, which gives the very bits of a sum in order.
bool works_alone(const Options& options, const Target& target);

/// The components of an array, from the first that a function uses to the last.
struct Components {
  int first;
  int end;

  int count() const { return std::max(end - first, 0); }
};

Components components_used(const Task& task, int array);

/// Also makes them.
void fill_trays(Frame& frame);
void empty_trays(Frame& frame);

}  // namespace kiln::element::compiler
