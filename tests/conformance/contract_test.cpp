// The numerical contract and the limits, on every candidate.
#include <cmath>
#include <numeric>

#include "conformance/subject.hpp"

namespace kiln::test {
namespace {

using Contract = Conformance;

const std::vector<Placement> usual{Placement::aligned(300), Placement::odd(67)};

TEST_F(Contract, SparseOperatorWithUnusedRowsAndColumns) {
  expect_right({.a = {random_operator(37, 41, 0.04)}, .alpha = -0.3, .beta = 2.5}, usual);
}

TEST_F(Contract, FusedSum) {
  expect_right({.a = {random_operator(10, 5, 0.6, 1), random_operator(10, 9, 0, 2),
                      random_operator(10, 19, 0.3, 3)},
                .dtype = DType::f32,
                .beta = -1},
               usual);
}

TEST_F(Contract, ZeroAlphaLeavesBetaTimesC) {
  expect_exactly({.a = {from_rows({{1, 2}})}, .alpha = 0, .beta = 3}, {NAN, INFINITY}, {2}, {6});
}

TEST_F(Contract, AlphaThatCannotBeFoldedIntoTheOperator) {
  expect_exactly({.a = {from_rows({{0x1p-100}})}, .dtype = DType::f32, .alpha = 0x1p-90, .beta = 2},
                 {0x1p120}, {0x1p-71}, {0x1p-69});
}

TEST_F(Contract, NonFiniteValuesStayInTheirColumn) {
  const Matmul matmul{.a = {from_rows({{1, 0, 2}, {0, 3, 0}, {4, 5, 0}})}};
  constexpr int n = 64;
  std::vector<double> values(3 * n, 1);
  values[0 * n + 5] = NAN;
  values[2 * n + 40] = INFINITY;
  const Stream stream = device().create_stream();
  const Matrix b = device().allocate(DType::f64, 3, n);
  const Matrix c = device().allocate(DType::f64, 3, n);
  write(stream, b, values);

  for (const MatmulPlan& plan : every_plan(matmul)) {
    SCOPED_TRACE(plan.explain().variant);
    write(stream, c, std::vector<double>(3 * n));
    stream.launch(plan.bind(b, c));
    const std::vector<double> result = read(stream, c);
    EXPECT_TRUE(std::isnan(result[5]) && std::isnan(result[2 * n + 5]));
    EXPECT_FALSE(std::isfinite(result[40]));
    for (int j = 0; j < n; ++j) {
      if (j == 5 || j == 40) continue;
      EXPECT_EQ((std::array{result[j], result[n + j], result[2 * n + j]}),
                (std::array{3.0, 3.0, 9.0}));
    }
  }
}

// Each launch rotates the rows that the last one wrote, which fails if launches overlap.
TEST_F(Contract, LaunchesRunInOrder) {
  constexpr int m = 7;
  std::vector<Operator::Entry> shift(m);
  for (int i = 0; i < m; ++i) shift[i] = {i, (i + 1) % m, 1};
  const int n = device().info().is_cpu ? 1'024 : 65'536;
  std::vector<double> start(static_cast<std::size_t>(m) * n);
  std::iota(start.begin(), start.end(), 0);
  const Stream stream = device().create_stream();
  const Matrix x = device().allocate(DType::f64, m, n);
  const Matrix y = device().allocate(DType::f64, m, n);

  for (const MatmulPlan& plan : every_plan({.a = {Operator(m, m, shift)}})) {
    write(stream, x, start);
    const std::vector<Launch> there_and_back{plan.bind(x, y), plan.bind(y, x)};
    std::vector<Launch> sequence;
    sequence.reserve(2 * m);
    for (int i = 0; i < 2 * m; ++i) sequence.push_back(there_and_back[i % 2]);
    for (const Launch& launch : sequence) stream.launch(launch);
    const Graph graph = device().create_graph(sequence);
    stream.launch(graph);
    EXPECT_TRUE(read(stream, x) == start) << plan.explain().variant;
  }
}

TEST_F(Contract, LargestOperator) {
  const Matmul matmul{.a = {random_operator(4096, 4096, 0.01)}, .beta = 1};
  expect_right(matmul, {Placement::aligned(35)});
}

TEST_F(Contract, DenseOperatorBeyondSharedMemory) {
  expect_right({.a = {random_operator(150, 700, 1)}, .dtype = DType::f32}, usual);
}

TEST_F(Contract, MostColumns) {
  if (device().info().is_cpu || device().info().memory_bytes < std::uint64_t{20} << 30) {
    GTEST_SKIP() << "it needs a GPU with 20 GB";
  }
  constexpr std::int64_t n = Matmul::max_columns;
  constexpr int last = 5'000;
  const Stream stream = device().create_stream();
  const Matrix b = device().allocate(DType::f32, 1, n);
  const Matrix c = device().allocate(DType::f32, 1, n);
  std::vector<double> values(last);
  std::iota(values.begin(), values.end(), 1);
  write(stream, b.slice_columns(n - last, last), values);
  for (double& value : values) value *= 2;

  for (const MatmulPlan& plan : every_plan({.a = {from_rows({{2}})}, .dtype = DType::f32})) {
    write(stream, c.slice_columns(n - last, last), std::vector<double>(last, NAN));
    stream.launch(plan.bind(b, c));
    EXPECT_TRUE(read(stream, c.slice_columns(n - last, last)) == values) << plan.explain().variant;
  }
}

}  // namespace
}  // namespace kiln::test
