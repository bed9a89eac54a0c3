#pragma once

#include <gtest/gtest.h>

#include <string>
#include <vector>

#include "kiln/kiln.hpp"

namespace kiln::test {

/// How an array of (columns' axes..., rows) lies in its buffer.
struct Strides {
  std::vector<int> order;  ///< Its axes, from the fastest.
  std::int64_t step = 1;   ///< Along the fastest. Each later axis has the same sign.
  std::int64_t gap = 0;    ///< Values between the end of one axis and the next step of another.
  std::int64_t shift = 0;  ///< Values past an aligned address.
};

struct StridedCase {
  std::vector<std::int64_t> columns;  ///< The shape of B and C, but for the last axis.
  Strides b;
  Strides c;
};

/// Whether a plan that expects such operands computes the product, twice in a row, and writes
/// nothing else. What must not matter holds NaN, as in a `GuardedProduct`. Factors that come at
/// bind take the values in `matmul`.
testing::AssertionResult is_right_in(const StridedCase& strided, const Device& device,
                                     Matmul matmul, const std::string& variant = "");

}  // namespace kiln::test
