// Every operation reads a read-only buffer, and none writes one.
#include <gmock/gmock.h>

#include <tuple>

#include "support/environment.hpp"
#include "support/guarded_product.hpp"
#include "support/operators.hpp"

namespace kiln::test {
namespace {

class ReadOnly : public OpenclTest {
 protected:
  static void expect_refused(const std::string& operand, const std::function<void()>& action) {
    EXPECT_TRUE(fails(Status::invalid_argument, operand + " is read-only", action));
  }

  Matrix single(DType dtype = DType::f64) const { return device().allocate(dtype, 1, 1); }

  static Matrix frozen(const Matrix& m) {
    return {m.buffer().read_only(), m.dtype(), m.rows(), m.columns(), m.ld()};
  }
};

TEST_F(ReadOnly, ServesAProductAsBButNotAsC) {
  const MatmulPlan plan = device().plan({.a = {from_rows({{2}})}});
  const Matrix b = single(), c = single();
  const Stream stream = device().create_stream();
  write(stream, b, {3});
  const Launch launch = plan.bind(frozen(b), c);
  stream.launch(launch);
  EXPECT_THAT(stream.download<double>(frozen(c)), testing::ElementsAre(6));

  expect_refused("C", [&] { plan.bind(b, frozen(c)); });
  expect_refused("C", [&] { plan.bind(b, frozen(c).slice_columns(0, 1)); });
  expect_refused("C", [&] { plan.bind(View(b), View(frozen(c))); });
  expect_refused("C", [&] { std::ignore = launch.rebind(b, frozen(c)); });
}

TEST_F(ReadOnly, IsNoResultOfAReduction) {
  const ReducePlan plan = device().plan(Reduce{.rows = 1, .columns = 1});
  plan.bind(frozen(single()), single());
  expect_refused("the result", [&] { plan.bind(single(), frozen(single())); });
}

TEST_F(ReadOnly, IsNoOutputOfACholeskyStepEvenInPlace) {
  const CholeskyPlan plan =
      device().plan(Cholesky{.order = 1, .step = Cholesky::Step::factor_solve});
  const Matrix a = single(), b = single(), status = single(DType::i32);
  const auto bind = [&](const Matrix& l, const Matrix& x, const Matrix& codes) {
    plan.bind({frozen(a), 1, 1}, {l, 1, 1}, {frozen(b), 1, 1}, {x, 1, 1}, codes);
  };
  bind(single(), single(), status);
  expect_refused("L", [&] { bind(frozen(a), single(), status); });
  expect_refused("X", [&] { bind(single(), frozen(b), status); });
  expect_refused("the status", [&] { bind(single(), single(), frozen(status)); });
}

}  // namespace
}  // namespace kiln::test
