#pragma once

#include <vector>

#include "conformance/subject.hpp"
#include "support/guarded_reduction.hpp"

namespace kiln::test {

/// A CPU takes a second or two for each plan, so there the tests share theirs and make fewer.
class ReduceConformance : public Conformance {
 protected:
  struct Shape {
    std::int64_t rows;
    Placement placement;
  };

  /// Their candidates put several rows in a warp, and a block or many on a row.
  static constexpr Reduce short_sum{.dtype = DType::f32, .columns = 32};
  static constexpr Reduce long_sum{.dtype = DType::f32, .columns = 1 << 20};

  /// A plan for each variant that the configs would try for this reduction, at any alignment.
  std::vector<ReducePlan> every_plan(const Reduce& reduce) const;
  /// The model's choice, pinned, so that its kernels meet every shape.
  ReducePlan usual_plan(const Reduce& reduce, std::size_t alignment = 128) const;
  /// Of both `short_sum` and `long_sum`.
  std::vector<ReducePlan> every_sum() const;

  void expect_right(const Reduce& reduce, const std::vector<ReducePlan>& plans,
                    const std::vector<Shape>& shapes) const;
};

}  // namespace kiln::test
