// Kinds of fault that other reductions have shipped, each ruled out on every candidate.
#include <algorithm>
#include <cmath>
#include <utility>

#include "conformance/reduce_subject.hpp"

namespace kiln::test {
namespace {

class ReduceFaults : public ReduceConformance {
 protected:
  /// One row that repeats `period`.
  Matrix repeated(DType dtype, std::int64_t columns, const std::vector<double>& period) const {
    const Matrix row = device().allocate(dtype, 1, columns);
    const Stream stream = device().create_stream();
    write(stream, row.slice_columns(0, std::ssize(period)), period);
    for (std::int64_t done = std::ssize(period); done < columns; done *= 2) {
      const std::int64_t count = std::min(done, columns - done);
      stream.copy(row.slice_columns(done, count), row.slice_columns(0, count));
    }
    stream.synchronize();
    return row;
  }
};

TEST_F(ReduceFaults, PaddingIsNotRead) {
  const GuardedReduction ones(device(), short_sum, 1, {.n = 33, .ld = 64},
                              [](int, std::int64_t, std::int64_t) { return 1; });
  for (const ReducePlan& plan : every_sum()) {
    EXPECT_TRUE(ones.check(plan));
    EXPECT_EQ(read(ones.stream(), ones.result()), std::vector{33.0});
  }
}

TEST_F(ReduceFaults, UnalignedRowsTakeAnotherKernel) {
  expect_right(long_sum, every_plan(long_sum), {{5, {.n = 4096, .ld = 4097}}});
}

TEST_F(ReduceFaults, RowsThatJustFillSharedMemory) {
  std::vector<Shape> shapes;
  for (const int kb : {16, 32, 48, 227, 228}) {
    for (const int more : {-4, -1, 0, 1, 4})
      shapes.push_back({2, Placement::aligned(kb * 256 + more)});
  }
  expect_right(long_sum, every_plan(long_sum), shapes);
}

TEST_F(ReduceFaults, MoreRowsThanASideOfAGrid) {
  expect_right(short_sum, every_sum(), {{65'536 + 7, {.n = 4, .ld = 4}}});
}

TEST_F(ReduceFaults, MoreThreadsThanOneGrid) {
  if (is_cpu()) GTEST_SKIP() << "2^32 threads take too long on a CPU";
  constexpr std::int64_t rows = (1 << 23) + 5;
  const Matrix x(repeated(DType::f32, rows, {1, 2, 3, 4, 5, 6, 7}).buffer(), DType::f32, rows, 1,
                 1);
  const Matrix result = repeated(DType::f32, rows, {NAN});
  const Stream stream = device().create_stream();
  stream.launch(
      device().plan(long_sum, {.variant = "reduce-rows:aligned=0,threads=512"}).bind(x, result));
  EXPECT_TRUE(stream.download<float>(result) == stream.download<float>(x));
}

TEST_F(ReduceFaults, MoreElementsThan32BitsCount) {
  constexpr std::int64_t past = std::int64_t{1} << 32;
  constexpr std::int64_t elements = past + (1 << 20);
  if (is_cpu() || device().info().memory_bytes < 8 * elements)
    GTEST_SKIP() << "it needs a GPU with 35 GB of memory";
  const Stream stream = device().create_stream();
  const Matrix flat = repeated(DType::f16, elements, {0});
  const std::vector<std::int64_t> marks{5, past / 2 + 7, past + 9, elements - 1};
  for (std::size_t i = 0; i < marks.size(); ++i)
    write(stream, flat.slice_columns(marks[i], 1), {static_cast<double>(1 << i)});

  for (const auto& [columns, all] : std::vector<std::pair<std::int64_t, bool>>{
           {elements, false}, {1 << 20, false}, {1 << 13, false}, {1, true}}) {
    const Matrix x(flat.buffer(), DType::f16, elements / columns, columns, columns);
    std::vector<double> expected(all ? 1 : x.rows());
    for (std::size_t i = 0; i < marks.size(); ++i) expected[all ? 0 : marks[i] / columns] += 1 << i;
    for (const ReducePlan& plan :
         every_plan({Reduction::sum, DType::f16, all, x.rows(), columns})) {
      const Matrix result = repeated(DType::f32, std::ssize(expected), {NAN});
      stream.launch(plan.bind(x, result));
      EXPECT_TRUE(read(stream, result) == expected) << columns << ", " << plan.explain().variant;
    }
  }
}

// Each launch writes a row of its own, so a slip in any of them shows.
TEST_F(ReduceFaults, PipelinesFinishWithEqualBits) {
  const std::int64_t launches = is_cpu() ? 5 : 1000;
  const std::int64_t rows = is_cpu() ? 3 : 200;
  constexpr std::int64_t columns = 100'004;
  std::vector<double> period(1009);
  for (std::size_t i = 0; i < period.size(); ++i) period[i] = 1 + std::sin(static_cast<double>(i));
  const Matrix x(repeated(DType::f32, rows * columns, period).buffer(), DType::f32, rows, columns,
                 columns);

  std::vector<ReducePlan> plans = every_plan(long_sum);
  const auto has_ring = [](const ReducePlan& plan) {
    return plan.explain().variant.starts_with("reduce-tma");
  };
  // The configs' rings have a stage for each turn. This one wraps round.
  if (std::ranges::any_of(plans, has_ring))
    plans.push_back(device().plan(long_sum, {.variant = "reduce-tma:stages=2,turns=16"}));

  const Stream stream = device().create_stream();
  for (const ReducePlan& plan : plans) {
    const Matrix results = repeated(DType::f32, launches * rows, {NAN});
    const Launch launch = plan.bind(x, results.slice_columns(0, rows));
    std::vector<Launch> queued;
    for (std::int64_t i = 0; i < launches; ++i)
      stream.launch(queued.emplace_back(launch.rebind(x, results.slice_columns(i * rows, rows))));
    const std::vector<float> all = stream.download<float>(results);
    EXPECT_NEAR(all.front(), columns, 0.01 * columns) << plan.explain().variant;
    EXPECT_TRUE(std::equal(all.begin() + rows, all.end(), all.begin())) << plan.explain().variant;
  }
}

}  // namespace
}  // namespace kiln::test
