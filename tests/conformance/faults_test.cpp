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
  static constexpr int n = 32;
  static constexpr std::int64_t far = std::int64_t{1} << 31;

  /// Gives `test` rows that hold 1, 2 and so on, or skips it if the device has no room for them.
  void with_rows(int count, std::int64_t ld, const std::function<void(const Matrix&)>& test) const {
    std::optional<Buffer> buffer;
    try {
      buffer = device().allocate(((count - 1) * ld + n) * sizeof(float));
    } catch (const Error& error) {
      ASSERT_EQ(error.status(), Status::out_of_memory) << error.what();
      GTEST_SKIP() << error.what();
    }
    const Matrix b(*buffer, DType::f32, count, n, ld);
    const Stream stream = device().create_stream();
    for (int row = 0; row < count; ++row)
      write(stream, b.slice_rows(row, 1), std::vector(n, row + 1.0));
    stream.synchronize();
    test(b);
  }

  static Matmul product_of(const std::vector<double>& row) {
    return {.a = {from_rows({row})}, .dtype = DType::f32};
  }
  Matrix new_rows(int count) const { return device().allocate(DType::f32, count, n); }
  MatmulPlan near_plan(const Matmul& matmul) const {
    return device().plan(matmul, {.variant = "stream-b:columns=1,lanes=1,near=1"});
  }

  void expect_product(const MatmulPlan& plan, const View& b, double expected) const {
    const Stream stream = device().create_stream();
    const Matrix c = new_rows(1);
    write(stream, c, std::vector<double>(n, NAN));
    stream.launch(plan.bind(b, c));
    EXPECT_EQ(read(stream, c), std::vector(n, expected)) << plan.explain().variant;
  }

  void expect_last_row_is_read(std::int64_t ld) const {
    with_rows(3, ld, [&](const Matrix& b) {
      for (const MatmulPlan& plan : every_plan(product_of({1, 10, 100})))
        expect_product(plan, b, 321);
    });
  }
};

TEST_F(FarRows, ByteOffsetsPast32Bits) { expect_last_row_is_read(far / 4 + 32); }
TEST_F(FarRows, ElementOffsetsPast31Bits) { expect_last_row_is_read(far / 2); }

TEST_F(FarRows, NearStridesAddUpPast31BitsEitherWay) {
  with_rows(3, far / 2, [&](const Matrix& b) {
    Matmul matmul = product_of({1, 10, 100});
    expect_product(near_plan(matmul), b, 321);

    const View reversed(b.buffer(), DType::f32, {n, 3}, {1, -far / 2}, far);
    matmul.expect(std::vector{reversed}, new_rows(1));
    expect_product(near_plan(matmul), reversed, 123);
  });
}

TEST_F(FarRows, ThatAreNotNearTakeTheFallback) {
  with_rows(2, far, [&](const Matrix& b) {
    const MatmulPlan plan = near_plan(product_of({1, 10}));
    expect_product(plan, b, 21);

    const Matrix c = new_rows(1);
    const Launch launch = plan.bind(new_rows(2), c);
    EXPECT_TRUE(
        fails(Status::invalid_argument, "bind it again", [&] { (void)launch.rebind(b, c); }));
  });
}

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
