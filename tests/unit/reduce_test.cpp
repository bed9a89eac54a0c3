#include <gtest/gtest.h>

#include <cmath>

#include "half.hpp"
#include "ops/reduce/reference.hpp"
#include "ops/reduce/resizing.hpp"

namespace kiln {
namespace {

TEST(Half, RoundsToTheNearestAndTiesToEven) {
  EXPECT_EQ(to_float16(1).bits, 0x3C00);
  EXPECT_EQ(to_float16(-0.0).bits, 0x8000);
  EXPECT_EQ(to_float16(2049).bits, 0x6800);
  EXPECT_EQ(to_float16(2051).bits, 0x6802);
  EXPECT_EQ(to_float16(65519).bits, 0x7BFF);
  EXPECT_EQ(to_float16(65520).bits, 0x7C00);
  EXPECT_EQ(to_float16(-1e300).bits, 0xFC00);
  EXPECT_EQ(to_float16(0x1p-25).bits, 0);
  EXPECT_EQ(to_float16(0x1.1p-25).bits, 1);
  EXPECT_EQ(to_bfloat16(-2).bits, 0xC000);
  EXPECT_EQ(to_bfloat16(0x1.0100000001p0).bits, 0x3F81);  // By way of f32 it would be a tie.
  EXPECT_TRUE(std::isnan(to_double(to_bfloat16(NAN))));
}

TEST(Half, EveryNumberSurvivesTheRoundTrip) {
  for (std::uint16_t bits = 0; bits <= 0x7F80; ++bits) {
    ASSERT_EQ(to_bfloat16(to_double(BFloat16{bits})).bits, bits);
    const double f16 = to_double(Float16{bits});
    ASSERT_TRUE(bits > 0x7C00 ? std::isnan(f16) : to_float16(f16).bits == bits) << bits;
  }
}

TEST(ReduceReference, HoldsSumsToTheBoundAndExtremesToTheBit) {
  reduce::Reference norm(Reduction::error_norm, DType::bf16, {.atol = 1, .rtol = 0.5});
  norm.add(4, -2, 6);
  EXPECT_EQ(norm.error_of(24), 0);
  EXPECT_NEAR(norm.error_of(24 + 16 * 24 * 0x1p-23), 1, 1e-6);
  EXPECT_GT(norm.error_of(NAN), 1);

  reduce::Reference max(Reduction::max, DType::f64, {});
  max.add(-3, 0);
  max.add(5, 0, 0);
  max.add(-2, 0);
  EXPECT_EQ(max.error_of(-2), 0);
  EXPECT_GT(max.error_of(std::nextafter(-2, 0)), 1);
}

/// The rows and columns that get planned for a matrix; none if the plan's own kernel serves.
Axes replanned(const Reduce& planned, bool splits, const Axes& input, bool is_dense = false) {
  const std::optional<reduce::Sizes> other = reduce::resized(planned, splits, input, is_dense);
  return other ? Axes{other->rows, other->columns} : Axes{};
}

TEST(ReduceResizing, RowsOfAFarLengthGetTheirOwnKernel) {
  const Reduce middling{.rows = 1000, .columns = 1000};
  for (const std::int64_t columns : {257, 1000, 2048})
    EXPECT_EQ(replanned(middling, false, {columns, 1'000'000}), Axes{});
  EXPECT_EQ(replanned(middling, false, {256, 1000}), (Axes{1024, 256}));
  EXPECT_EQ(replanned(middling, false, {2049, 3}), (Axes{4, 4096}));
  EXPECT_EQ(replanned(middling, false, {4, 1000}), Axes{});  // Too little to matter.
  EXPECT_EQ(replanned(middling, false, {0, 1'000'000}), Axes{});
}

TEST(ReduceResizing, ASplitKernelServesEveryLongRow) {
  Reduce longest{.rows = 1, .columns = 1 << 26};
  EXPECT_EQ(replanned(longest, true, {2048, 5000}), Axes{});
  EXPECT_EQ(replanned(longest, true, {3, 5000}, true), (Axes{8192, 4}));
  longest.all = true;  // Rows with no padding then count as one.
  EXPECT_EQ(replanned(longest, true, {3, 5000}, true), Axes{});
  EXPECT_EQ(replanned(longest, true, {3, 5000}, false), (Axes{8192, 4}));
  EXPECT_EQ(replanned(longest, false, {3, 5000}, true), (Axes{8192, 4}));
}

TEST(ReduceResizing, StridedResultsMatterWhereThreadsStandAcrossThem) {
  Reduce sums{.rows = 4, .columns = 1 << 20, .layout = ReduceLayout{true, 1, 2, true}};
  EXPECT_EQ(replanned(sums, false, {5, 100, 100}), Axes{});
  EXPECT_EQ(replanned(sums, false, {1000, 100, 100}), (Axes{1024, 16384}));
  sums.layout.value().kept_is_fastest = false;
  EXPECT_EQ(replanned(sums, false, {1000, 100, 100}), Axes{});
  EXPECT_EQ(replanned(sums, false, {1000, 2, 3}), (Axes{1024, 8}));
}

}  // namespace
}  // namespace kiln
