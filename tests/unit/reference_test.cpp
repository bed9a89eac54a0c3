#include "ops/matmul/reference.hpp"

#include <gtest/gtest.h>

#include <cmath>

#include "support/operators.hpp"
#include "unit/products.hpp"

namespace kiln::test {
namespace {

// 1*3 + 2*(-1) + 0.5*4 = 3, from terms whose sizes add up to 7, in a row of 2 non-zeros.
TEST(Reference, MeasuresErrorAgainstTheContractsBound) {
  const matmul::Reference reference(product_of(from_rows({{1, 2}}), DType::f32, 0.5),
                                    std::vector{3.0, -1.0}, std::vector{4.0});
  const double bound = (2 + 3) * 7 * 0x1p-23;
  EXPECT_EQ(reference.worst_error(std::vector{3.0}), 0);
  EXPECT_DOUBLE_EQ(reference.worst_error(std::vector{3 - 2 * bound}), 2);
  EXPECT_EQ(reference.worst_error(std::vector<double>{NAN}), INFINITY);
}

TEST(Reference, IgnoresOldCWhenBetaIsZero) {
  const matmul::Reference reference(product_of(from_rows({{2}})), std::vector{3.0},
                                    std::vector<double>{NAN});
  EXPECT_EQ(reference.worst_error(std::vector{6.0}), 0);
  EXPECT_GT(reference.worst_error(std::vector{6.001}), 1);
}

}  // namespace
}  // namespace kiln::test
