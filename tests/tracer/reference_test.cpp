#include <cmath>

#include "ops/element/arithmetic.hpp"
#include "tracer/graphs.hpp"

namespace kiln::element {
namespace {

Reals f32_bounds(const Field& field, const Reals& argument) {
  return evaluate(traced_graph(field), {&argument, 1}, DType::f32)[0].bounds;
}

TEST(Reference, AKroneckerProductIsSlowestFirst) {
  const Kron product =
      kron(from_rows({{1}, {10}}), from_rows({{1, 2}}), from_rows({{0, 1}, {3, 0}}));
  EXPECT_THAT(values_of(product * new_field(4), {{1, 2, 3, 4}}), ElementsAre(10, 21, 100, 210));
}

TEST(Reference, BoundsCoverF32AndAreNotFarAboveIt) {
  std::mt19937 random(1);
  for (auto op = Op::add; op <= Op::arctanh; op = static_cast<Op>(static_cast<int>(op) + 1)) {
    const int count = 200;
    const Reals values = random_reals(3 * count, random);
    const Array u = Tracer("f").array("u", {3, count});
    std::vector<Operand> operands;
    operands.reserve(arity(op));
    for (int k = 0; k < arity(op); ++k) operands.emplace_back(u[k] * 3.1 + 0.7);
    const Estimate estimate =
        evaluate(traced_graph(pointwise(name_of(op), operands)), {&values, 1}, DType::f32)[0];

    int tight = 0;
    for (int p = 0; p < count; ++p) {
      const auto at = [&](int k) {
        return static_cast<float>(values[k * count + p]) * 3.1F + 0.7F;
      };
      const auto single = static_cast<float>(compute(op, at(0), at(1), at(2)));
      if (std::isinf(estimate.bounds[p])) continue;
      EXPECT_LE(std::abs(single - estimate.values[p]), estimate.bounds[p]) << name_of(op);
      tight += estimate.bounds[p] < 1e-5 * (1 + std::abs(single));
    }
    EXPECT_GT(tight, count / 5) << name_of(op);  // Many points are outside some domains.
  }
}

TEST(Reference, AnyAnswerIsSoundNearAJump) {
  const auto check = [](const auto& function) {
    const Reals bounds = f32_bounds(function(new_field(2) * 0.1), {10, 15});
    return std::isinf(bounds[0]) && bounds[1] < 1e-4;
  };
  EXPECT_TRUE(check([](const Field& x) { return floor(x); }));
  EXPECT_TRUE(check([](const Field& x) { return x == 1; }));
  EXPECT_TRUE(check([](const Field& x) { return where(x < 1, x, -x) + 1; }));
  EXPECT_TRUE(check([](const Field& x) { return where(x - 1, 2, 3); }));
  EXPECT_TRUE(check([](const Field& x) { return fmod(x, 1); }));
  EXPECT_TRUE(check([](const Field& x) { return copysign(2, x - 1); }));
  EXPECT_TRUE(check([](const Field& x) { return 1 / (x - 1); }));
  EXPECT_TRUE(check([](const Field& x) { return sqrt(x - 1); }));
  EXPECT_TRUE(check([](const Field& x) { return tan(x * (M_PI / 2)); }));
}

TEST(Reference, ConditionsOnExactValuesAreExact) {
  const Field u = new_field(2);
  EXPECT_THAT(f32_bounds(where(1 - (u >= 1) * (u < 2), u, log(u - 3) < 0), {2, 0.5}),
              ElementsAre(0, 0));
}

TEST(Reference, KnowsTheRangeOfF32) {
  const Reals bounds = f32_bounds(exp(new_field(2)), {-200, 200});
  EXPECT_GT(bounds[0], std::exp(-200));
  EXPECT_LT(bounds[0], 1e-30);
  EXPECT_TRUE(std::isinf(bounds[1]));
}

TEST(Reference, AMatrixMayMoveByItsRowsNorm) {
  const double eps = epsilon_of(DType::f32);
  const double bound = f32_bounds(from_rows({{3, -1, 0}}) * new_field(3), {0, 0, 8})[0];
  EXPECT_NEAR(bound, 64 * eps * 4 * 8, eps);
}

}  // namespace
}  // namespace kiln::element
