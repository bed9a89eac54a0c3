#include <cmath>

#include "support/environment.hpp"

namespace kiln::test {
namespace {

class CholeskyInput : public OpenclTest {
 protected:
  using Step = Cholesky::Step;

  static testing::AssertionResult rejected(const std::string& part,
                                           const std::function<void()>& action) {
    return fails(Status::invalid_argument, part, action);
  }

  CholeskyPlan fused() const {
    return device().plan(Cholesky{7, DType::f64, Step::factor_solve, 3});
  }
  MatrixBatch batch(std::int64_t count, std::int64_t columns, DType dtype = DType::f64) const {
    return {device().allocate(dtype, 7 * count, columns), count, 7};
  }
  Matrix status(std::int64_t count) const { return device().allocate(DType::i32, 1, count); }
};

TEST_F(CholeskyInput, Descriptions) {
  const auto refuses = [&](const Cholesky& cholesky, const std::string& part) {
    EXPECT_TRUE(rejected(part, [&] { device().plan(cholesky); }));
    EXPECT_TRUE(rejected(part, [&] { generate(cholesky, {"opencl"}); }));
  };
  refuses({513}, "the order is 513, but must be from 1 to 512");
  refuses({0}, "the order is 0");
  refuses({(std::int64_t{1} << 32) + 8}, "the order is 4294967304");
  refuses({8, DType::f16}, "f64 or f32, not f16");
  refuses({8, DType::f64, Step{9}}, "9 is not a Cholesky step");
  refuses({8, DType::f64, Step::solve, 0}, "0 right-hand sides");
  refuses({8, DType::f64, Step::solve, 65'537}, "from 1 to 65536");
  refuses({.order = 8, .batch = -1}, "the batch is -1");
  for (const double least : {0.0, -1.0, 1e-60, 1e60, std::nan("")})
    refuses({.order = 8, .dtype = DType::f32, .min_pivot = least}, "positive, normal f32");
}

TEST_F(CholeskyInput, Views) {
  const Buffer buffer = device().allocate(100 * sizeof(double));
  const auto view = [&](std::int64_t count, std::int64_t ld, std::int64_t stride) {
    return MatrixBatch(buffer, DType::f64, count, 3, 3, ld, stride);
  };
  EXPECT_EQ(view(2, 4, 89).at(1).buffer().offset(), buffer.offset() + 89 * sizeof(double));
  EXPECT_TRUE(rejected("need 808 bytes, but their buffer has 800", [&] { view(2, 4, 90); }));
  EXPECT_TRUE(rejected("below the 3 columns", [&] { view(2, 2, 9); }));
  EXPECT_TRUE(rejected("cannot be negative", [&] { view(2, 3, -9); }));
  EXPECT_TRUE(rejected("-1 matrices", [&] { view(-1, 3, 9); }));
  EXPECT_TRUE(rejected("address space", [&] { view(5, 3, std::int64_t{1} << 62); }));
  EXPECT_TRUE(rejected("no matrix 2 in a batch of 2", [&] { view(2, 3, 9).at(2); }));
  EXPECT_TRUE(rejected("multiple of 8 bytes",
                       [&] { MatrixBatch(buffer.slice(4, 80), DType::f64, 1, 3, 3, 3, 9); }));
  EXPECT_TRUE(rejected("7 rows is not 2 matrices of 3 rows",
                       [&] { MatrixBatch(Matrix(buffer, DType::f64, 7, 3, 3), 2, 3); }));
}

TEST_F(CholeskyInput, Operands) {
  const CholeskyPlan plan = fused();
  const MatrixBatch a = batch(4, 7);
  const MatrixBatch b = batch(4, 3);
  EXPECT_TRUE(rejected("'factor-solve' takes the batches A, L, B, X and a matrix for the status",
                       [&] { plan.bind(a, a, status(4)); }));
  EXPECT_TRUE(rejected("L is 3 matrices of 7 x 7, but must be 4 of 7 x 7",
                       [&] { plan.bind(a, batch(3, 7), b, b, status(4)); }));
  EXPECT_TRUE(
      rejected("X is 4 matrices of 7 x 2", [&] { plan.bind(a, a, b, batch(4, 2), status(4)); }));
  EXPECT_TRUE(
      rejected("B is f32", [&] { plan.bind(a, a, batch(4, 3, DType::f32), b, status(4)); }));
  EXPECT_TRUE(rejected("must be 1 x 4", [&] { plan.bind(a, a, b, b, status(5)); }));
  EXPECT_TRUE(rejected("the status is f32, but must be i32",
                       [&] { plan.bind(a, a, b, b, device().allocate(DType::f32, 1, 4)); }));

  const Launch launch = plan.bind(a, a, b, b, status(4));
  EXPECT_TRUE(rejected("was given 2 operands", [&] { (void)launch.rebind(a, a); }));
  EXPECT_TRUE(rejected("bound for 4", [&] {
    (void)launch.rebind(batch(2, 7), batch(2, 7), batch(2, 3), batch(2, 3), status(2));
  }));

  const Stream stream = device().create_stream();
  stream.launch(plan.bind(batch(0, 7), batch(0, 7), batch(0, 3), batch(0, 3), status(0)));
  stream.synchronize();
}

TEST_F(CholeskyInput, Overlaps) {
  const CholeskyPlan plan = fused();
  const Matrix both = device().allocate(DType::f64, 28, 11);
  const auto part = [&](int first, int columns) {
    return MatrixBatch(both.slice_columns(first, columns), 4, 7);
  };
  const MatrixBatch a = part(0, 7);
  const MatrixBatch b = part(7, 3);
  EXPECT_NO_THROW(plan.bind(a, a, b, b, status(4)));
  EXPECT_TRUE(rejected("A overlaps L: to work in place",
                       [&] { plan.bind(a, part(1, 7), batch(4, 3), batch(4, 3), status(4)); }));
  EXPECT_TRUE(
      rejected("L overlaps B", [&] { plan.bind(a, a, part(6, 3), batch(4, 3), status(4)); }));
  EXPECT_TRUE(rejected("B overlaps X", [&] { plan.bind(a, a, b, part(8, 3), status(4)); }));
  EXPECT_TRUE(rejected("A overlaps the status",
                       [&] { plan.bind(a, a, b, b, Matrix(both.buffer(), DType::i32, 1, 4, 4)); }));

  const MatrixBatch repeated(both.buffer(), DType::f64, 4, 7, 7, both.ld(), 0);
  EXPECT_NO_THROW(plan.bind(repeated, batch(4, 7), b, b, status(4)));
  EXPECT_TRUE(
      rejected("L overlaps itself", [&] { plan.bind(repeated, repeated, b, b, status(4)); }));
}

}  // namespace
}  // namespace kiln::test
