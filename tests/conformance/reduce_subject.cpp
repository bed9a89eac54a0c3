#include "conformance/reduce_subject.hpp"

#include <optional>
#include <set>
#include <string>

namespace kiln::test {

std::vector<ReducePlan> ReduceConformance::every_plan(const Reduce& reduce) const {
  std::vector<std::string> architectures = subject().also_configs;
  architectures.push_back(device().info().architecture);
  std::set<std::string> distinct;
  for (const std::string& architecture : architectures) {
    for (const GeneratedKernel& kernel :
         generate(reduce, {device().info().backend, architecture})) {
      if (kernel.refusal.empty()) distinct.insert(kernel.variant);
    }
  }
  EXPECT_FALSE(distinct.empty()) << "no variant accepts the reduction";

  const std::vector<std::string> variants(distinct.begin(), distinct.end());
  std::vector<std::optional<ReducePlan>> made(variants.size());
  in_parallel(variants.size(),
              [&](std::size_t i) { made[i] = device().plan(reduce, {.variant = variants[i]}); });
  std::vector<ReducePlan> plans;
  plans.reserve(made.size());
  for (const auto& plan : made) plans.push_back(*plan);
  return plans;
}

std::vector<ReducePlan> ReduceConformance::every_sum() const {
  std::vector<ReducePlan> plans = every_plan(short_sum);
  for (const ReducePlan& plan : every_plan(long_sum)) plans.push_back(plan);
  return plans;
}

void ReduceConformance::expect_right(const Reduce& reduce, const std::vector<ReducePlan>& plans,
                                     const std::vector<Shape>& shapes) const {
  for (const auto& [rows, placement] : shapes) {
    const GuardedReduction reduction(device(), reduce, rows, placement);
    for (const ReducePlan& plan : plans) EXPECT_TRUE(reduction.check(plan));
  }
}

}  // namespace kiln::test
