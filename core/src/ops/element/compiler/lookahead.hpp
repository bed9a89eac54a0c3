// Prefetches for a kernel with trays. Each loop of the work on one group asks for its share of the
// next group's data, so that memory is busy while the core computes.
#pragma once

#include "ops/element/compiler/frame.hpp"

namespace kiln::element::compiler {

/// One of the turns of a loop.
struct Round {
  Value number;
  int count;
};

void prefetch_in_stage(Frame& frame, int stage, const Round& round);
void prefetch_in_transfer(Frame& frame, int array, const Round& round);

}  // namespace kiln::element::compiler
