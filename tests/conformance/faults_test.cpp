// Kinds of fault that other generators have shipped, each ruled out on every candidate.
#include <cmath>

#include "conformance/built.hpp"
#include "conformance/subject.hpp"

namespace kiln::test {
namespace {

using Faults = Conformance;

TEST_F(Faults, BetaOtherThanZeroOrOne) {
  expect_exactly({.a = {from_rows({{2}})}, .beta = 0.5}, {3}, {4}, {8});
}

TEST_F(Faults, EmptyRowsAreWritten) {
  expect_exactly({.a = {from_rows({{0, 0}, {1, 2}})}}, {1, 1}, {NAN, NAN}, {0, 3});
}

TEST_F(Faults, OperatorsOwnPaddingIsNotRead) {
  const std::vector<double> padded{1, 0, NAN, 0, 1, NAN};
  expect_exactly({.a = {Operator(2, 2, padded.data(), 3)}}, {5, 7}, {NAN, NAN}, {5, 7});
}

TEST_F(Faults, LiteralsKeepTheirValueInF32) {
  expect_exactly({.a = {from_rows({{1e-5, 2}})}, .dtype = DType::f32}, {1024, 0}, {NAN},
                 {1024 * 1e-5F});
}

TEST_F(Built, ANameThatLooksLikeALiteralStaysIntact) {
  builder::Builder k("k_3ele", 1);
  const builder::Pointer b = k.pointer_parameter("b", builder::Scalar::f32);
  k.pointer_parameter("c", builder::Scalar::f32).store(1e-5 * b.load() + 2 * (b + 1).load());
  // In f64 the product would round to the next f32.
  static_assert(1e-5F * 7 != static_cast<float>(1e-5 * 7));
  EXPECT_EQ(run<float>(k, 1, 1, upload<float>({7, 0})), std::vector{1e-5F * 7});
}

TEST_F(Faults, TheDeviceStillWorksAfterItRanOutOfMemory) {
  EXPECT_TRUE(fails(Status::out_of_memory, "", [&] { device().allocate(std::size_t{1} << 50); }));
  const Matmul matmul{.a = {from_rows({{2}})}};
  EXPECT_TRUE(GuardedProduct(device(), matmul, Placement::aligned(5)).check(device().plan(matmul)));
}

TEST_F(Faults, TailColumnsAndUnknownAlignment) {
  for (const DType dtype : {DType::f64, DType::f32}) {
    expect_right({.a = {random_operator(11, 13, 0.4)},
                  .dtype = dtype,
                  .beta = dtype == DType::f64 ? 0.0 : 1.0},
                 {Placement::aligned(0),
                  Placement::aligned(1),
                  Placement::aligned(65),
                  Placement::aligned(1026),
                  Placement::odd(1),
                  Placement::odd(65),
                  {.n = 64, .ld = 64, .shift = 1},
                  {.n = 64, .ld = 65}});
  }
}

class FarRows : public Conformance {
 protected:
  void expect_last_row_is_read(std::int64_t ld) const {
    constexpr int n = 32;
    std::optional<Buffer> buffer;
    try {
      buffer = device().allocate((2 * ld + n) * sizeof(float));
    } catch (const Error& error) {
      ASSERT_EQ(error.status(), Status::out_of_memory) << error.what();
      GTEST_SKIP() << error.what();
    }
    const Stream stream = device().create_stream();
    const Matrix b(*buffer, DType::f32, 3, n, ld);
    for (int row = 0; row < 3; ++row)
      write(stream, b.slice_rows(row, 1), std::vector(n, row + 1.0));
    const Matrix c = device().allocate(DType::f32, 1, n);
    for (const MatmulPlan& plan :
         every_plan({.a = {from_rows({{1, 10, 100}})}, .dtype = DType::f32})) {
      write(stream, c, std::vector<double>(n, NAN));
      stream.launch(plan.bind(b, c));
      EXPECT_EQ(read(stream, c), std::vector(n, 321.0)) << plan.explain().variant;
    }
  }
};

TEST_F(FarRows, ByteOffsetsPast32Bits) { expect_last_row_is_read((1 << 29) + 32); }
TEST_F(FarRows, ElementOffsetsPast31Bits) { expect_last_row_is_read(1 << 30); }

// With beta = 1, a slip in any launch stays in C.
TEST_F(Faults, PipelinesFinishWithEqualBits) {
  const bool is_cpu = device().info().is_cpu;
  const Matmul matmul{.a = {is_cpu ? prism_divergence(3, 2) : prism_divergence(10, 4)}, .beta = 1};
  const GuardedProduct product(device(), matmul, Placement::aligned(is_cpu ? 2'000 : 200'000));
  for (const MatmulPlan& plan : every_plan(matmul)) {
    const Launch launch = plan.bind(product.b(), product.c());
    const auto run = [&] {
      product.reset_c();
      for (int i = 0; i < (is_cpu ? 10 : 500); ++i) product.stream().launch(launch);
      return read(product.stream(), product.c());
    };
    EXPECT_TRUE(product.check(plan));
    EXPECT_TRUE(run() == run()) << plan.explain().variant;
  }
}

}  // namespace
}  // namespace kiln::test
