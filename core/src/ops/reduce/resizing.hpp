// A kernel lays its threads over the shape that it expects. On much shorter rows most of them idle,
// and on much longer ones too few blocks share the work. Such operands get kernels of their own.
#pragma once

#include <optional>

#include "kiln/reduce.hpp"

namespace kiln::reduce {

struct Sizes {
  std::int64_t rows;
  std::int64_t columns;
};

/// What to plan for `input`, if the kernel for `planned` would be several times slower on it. The
/// answer depends on nothing but these, so that an input always meets the same kernel.
/// `splits_rows` is whether that kernel gives a row to many blocks, and `is_dense` whether no input
/// has padding.
std::optional<Sizes> resized(const Reduce& planned, bool splits_rows, const Axes& input,
                             bool is_dense);

}  // namespace kiln::reduce
