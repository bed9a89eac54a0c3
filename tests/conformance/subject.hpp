#pragma once

#include <functional>
#include <string>
#include <vector>

#include "support/environment.hpp"
#include "support/guarded_product.hpp"
#include "support/operators.hpp"

namespace kiln::test {

/// From the command line.
struct Subject {
  std::string backend;
  std::vector<std::string> also_configs;  ///< Other architectures whose candidates to run here.
  std::string cases;                      ///< A list of operators, as `kiln bench --cases` takes.
};

Subject& subject();

/// Runs `task(0)` to `task(count - 1)`, on a thread for each core.
void in_parallel(std::size_t count, const std::function<void(std::size_t)>& task);

class Conformance : public DeviceTest {
 protected:
  Conformance() : DeviceTest(subject().backend) {}

  /// A plan for each variant that accepts the product: the configs', whatever their conditions, and
  /// a set that takes every path through the portable families. Fails the test if there is none.
  std::vector<MatmulPlan> every_plan(const Matmul& matmul) const;

  /// Checks every plan on every placement.
  void expect_right(const Matmul& matmul, const std::vector<Placement>& placements) const;

  /// Runs every plan on these row-major values, repeated over enough columns for any vector.
  void expect_exactly(const Matmul& matmul, const std::vector<double>& b_column,
                      const std::vector<double>& c_column,
                      const std::vector<double>& expected) const;
};

}  // namespace kiln::test
