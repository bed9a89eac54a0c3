// Views, as a product takes them.
#include "support/environment.hpp"
#include "support/guarded_product.hpp"
#include "support/operators.hpp"

namespace kiln::test {
namespace {

class Views : public OpenclTest {
 protected:
  static void expect_rejected(const std::string& part, const std::function<void()>& action) {
    EXPECT_TRUE(fails(Status::invalid_argument, part, action));
  }
  MatmulPlan plan(const std::string& variant = "looped") const {
    return device().plan({.a = {from_rows({{1, 10}})}}, {.variant = variant});
  }
};

TEST_F(Views, OfAMatrixHaveItsColumnsForElements) {
  const Matrix matrix = device().allocate(DType::f64, 6, 5);
  EXPECT_EQ(View(matrix).shape(), (Axes{5, 6}));
  EXPECT_EQ(View(matrix).strides(), (Axes{1, matrix.ld()}));
  EXPECT_EQ(View(MatrixBatch(matrix, 2, 3)).shape(), (Axes{2, 3, 5}));
  EXPECT_EQ(View(MatrixBatch(matrix, 2, 3)).strides(), (Axes{3 * matrix.ld(), matrix.ld(), 1}));
}

TEST_F(Views, ThatMakeNoSenseAreRejected) {
  const Buffer buffer = device().allocate(800);
  const Matrix index = device().allocate(DType::i32, 4, 3);
  expect_rejected("a stride for each", [&] { View(buffer, DType::f64, {2, 3}, {1}); });
  expect_rejected("needs an axis", [&] { View(buffer, DType::f64, Axes(), Axes()); });
  expect_rejected("the shape (2, -3)", [&] { View(buffer, DType::f64, {2, -3}, {1, 2}); });
  expect_rejected("at most 8 axes, not 9", [] { Axes(std::vector<std::int64_t>(9)); });
  expect_rejected("multiple of 8 bytes", [&] { View(buffer.slice(4, 8), DType::f64, {1}, {1}); });
  expect_rejected("a block has 0", [&] { View::blocked(buffer, DType::f64, {4}, {1}, 0, 4); });
  expect_rejected("must be (4, ..., 3), not (4, 2)",
                  [&] { View::indexed(buffer, DType::f64, {4, 2}, {0, 1}, index, 9); });
  expect_rejected("the index is f64", [&] {
    View::indexed(buffer, DType::f64, {4, 3}, {0, 1}, device().allocate(DType::f64, 4, 3), 9);
  });
}

TEST_F(Views, AreBoundAndReboundAtTheirOrigins) {
  const Matrix all = device().allocate(DType::f64, 1, 12);
  const auto view = [&](std::int64_t rows, std::int64_t ld, std::int64_t origin) {
    return View(all.buffer(), DType::f64, {3, rows}, {1, ld}, origin);
  };
  const Stream stream = device().create_stream();
  // The second gives its last column to the fallback.
  for (const char* variant : {"looped", "stream-c:columns=2"}) {
    write(stream, all, {1, 2, 3, 0, 4, 5, 6, 0, 0, 0, 0, 0});
    const Launch launch = plan(variant).bind(view(2, 4, 0), view(1, -7, 8));
    stream.launch(launch);
    stream.launch(launch.rebind(view(2, 4, 4), view(1, 0, 0)));
    EXPECT_EQ(read(stream, all),
              (std::vector<double>{414, 525, 636, 0, 4, 5, 6, 0, 41, 52, 63, 0}));
  }
}

TEST_F(Views, ThatDoNotSuitThePlanAreRefusedByName) {
  const MatmulPlan product = plan();
  const Buffer buffer = device().allocate(16 * sizeof(double));
  const View c = device().allocate(DType::f64, 1, 4);
  const auto expect_refused = [&](const std::string& part, const View& b) {
    expect_rejected(part, [&] { product.bind(b, c); });
  };
  const auto b = [&](const Axes& strides, std::int64_t origin = 0) {
    return View(buffer, DType::f64, {4, 2}, strides, origin);
  };
  EXPECT_NO_THROW(product.bind(b({1, 12}), c));
  expect_refused("B leaves its buffer: it reaches value 16", b({1, 12}, 1));
  expect_refused("B leaves its buffer: it reaches value -1", b({1, 4}, -1));
  expect_refused("B leaves its buffer", b({1, std::int64_t{1} << 61}));
  expect_refused("B leaves its buffer", b({1, 4}, std::numeric_limits<std::int64_t>::min()));
  expect_refused("B has the strides (2, 1), but the plan was made for a stride of 1", b({2, 1}));
  expect_refused("B has the strides (1, -4), but none may be negative", b({1, -4}, 4));
  expect_refused("B has the shape (4, 1, 2) and C has (4, 1)",
                 View(buffer, DType::f64, {4, 1, 2}, {1, 1, 4}));
  expect_refused("B is blocked", View::blocked(buffer, DType::f64, {4, 2}, {1, 2}, 2, 4));
  expect_refused("B is indexed", View::indexed(buffer, DType::f64, {4, 2}, {0, 1},
                                               device().allocate(DType::i32, 4, 2), 16));
  expect_rejected("B overlaps C",
                  [&] { product.bind(b({1, 8}), View(buffer, DType::f64, {4, 1}, {1, 0}, 5)); });
}

TEST_F(Views, ShowAProductWhatToExpect) {
  using enum ProductLayout::Kind;
  const Buffer buffer = device().allocate(8);
  const auto expect = [&](const Axes& shape, const Axes& strides, ProductLayout layout,
                          std::size_t alignment) {
    Matmul matmul;
    const View view(buffer, DType::f64, shape, strides);
    EXPECT_EQ(matmul.expect(view, view), alignment);
    EXPECT_EQ(matmul.layout, layout);
    EXPECT_EQ(matmul.columns, 600);
  };
  expect({600, 3}, {1, 604}, {}, 32);
  expect({20, 30, 3}, {30, 1, 608}, {}, 128);
  expect({20, 1, 30, 3}, {3, 7, 60, 1}, {packed, packed}, 128);
  expect({600, 3}, {4, 1}, {padded, padded}, 8);
  expect({600, 3}, {1, -600}, {strided, strided}, 8);
  expect({20, 30, 3}, {90, 1, 30}, {interleaved, interleaved, 1}, 16);
}

TEST_F(Views, OfAnotherLayoutOrWithOtherFactorsThanPlannedAreRefused) {
  using enum ProductLayout::Kind;
  const MatmulPlan product = device().plan(
      {.a = {from_rows({{1, 10}})}, .layout = {packed, strided}, .scalars = Matmul::Scalars::alpha},
      {.variant = "looped"});
  const Buffer b = device().allocate(800);
  const Buffer c = device().allocate(800);
  const auto bind = [&](const Axes& b_strides, const Axes& c_strides, std::vector<double> scalars) {
    product.bind(View(b, DType::f64, {3, 4, 2}, b_strides),
                 View(c, DType::f64, {3, 4, 1}, c_strides), scalars);
  };
  EXPECT_NO_THROW(bind({8, 2, 1}, {4, 1, 1}, {2}));
  expect_rejected("1 batch axis that their strides", [&] { bind({9, 2, 1}, {4, 1, 1}, {2}); });
  expect_rejected("for a stride of 2 along axis 0", [&] { bind({12, 3, 1}, {4, 1, 1}, {2}); });
  expect_rejected("C overlaps itself", [&] { bind({2, 6, 1}, {0, 0, 1}, {2}); });
  expect_rejected("takes alpha, but was given 0", [&] { bind({8, 2, 1}, {4, 1, 1}, {}); });
  expect_rejected("alpha is inf", [&] { bind({8, 2, 1}, {4, 1, 1}, {HUGE_VAL}); });
}

TEST_F(Views, AreNotTakenByAKernelThatWouldMissTheirOrigin) {
  const Kernel kernel = device().compile("kernel void k(global float* x) {}").kernel("k");
  const View view(device().allocate(8), DType::f32, {1}, {1}, 1);
  expect_rejected("argument 1 is a View", [&] { kernel.bind({}, view); });
}

}  // namespace
}  // namespace kiln::test
