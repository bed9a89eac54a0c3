#pragma once

#include <gtest/gtest.h>

#include <span>
#include <vector>

#include "kiln/kiln.hpp"

namespace kiln::test {

/// Where a matrix lies in its buffer.
struct Placement {
  std::int64_t n;
  std::int64_t ld;
  std::int64_t shift = 0;  ///< Elements past an aligned address.

  /// With rows at multiples of 128 bytes, and some padding.
  static Placement aligned(std::int64_t n) { return {n, n / 32 * 32 + 32}; }
  /// One element off, with an odd stride.
  static Placement odd(std::int64_t n) { return {n, (n + 2) | 1, 1}; }
};

/// Random operands for a product, with the host's own result, which owes nothing to kiln's.
///
/// Whatever must not matter holds NaN: B's padding and surroundings, the rows of B that A does not
/// use, and C if beta is 0. C's padding and surroundings hold a sentinel. Columns repeat with a
/// prime period, so that every element of a wide result can be checked quickly.
class GuardedProduct {
 public:
  /// Each B lies as C does, unless `b` has a placement of the same n for it.
  GuardedProduct(const Device& device, const Matmul& matmul, const Placement& c,
                 std::span<const Placement> b = {});

  const std::vector<Matrix>& b() const { return b_; }
  const Matrix& c() const { return c_; }
  const Stream& stream() const { return stream_; }

  void reset_c() const;
  /// Whether C holds the product, within the numerical contract, and its sentinels are intact.
  testing::AssertionResult holds_result() const;
  /// Both of those, with one launch between.
  testing::AssertionResult check(const MatmulPlan& plan) const;

 private:
  Matrix allocate_storage(std::int64_t rows, const Placement& placement, double filler) const;
  Matrix view(const Matrix& storage, std::int64_t rows, const Placement& placement) const;
  void repeat_across(const Matrix& matrix, const std::vector<double>& period) const;
  template <class T>
  testing::AssertionResult compare() const;

  Device device_;
  Stream stream_;
  DType dtype_;
  Placement placement_;
  std::int64_t period_;
  Matrix c_storage_;
  Matrix c_;
  std::vector<Matrix> b_;
  std::vector<double> old_c_;
  std::vector<long double> expected_;
  std::vector<long double> bounds_;
};

void write(const Stream& stream, const Matrix& to, const std::vector<double>& values);
std::vector<double> read(const Stream& stream, const Matrix& from);

}  // namespace kiln::test
