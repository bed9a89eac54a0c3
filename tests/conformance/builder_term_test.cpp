// Reductions of a user's own term.
#include <gmock/gmock.h>

#include <cmath>

#include "conformance/reduce_subject.hpp"
#include "kiln/builder.hpp"

namespace kiln::test {
namespace {

using builder::FieldArray;
using builder::make_term;

class Terms : public ReduceConformance {
 protected:
  /// Its padding holds NaN.
  Matrix matrix(std::int64_t rows, std::int64_t columns, std::int64_t ld,
                const std::function<float(std::int64_t)>& element) const {
    std::vector<float> values(rows * ld, NAN);
    for (std::int64_t i = 0; i < rows * columns; ++i)
      values[i / columns * ld + i % columns] = element(i);
    const Matrix all = device().allocate(DType::f32, 1, rows * ld);
    device().create_stream().upload<float>(all, values);
    return {all.buffer(), DType::f32, rows, columns, ld};
  }

  std::vector<float> reduced(const ReducePlan& plan, const std::vector<Matrix>& inputs,
                             std::int64_t results, const std::vector<double>& scalars) const {
    const Matrix result = matrix(1, results, results, [](std::int64_t) { return -77; });
    const Stream stream = device().create_stream();
    stream.launch(plan.bind(inputs, result, scalars));
    return stream.download<float>(result);
  }
};

TEST_F(Terms, TakeSeveralInputsAndScalars) {
  // It is not 0 where the inputs are, so a masked element would show.
  const Term term = make_term(DType::f32, 3, 2, [](const FieldArray& x, const FieldArray& s) {
    builder::Variable sum(s[0] * x[0]);
    sum += select(x[1] < x[2], x[1], s[1]);
    return sum + 1;
  });
  const auto element = [](int input, std::int64_t i) {
    return static_cast<float>(i % (5 + 2 * input));
  };
  for (const std::int64_t columns : {36, 70'001}) {
    constexpr std::int64_t rows = 3;
    std::vector<Matrix> inputs;
    std::vector<float> expected(rows);
    inputs.reserve(3);
    for (int input = 0; input < 3; ++input) {
      inputs.push_back(matrix(rows, columns, columns / 4 * 4 + 4 * (input + 1),
                              [&](std::int64_t i) { return element(input, i); }));
    }
    for (std::int64_t i = 0; i < rows * columns; ++i) {
      expected[i / columns] +=
          3 * element(0, i) + (element(1, i) < element(2, i) ? element(1, i) : -2) + 1;
    }
    const Reduce reduce{.dtype = DType::f32, .columns = columns, .term = term};
    for (const ReducePlan& plan :
         is_cpu() ? std::vector{device().plan(reduce)} : every_plan(reduce)) {
      EXPECT_EQ(reduced(plan, inputs, rows, {3, -2}), expected) << plan.explain().variant;
      EXPECT_TRUE(fails(Status::invalid_argument, "takes 2 scalars, but was given 1",
                        [&] { reduced(plan, inputs, rows, {3}); }));
      EXPECT_TRUE(fails(Status::invalid_argument, "the term takes 3 inputs",
                        [&] { reduced(plan, {inputs[0]}, rows, {3, -2}); }));
    }
  }
}

TEST_F(Terms, AreTunedAndStoredEachUnderItsOwnKey) {
  const ScopedFolder cache("KILN_CACHE_DIR");
  const auto plan = [&](double shift, Tune tune) {
    const Term term = make_term(DType::f32, 2, 0, [&](const FieldArray& x, const FieldArray&) {
      return log(x[0] / x[1]) + shift;
    });
    return device().plan({Reduction::max_abs, DType::f32, true, 16, 64, term},
                         {.tune = tune, .alignment = 4});
  };
  const ReducePlan tuned = plan(-1, Tune::cached);
  EXPECT_EQ(tuned.explain().origin, Explanation::Origin::tuned);
  for (const Trial& trial : tuned.explain().trials) {
    EXPECT_THAT(trial.outcome,
                testing::Not(testing::AnyOf(Trial::Outcome::wrong, Trial::Outcome::failed)))
        << trial.variant << ": " << trial.reason;
  }
  EXPECT_EQ(plan(-1, Tune::cached).explain().origin, Explanation::Origin::stored);

  const ReducePlan other = plan(-2, Tune::stored);
  EXPECT_EQ(other.explain().origin, Explanation::Origin::model);
  const Matrix x = matrix(2, 9, 11, [](std::int64_t) { return 4; });
  EXPECT_THAT(reduced(tuned, {x, x}, 1, {}), testing::ElementsAre(1));
  EXPECT_THAT(reduced(other, {x, x}, 1, {}), testing::ElementsAre(2));
}

TEST_F(Terms, MayHaveEightInputsAndSixteenScalars) {
  if (!device().info().has_f64) GTEST_SKIP() << "the device has no f64";
  const Term term = make_term(DType::f64, 8, 16, [](const FieldArray& x, const FieldArray& s) {
    builder::Value sum = 0;
    for (int i = 0; i < x.size(); ++i) sum = fma(x[i] - s[i], s[8 + i], sum);
    return sum;
  });
  const ReducePlan plan = device().plan({Reduction::min, DType::f64, false, 40, 5001, term},
                                        {.alignment = is_cpu() ? 8U : 16U});
  EXPECT_EQ(plan.measure().error, 0);
}

TEST_F(Terms, MayTakeTheSlowPathsOfFunctions) {
  const Term term = make_term(DType::f32, 1, 0, [](const FieldArray& x, const FieldArray&) {
    return fmod(x[0], 7) + rint(100 * sin(x[0]));
  });
  constexpr std::int64_t columns = 120;
  const auto element = [](std::int64_t i) { return std::ldexp(3.0F, static_cast<int>(i)); };
  float expected = 0;
  for (std::int64_t i = 0; i < columns; ++i) {
    const double x = element(i);
    expected += static_cast<float>(std::fmod(x, 7) + std::rint(100 * std::sin(x)));
  }
  const ReducePlan plan = device().plan({.dtype = DType::f32, .columns = columns, .term = term});
  EXPECT_THAT(reduced(plan, {matrix(1, columns, columns, element)}, 1, {}),
              testing::ElementsAre(expected));
}

TEST_F(Terms, ThatAreUndefinedOnScratchDataStillPassItsCheck) {
  const Term term = make_term(
      DType::f16, 2, 0, [](const FieldArray& x, const FieldArray&) { return sqrt(x[0] - x[1]); });
  const ReducePlan plan =
      device().plan({Reduction::sum, DType::f16, false, 64, 2, term}, {.alignment = 2});
  EXPECT_LE(plan.measure().error, 1);
}

}  // namespace
}  // namespace kiln::test
