// Cholesky on matrix cores, as GPUs get it.
#include <gmock/gmock.h>

#include "conformance/guarded_systems.hpp"
#include "conformance/lapack.hpp"
#include "emulated.hpp"

namespace kiln::test {
namespace {

class Strips : public Emulated {
 protected:
  void expect_factored(const Cholesky& cholesky, const std::string& parameters,
                       const std::vector<LinearSystem>& systems, Packing packing) const {
    if (!lapack::is_present()) GTEST_SKIP() << "there is no liblapack.so.3 to compare with";
    const CholeskyPlan plan = device().plan(cholesky, {.variant = "cholesky-strips:" + parameters});
    EXPECT_TRUE(
        GuardedSystems(device(), cholesky, systems, std::ssize(systems), packing).check(plan));
  }
};

TEST_P(Strips, FactorPanelByPanel) {
  for (const auto& [order, parameters] : {std::pair(3, "subgroups=1"),
                                          {64, "depth=4,subgroups=2"},
                                          {83, "prefetch=0,subgroups=1,width=16"},
                                          {135, "subgroups=2"}}) {
    const Cholesky cholesky{.order = order};
    expect_factored(cholesky, parameters, {LinearSystem::random(cholesky, 1e10, 1)},
                    order % 2 == 0 ? Packing::dense : Packing::in_place);
  }
  const Cholesky single{.order = 70, .dtype = DType::f32};
  expect_factored(single, "subgroups=2", {LinearSystem::random(single, 1e4, 1)}, Packing::padded);
}

TEST_P(Strips, ReportTheFirstPivotThatFails) {
  const Cholesky cholesky{.order = 70};
  std::vector systems(2, LinearSystem::random(cholesky, 10, 1));
  for (const int pivot : {68, 37}) systems[0].a[pivot * (cholesky.order + 1)] = -1;
  systems[0].status = 38;
  expect_factored(cholesky, "subgroups=2", systems, Packing::side_by_side);
}

INSTANTIATE_TEST_SUITE_P(On, Strips, emulated_gpus(), [](const auto& info) { return info.param; });

}  // namespace
}  // namespace kiln::test
