#include <gmock/gmock.h>

#include <array>
#include <cmath>

#include "support/environment.hpp"

namespace kiln::test {
namespace {

using testing::HasSubstr;

class ReduceApi : public OpenclTest {
 protected:
  /// The conformance suite compiles the same kernels.
  ReducePlan plan(Reduction op, DType dtype = DType::f32) const {
    return device().plan({.op = op, .dtype = dtype, .columns = 64}, {Tune::model});
  }
  Matrix matrix(int rows, int columns, DType dtype = DType::f32) const {
    return device().allocate(dtype, rows, columns);
  }
  static void expect_rejected(const std::string& part, const std::function<void()>& action) {
    EXPECT_TRUE(fails(Status::invalid_argument, part, action));
  }
};

TEST_F(ReduceApi, BadDescriptionIsRejected) {
  const auto planning = [&](const Reduce& reduce, const PlanOptions& options = {}) {
    return [=, this] { device().plan(reduce, options); };
  };
  expect_rejected("f64, f32, f16 or bf16, not i32", planning({.dtype = DType::i32}));
  expect_rejected("the shape is -1 x 0", planning({.rows = -1}));
  expect_rejected("nor the elements exceed", planning({.rows = 1LL << 40, .columns = 1LL << 40}));
  expect_rejected("cannot exceed the 32 threads",
                  planning({}, {.variant = "reduce-rows:lanes=64,threads=32"}));
  expect_rejected("'turns' is 65", planning({}, {.variant = "reduce-split:turns=65"}));
  EXPECT_TRUE(fails(Status::unsupported, "it computes matmul, not reduce",
                    planning({}, {.variant = "looped"})));
}

TEST_F(ReduceApi, ViewsAreTunedMeasuredAndHeldToTheirLayout) {
  const Buffer memory = device().allocate(std::size_t{4} << 20);
  const View x(memory, DType::f32, {3000, 5, 7}, {35, 7, 1}, 50'000);
  const auto result = [&](const Axes& shape) {
    return View(memory, DType::f32, shape, {shape[1] * shape[2], shape[2], 1});
  };
  for (const Axes& shape : {Axes{1, 5, 7}, Axes{1, 5, 1}, Axes{3000, 5, 1}}) {
    Reduce sum{.dtype = DType::f32};
    const std::size_t alignment = sum.expect(x, result(shape));
    const Tune tune = shape[2] == 7 ? Tune::fresh : Tune::model;
    const ReducePlan plan = device().plan(sum, {.tune = tune, .alignment = alignment});
    EXPECT_EQ(plan.explain().variant.starts_with("reduce-strided"), shape[0] == 1);
    EXPECT_LE(plan.measure().error, 1);
    expect_rejected("the plan was made for", [&] { plan.bind(x, result({3000, 1, 7})); });
  }
}

// Kernels differ in the order of their additions, so the bits tell which one ran.
TEST_F(ReduceApi, AFarShapeMeetsTheKernelOfItsOwnPlanUnlessOneIsPinned) {
  const Stream stream = device().create_stream();
  std::vector<float> values(1 << 16);
  for (int i = 0; float& value : values) value = std::sin(static_cast<float>(++i));
  const auto made_for = [&](int columns, const std::string& variant = {}) {
    return device().plan(
        {.dtype = DType::f32, .rows = std::ssize(values) / columns, .columns = columns},
        {.tune = Tune::model, .variant = variant});
  };
  const auto sums = [&](const ReducePlan& plan, int columns) {
    const Matrix x = matrix(static_cast<int>(values.size()) / columns, columns);
    const Matrix result = device().allocate(DType::f32, 1, x.rows());
    stream.upload<float>(x, values);
    stream.launch(plan.bind(x, result).rebind(x, result));
    return stream.download<float>(result);
  };
  for (const auto& [planned, bound] : {std::pair{8, 1 << 14}, std::pair{1 << 14, 8}}) {
    const ReducePlan far = made_for(planned);
    const std::vector<float> own = sums(made_for(bound), bound);
    EXPECT_EQ(sums(far, bound), own);
    EXPECT_EQ(sums(far, bound), own);
    const ReducePlan pinned = made_for(planned, far.explain().variant);
    EXPECT_EQ(sums(far, planned), sums(pinned, planned));
    if (planned < bound) {
      EXPECT_NE(sums(pinned, bound), own);
    }
  }
}

TEST_F(ReduceApi, BadOperandsAreRejected) {
  const ReducePlan min = plan(Reduction::min);
  const Matrix x = matrix(4, 8);
  const Matrix result = matrix(1, 4);
  expect_rejected("min takes 1 input", [&] { min.bind(x, x, result); });
  expect_rejected("the input is f64, but must be f32",
                  [&] { min.bind(matrix(4, 8, DType::f64), result); });
  expect_rejected("the result is f16, but must be f32",
                  [&] { min.bind(x, matrix(1, 4, DType::f16)); });
  expect_rejected("2 x 2, but must be 1 x 4 or 4 x 1", [&] { min.bind(x, matrix(2, 2)); });
  expect_rejected("1 x 3, but must be 1 x 4", [&] { min.bind(x, matrix(1, 3)); });
  expect_rejected("overlaps the result", [&] { min.bind(x, x.slice_columns(7, 1)); });
  expect_rejected("4 x 0, and the min of no elements", [&] { min.bind(matrix(4, 0), result); });
  EXPECT_NO_THROW(min.bind(matrix(0, 0), matrix(1, 0)));
  EXPECT_NO_THROW(min.bind(x.slice_columns(0, 7), x.slice_columns(7, 1)));

  const Launch launch = min.bind(x, result);
  const auto rebinding = [&](const auto&... operands) {
    return [=] { (void)launch.rebind(operands...); };
  };
  expect_rejected("columns is 9, but the launch was bound for 8", rebinding(matrix(4, 9), result));
  expect_rejected("aligned to 16 bytes", rebinding(matrix(4, 9).slice_columns(1, 8), result));
  expect_rejected("must be a matrix", rebinding(x.buffer(), result));
  expect_rejected("was given 1", rebinding(x));
}

TEST_F(ReduceApi, BadTolerancesAreRejected) {
  const ReducePlan norm = plan(Reduction::error_norm);
  const Matrix x = matrix(4, 8);
  const Matrix result = matrix(1, 4);
  expect_rejected("atol and rtol, but was given 0", [&] { norm.bind(x, x, result); });
  expect_rejected("input 2 is 4 x 7, but must be 4 x 8",
                  [&] { norm.bind(x, matrix(4, 7), result, {1, 1}); });
  for (const Tolerances bad : std::array<Tolerances, 6>{
           {{0, 0}, {-1, 1}, {1, NAN}, {INFINITY, 1}, {1e-60, 0}, {1, 1e60}}}) {
    expect_rejected("finite and not negative", [&] { norm.bind(x, x, result, bad); });
  }
  EXPECT_NO_THROW(norm.bind(x, x, result, {.atol = 1e-6}));
}

TEST_F(ReduceApi, TuningStoresItsChoiceAndMeasuresIt) {
  const ScopedFolder configs("KILN_CONFIG_PATH");
  const ScopedFolder cache("KILN_CACHE_DIR");
  configs.write("opencl/default.yaml",
                "reduce:\n"
                "  - {family: reduce-split, when: {row_bytes: {min: 4096}}}\n"
                "  - {family: reduce-rows, parameters: {aligned: 0, threads: 1, loads: 2}}\n");
  const Reduce reduce{Reduction::error_norm, DType::bf16, true, 700, 100};
  const ReducePlan tuned = device().plan(reduce, {Tune::cached});
  EXPECT_EQ(tuned.explain().origin, Explanation::Origin::tuned);
  EXPECT_THAT(tuned.explain().trials.back().reason, HasSubstr("row_bytes is 200, below 4096"));
  EXPECT_EQ(device().plan(reduce).explain().origin, Explanation::Origin::stored);

  const Measurement measured = tuned.measure();
  EXPECT_LE(measured.error, 1);
  EXPECT_GT(measured.seconds, 0);
  EXPECT_EQ(measured.bytes, 2 * 700 * 100 * 2 + 4);
}

}  // namespace
}  // namespace kiln::test
