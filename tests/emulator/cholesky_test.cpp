// Cholesky on matrix cores, as GPUs get it.
#include <gmock/gmock.h>

#include <cmath>

#include "conformance/guarded_systems.hpp"
#include "conformance/lapack.hpp"
#include "emulated.hpp"

namespace kiln::test {
namespace {

class Cores : public Emulated {
 protected:
  void expect_factored(const Cholesky& cholesky, const std::string& parameters,
                       const std::vector<LinearSystem>& systems, Packing packing) const {
    if (!lapack::is_present()) GTEST_SKIP() << "there is no liblapack.so.3 to compare with";
    const CholeskyPlan plan = device().plan(cholesky, {.variant = "cholesky-cores:" + parameters});
    EXPECT_TRUE(
        GuardedSystems(device(), cholesky, systems, std::ssize(systems), packing).check(plan));
  }
};

TEST_P(Cores, FactorPanelByPanel) {
  for (const auto& [order, parameters] : {std::pair(3, "subgroups=1"),
                                          {35, "subgroups=1,whole=1,unrolled=1"},
                                          {64, "subgroups=2,whole=1"},
                                          {83, "subgroups=3,ahead=2"},
                                          {135, "subgroups=4"}}) {
    const Cholesky cholesky{.order = order};
    expect_factored(cholesky, parameters, {LinearSystem::random(cholesky, 1e10, 1)},
                    order % 2 == 0 ? Packing::dense : Packing::in_place);
  }
  const Cholesky single{.order = 70, .dtype = DType::f32};
  expect_factored(single, "subgroups=2", {LinearSystem::random(single, 1e4, 1)}, Packing::padded);
}

TEST_P(Cores, KeepTheColumnsBeforeAPivotThatFails) {
  for (const DType dtype : {DType::f64, DType::f32}) {
    const Cholesky cholesky{.order = 22, .dtype = dtype};
    expect_factored(cholesky, dtype == DType::f64 ? "subgroups=2" : "subgroups=1,whole=1",
                    failing_systems(cholesky), Packing::side_by_side);
  }
}

// A product with the diagonal square's inverse alone would miss the bound by far.
TEST_P(Cores, KeepTheBoundWithAnIllConditionedCorner) {
  for (const DType dtype : {DType::f64, DType::f32}) {
    constexpr int n = 24;
    const Cholesky cholesky{.order = n, .dtype = dtype};
    const double weight = dtype == DType::f64 ? 5.1 : 1.1;
    const auto l = [&](int i, int j) {
      if (i == j) return i < 8 ? 1.0 : 3.0;
      return i < 8 ? -weight : j < 8 ? std::sin(i * n + j) : 0;
    };
    LinearSystem system{std::vector<double>(n * n), std::vector<double>(n)};
    for (int i = 0; i < n; ++i) {
      for (int j = 0; j <= i; ++j) {
        double sum = 0;
        for (int k = 0; k <= j; ++k) sum += l(i, k) * l(j, k);
        system.a[i * n + j] = dtype == DType::f64 ? sum : static_cast<float>(sum);
      }
    }
    expect_factored(cholesky, "subgroups=1", {system}, Packing::dense);
  }
}

TEST_P(Cores, TakeAnOrderForEachMatrix) {
  const Cholesky cholesky{.order = 37, .ragged = true};
  for (const char* parameters : {"subgroups=2", "subgroups=1,whole=1"})
    expect_factored(cholesky, parameters, ragged_systems(cholesky), Packing::padded);
}

INSTANTIATE_TEST_SUITE_P(On, Cores, emulated_gpus(), [](const auto& info) { return info.param; });

}  // namespace
}  // namespace kiln::test
