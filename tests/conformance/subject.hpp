#pragma once

#include <functional>
#include <optional>
#include <set>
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
  unsigned seed = 1;                      ///< Of the property tests.
  std::optional<int> draws;               ///< How many problems each of them tries.
};

Subject& subject();

/// Runs `task(0)` to `task(count - 1)`, on a thread for each core.
void in_parallel(std::size_t count, const std::function<void(std::size_t)>& task);

class Conformance : public DeviceTest {
 protected:
  Conformance() : DeviceTest(subject().backend) {}

  bool is_cpu() const { return device().info().is_cpu; }

  /// A plan for each of the variants that accepts the operation.
  template <class Operation>
  auto plans_among(const Operation& operation, const std::set<std::string>& names) const {
    using Plan = decltype(device().plan(operation));
    const std::vector<std::string> variants(names.begin(), names.end());
    std::vector<std::optional<Plan>> attempts(variants.size());
    in_parallel(variants.size(), [&](std::size_t i) {
      try {
        attempts[i] = device().plan(operation, {.variant = variants[i]});
      } catch (const Error& error) {
        EXPECT_EQ(error.status(), Status::unsupported) << variants[i] << ": " << error.what();
      }
    });
    std::vector<Plan> plans;
    for (const auto& attempt : attempts) {
      if (attempt) plans.push_back(*attempt);
    }
    return plans;
  }

  /// The variants that the configs would try: the device's own, and those of `--also-config`.
  std::set<std::string> candidates(const auto& operation) const {
    std::vector<std::string> architectures = subject().also_configs;
    architectures.push_back(device().info().architecture);
    std::set<std::string> variants;
    for (const std::string& architecture : architectures) {
      for (const GeneratedKernel& kernel :
           generate(operation, {device().info().backend, architecture})) {
        if (kernel.refusal.empty()) variants.insert(kernel.variant);
      }
    }
    return variants;
  }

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
