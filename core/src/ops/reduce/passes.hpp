// From a kernel to a whole reduction. Where several blocks have a share in a result, each writes
// its value to the workspace, and a second kernel reduces those, in as many passes as it takes.
// Nothing depends on the order in which blocks run, so the bits repeat.
#pragma once

#include "ops/reduce/frame.hpp"

namespace kiln::reduce {

/// Prints a finished kernel, and the one for its partial results.
Candidate make_candidate(const Frame& frame, const Target& target);

/// A family whose candidates come from `make_candidate`.
class PassGenerator : public Generator {
 public:
  Binding bind(const Target& target, const Parameters& layout,
               const Operands& operands) const final;
};

/// In the type of the arithmetic.
void append_scalars(std::vector<Argument>& arguments, std::span<const double> scalars, bool is_f64);

/// `wanted`, or the largest power of two that the target allows in a block.
int fitting_threads(const Target& target, int wanted);

/// The default for the parameter `loads`.
int usual_loads(const Formula& formula, bool aligned);

/// Loads a frame's part straight from global memory, and finishes it.
void reduce_directly(Frame& frame, Cache cache);

}  // namespace kiln::reduce
