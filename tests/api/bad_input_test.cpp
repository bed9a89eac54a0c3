#include <cmath>

#include "support/environment.hpp"
#include "support/guarded_product.hpp"
#include "support/operators.hpp"

namespace kiln::test {
namespace {

testing::AssertionResult rejects(const std::string& part, const std::function<void()>& action) {
  return fails(Status::invalid_argument, part, action);
}

TEST(BadOperator, IsRejected) {
  const std::vector<double> values{1, 2, 3, NAN};
  EXPECT_TRUE(
      rejects("4097 x 1, but must be from 1 x 1 to 4096 x 4096", [] { Operator(4097, 1, {}); }));
  EXPECT_TRUE(rejects("0 x 3", [] { Operator(0, 3, {}); }));
  EXPECT_TRUE(rejects("(2, 0), counted from 0, lies outside", [] { Operator(2, 2, {{2, 0, 1}}); }));
  EXPECT_TRUE(
      rejects("leading dimension 1 is below its 2", [&] { Operator(2, 2, values.data(), 1); }));
  EXPECT_TRUE(rejects("(1, 1) of the operator, counted from 0, is nan",
                      [&] { Operator(2, 2, values.data(), 2); }));
  EXPECT_TRUE(rejects("is inf", [] { Operator(1, 1, {{0, 0, 1e308}, {0, 0, 1e308}}); }));
}

TEST(BadBackend, SuggestsTheIntendedOne) {
  if (backends().empty()) GTEST_SKIP() << "no plugin was built";
  const std::string name = backends().front().name;
  EXPECT_TRUE(
      fails(Status::unavailable, "did you mean '" + name + "'?", [&] { open(name + "x"); }));
  EXPECT_TRUE(fails(Status::unavailable, "no backend '../" + name, [&] { open("../" + name); }));
  EXPECT_TRUE(rejects("'one' is not a device number", [&] { open(name + ":one"); }));
}

class BadProduct : public OpenclTest {
 protected:
  const Operator a_ = from_rows({{1, 2, 3}, {4, 5, 6}});

  Matrix matrix(int rows, int columns, DType dtype = DType::f64) const {
    return device().allocate(dtype, rows, columns);
  }
};

TEST_F(BadProduct, DescriptionIsRejected) {
  const auto plan = [&](const Matmul& matmul, const PlanOptions& options = {}) {
    return [=, this] { device().plan(matmul, options); };
  };
  EXPECT_TRUE(rejects("from 1 to 8 operators, not 0", plan({})));
  EXPECT_TRUE(rejects("equally many rows, but have 2 and 1", plan({.a = {a_, from_rows({{1}})}})));
  EXPECT_TRUE(rejects("alpha is nan", plan({.a = {a_}, .alpha = NAN})));
  EXPECT_TRUE(rejects("beta is 1e+300, but must be finite in f32",
                      plan({.a = {a_}, .dtype = DType::f32, .beta = 1e300})));
  EXPECT_TRUE(rejects("finite in f32", plan({.a = {from_rows({{1e300}})}, .dtype = DType::f32})));
  EXPECT_TRUE(rejects("n is 2147483648", plan({.a = {a_}, .columns = Matmul::max_columns + 1})));
  EXPECT_TRUE(rejects("power of two", plan({.a = {a_}}, {.alignment = 24})));
  EXPECT_TRUE(rejects("did you mean 'stream-c'?", plan({.a = {a_}}, {.variant = "stream_c"})));
  EXPECT_TRUE(
      rejects("did you mean 'columns'?", plan({.a = {a_}}, {.variant = "looped:colums=2"})));
  EXPECT_TRUE(rejects("cannot read 'columns'", plan({.a = {a_}}, {.variant = "looped:columns"})));
  EXPECT_TRUE(
      fails(Status::unavailable, "there is no device 'opencl:99'", [] { open("opencl:99"); }));
}

TEST_F(BadProduct, MatrixIsRejected) {
  const Buffer buffer = device().allocate(800);
  EXPECT_TRUE(rejects("leading dimension 9 is below the 10 columns",
                      [&] { Matrix(buffer, DType::f64, 2, 10, 9); }));
  EXPECT_TRUE(rejects("needs 808 bytes, but its buffer has 800",
                      [&] { Matrix(buffer, DType::f64, 2, 10, 91); }));
  EXPECT_TRUE(
      rejects("address space", [&] { Matrix(buffer, DType::f64, 5, 1, std::int64_t{1} << 62); }));
  EXPECT_TRUE(
      rejects("multiple of 8 bytes", [&] { Matrix(buffer.slice(4, 80), DType::f64, 1, 1, 1); }));
  EXPECT_TRUE(rejects("at offset 801", [&] { buffer.slice(801, 0); }));
  EXPECT_TRUE(rejects("2 rows from 1 on", [&] { matrix(2, 2).slice_rows(1, 2); }));
  EXPECT_TRUE(rejects("3 elements, but the matrix is 2 x 2",
                      [&] { write(device().create_stream(), matrix(2, 2), {1, 2, 3}); }));
}

TEST_F(BadProduct, OperandsAreRejected) {
  const MatmulPlan plan = device().plan({.a = {a_}});
  EXPECT_TRUE(
      rejects("B is 4 x 8, but must be 3 x 8", [&] { plan.bind(matrix(4, 8), matrix(2, 8)); }));
  EXPECT_TRUE(
      rejects("B is 3 x 9, but must be 3 x 8", [&] { plan.bind(matrix(3, 9), matrix(2, 8)); }));
  EXPECT_TRUE(
      rejects("C is 3 x 8, but must be 2 x 8", [&] { plan.bind(matrix(3, 8), matrix(3, 8)); }));
  EXPECT_TRUE(rejects("C is f32, but must be f64",
                      [&] { plan.bind(matrix(3, 8), matrix(2, 8, DType::f32)); }));
  EXPECT_TRUE(rejects("takes B and then C, but was given 3 operands",
                      [&] { plan.bind(std::vector{matrix(3, 8), matrix(3, 8)}, matrix(2, 8)); }));

  constexpr std::int64_t too_many = Matmul::max_columns + 1;
  const Matrix too_wide(device().allocate(0), DType::f64, 0, too_many, too_many);
  EXPECT_TRUE(rejects("n is 2147483648, but must be from 0 to 2147483647",
                      [&] { plan.bind(too_wide, too_wide); }));
}

TEST_F(BadProduct, OverlapIsRejectedButInterleavingIsNot) {
  const MatmulPlan plan = device().plan({.a = {a_}});
  const Matrix all = matrix(4, 4);
  const Matrix b = all.slice_rows(0, 3).slice_columns(0, 2);
  EXPECT_TRUE(
      rejects("B overlaps C", [&] { plan.bind(b, all.slice_rows(2, 2).slice_columns(1, 2)); }));

  const Stream stream = device().create_stream();
  write(stream, all, std::vector(16, 1.0));
  stream.launch(plan.bind(b, all.slice_rows(2, 2).slice_columns(2, 2)));
  EXPECT_EQ(read(stream, all),
            (std::vector<double>{1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 6, 6, 1, 1, 15, 15}));
}

}  // namespace
}  // namespace kiln::test
