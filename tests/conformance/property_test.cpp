// Random problems against the host, on every candidate and on random variants of their families.
// `--seed` and `--draws` try others, and more.
#include <algorithm>
#include <atomic>
#include <iostream>

#include "conformance/draw.hpp"
#include "conformance/guarded_systems.hpp"
#include "conformance/lapack.hpp"
#include "conformance/subject.hpp"
#include "support/guarded_reduction.hpp"

namespace kiln::test {
namespace {

class Property : public Conformance {
 protected:
  /// `check` returns how many plans it checked. A CPU compiles slowly, so it gets few draws.
  void for_each_draw(int on_cpu, const std::function<std::size_t(Draw&)>& check) const {
    const int draws = subject().draws.value_or(is_cpu() ? on_cpu : 16);
    std::atomic<std::size_t> checked = 0;
    in_parallel(draws, [&](std::size_t index) {
      SCOPED_TRACE(testing::Message() << "--seed=" << subject().seed << ", draw " << index + 1);
      Draw draw(subject().seed, index);
      const std::size_t plans = check(draw);
      EXPECT_GT(plans, 0U);
      checked += plans;
    });
    std::cout << "checked " << checked << " plans on " << draws << " problems\n";
  }

  auto plans_for(const auto& operation, Draw& draw) const {
    std::set<std::string> variants = candidates(operation);
    // Where no candidate suits, this is the last resort.
    variants.insert(device().plan(operation, {Tune::model}).explain().variant);
    std::set<std::string> families;
    for (const std::string& variant : variants)
      families.insert(variant.substr(0, variant.find(':')));
    for (const std::string& family : families) {
      if (const auto variant = draw.variant(family)) variants.insert(*variant);
    }
    return plans_among(operation, variants);
  }
};

TEST_F(Property, ProductsKeepTheContract) {
  for_each_draw(4, [&](Draw& draw) {
    const Matmul matmul = draw.product(is_cpu() ? 20 : draw.one_of({30, 100, 300}));
    const std::vector<MatmulPlan> plans = plans_for(matmul, draw);
    for (int round = 0; round < 8; ++round) {
      const int n = draw.size(is_cpu() ? 3'000 : 50'000);
      // The fastest kernels run only if all operands are aligned.
      const auto place = [&] { return draw.placement(n, round % 2 == 0 || draw.chance(0.4)); };
      std::vector<Placement> b(matmul.a.size());
      std::ranges::generate(b, place);
      const GuardedProduct product(device(), matmul, place(), b);
      for (const MatmulPlan& plan : plans) EXPECT_TRUE(product.check(plan));
    }
    return plans.size();
  });
}

TEST_F(Property, ReductionsKeepTheContract) {
  for_each_draw(2, [&](Draw& draw) {
    using enum Reduction;
    const Reduce reduce{.op = draw.one_of({sum, min, max, max_abs, sum_squares, dot, error_norm}),
                        .dtype = draw.one_of({DType::f64, DType::f32, DType::f16, DType::bf16}),
                        .all = draw.chance(0.3),
                        .columns = draw.size(1 << 20)};
    const std::vector<ReducePlan> plans = plans_for(reduce, draw);
    for (int round = 0; round < 8; ++round) {
      constexpr int most_elements = 200'000;
      const int columns = draw.size(most_elements);
      const int rows = draw.size(most_elements / columns);
      const GuardedReduction reduction(device(), reduce, rows,
                                       draw.placement(columns, round % 2 == 0));
      for (const ReducePlan& plan : plans) EXPECT_TRUE(reduction.check(plan));
    }
    return plans.size();
  });
}

TEST_F(Property, CholeskyStepsKeepTheContract) {
  if (!lapack::is_present()) GTEST_SKIP() << "there is no liblapack.so.3 to compare with";
  for_each_draw(2, [&](Draw& draw) {
    using enum Cholesky::Step;
    const Cholesky cholesky{
        .order = draw.size(is_cpu() ? 12 : 150),
        .dtype = draw.one_of({DType::f64, DType::f32}),
        .step = draw.one_of({factor, solve, factor_solve, solve_lower, solve_upper}),
        .right_hand_sides = draw.size(is_cpu() ? 4 : 70)};
    const std::vector<CholeskyPlan> plans = plans_for(cholesky, draw);
    std::vector<LinearSystem> systems;
    for (const double condition : {2.0, 1e2, 1e4})
      systems.push_back(LinearSystem::random(cholesky, condition, draw.size(1 << 30)));
    for (const Packing packing :
         {Packing::dense, Packing::padded, Packing::side_by_side, Packing::in_place}) {
      const GuardedSystems batch(device(), cholesky, systems, 2 + draw.size(40), packing);
      for (const CholeskyPlan& plan : plans) EXPECT_TRUE(batch.check(plan));
    }
    return plans.size();
  });
}

}  // namespace
}  // namespace kiln::test
