#pragma once

#include <functional>
#include <vector>

#include "support/guarded_product.hpp"

namespace kiln::test {

/// Inputs for a reduction, with the host's own results, which owe nothing to kiln's.
///
/// The inputs' padding and surroundings hold NaN. The results are poisoned before each launch, and
/// have sentinels round them: with an odd stride they are a column, and otherwise a row.
class GuardedReduction {
 public:
  using Element = std::function<double(int input, std::int64_t row, std::int64_t column)>;

  static constexpr Tolerances tolerances{.atol = 0.5, .rtol = 0.25};

  /// Small whole numbers but 0, so that sums are exact and every element counts. Each row has one
  /// that stands out, and some rows have only one sign.
  static Element whole_numbers(std::int64_t columns);

  /// Takes the operation and the type from `reduce`, but not the shape.
  GuardedReduction(const Device& device, const Reduce& reduce, std::int64_t rows,
                   const Placement& placement, const Element& element = {});

  const std::vector<Matrix>& inputs() const { return inputs_; }
  const Matrix& result() const { return result_; }
  const Stream& stream() const { return stream_; }

  Launch bind(const ReducePlan& plan) const;
  void poison() const;
  /// Exactly, where no sum needs rounding, and otherwise within the numerical contract.
  testing::AssertionResult holds_result() const;
  /// Both of those, with one launch between.
  testing::AssertionResult check(const ReducePlan& plan) const;

 private:
  struct Expected {
    long double value;
    long double bound;
  };

  Expected expect(const Element& element, std::int64_t first_row, std::int64_t rows) const;

  Reduce reduce_;
  Stream stream_;
  Placement placement_;
  std::int64_t stride_;
  Matrix result_storage_;
  Matrix result_;
  std::vector<Matrix> inputs_;
  std::vector<Expected> expected_;
};

}  // namespace kiln::test
