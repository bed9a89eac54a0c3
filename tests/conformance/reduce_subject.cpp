#include "conformance/reduce_subject.hpp"

#include <set>
#include <string>

namespace kiln::test {

std::vector<ReducePlan> ReduceConformance::every_plan(const Reduce& reduce) const {
  const std::set<std::string> variants = candidates(reduce);
  EXPECT_FALSE(variants.empty()) << "no variant accepts the reduction";
  std::vector<ReducePlan> plans = plans_among(reduce, variants);
  EXPECT_EQ(plans.size(), variants.size());
  return plans;
}

ReducePlan ReduceConformance::usual_plan(const Reduce& reduce, std::size_t alignment) const {
  const std::string variant = device().plan(reduce, {Tune::model, alignment}).explain().variant;
  return device().plan(reduce, {Tune::model, alignment, variant});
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
