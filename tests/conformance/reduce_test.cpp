// The contract of reductions, in kiln/reduce.hpp.
#include <array>
#include <cmath>

#include "conformance/reduce_subject.hpp"

namespace kiln::test {
namespace {

using Reductions = ReduceConformance;

constexpr std::array input_types{DType::f64, DType::f32, DType::f16, DType::bf16};
constexpr std::array reductions{Reduction::sum,        Reduction::min, Reduction::max,
                                Reduction::max_abs,    Reduction::dot, Reduction::error_norm,
                                Reduction::sum_squares};

TEST_F(Reductions, EveryCandidateServesAnyShape) {
  std::vector<Shape> shapes{{1, Placement::aligned(1)},
                            {1031, Placement::aligned(3)},
                            {517, {.n = 32, .ld = 32}},
                            {131, Placement::aligned(129)},
                            {9, {.n = 1000, .ld = 1000}},
                            {5, Placement::aligned(4099)},
                            {3, Placement::aligned(70'001)},
                            {1, {.n = 300'007, .ld = 300'007}},
                            {259, Placement::odd(5)},
                            {3, Placement::odd(20'000)},
                            {7, {.n = 64, .ld = 64, .shift = 1}}};
  expect_right(short_sum, every_sum(), shapes);
  if (is_cpu()) return;

  // Each width of team, for each row and for all.
  in_parallel(16, [&](std::size_t power) {
    const Reduce reduce{.dtype = input_types.at(power % 4),
                        .all = power % 3 == 2,
                        .columns = 1 << (power < 15 ? power : 20)};
    expect_right(reduce, every_plan(reduce), shapes);
  });
}

TEST_F(Reductions, EveryOperationAndType) {
  const std::vector<Shape> shapes{{70, Placement::aligned(43)},
                                  {2, Placement::aligned(33'003)},
                                  {40, {.n = 264, .ld = 264}},
                                  {5, Placement::odd(131)}};
  in_parallel(reductions.size() * (is_cpu() ? 1 : input_types.size()), [&](std::size_t i) {
    const Reduce reduce{.op = reductions.at(i % 7),
                        .dtype = input_types.at(i % 4),
                        .all = i % 3 == 0,
                        .columns = i % 5 < 3 ? 64 : 1 << 18};
    // Where any alignment is expected, a plan is one program and not two.
    const std::size_t alignment = is_cpu() && i % 2 == 0 && i > 2 ? 1 : 16;
    std::vector<ReducePlan> plans{usual_plan(reduce, alignment)};
    if (device().info().backend == "ptx") plans = every_plan(reduce);
    expect_right(reduce, plans, shapes);
  });
}

TEST_F(Reductions, NanAndInfinityPassOnWithinTheirRows) {
  constexpr int columns = 75;
  for (const Reduce& reduce :
       {Reduce{Reduction::min, DType::f32, false, 0, 64},
        Reduce{Reduction::max, DType::f16, false, 0, 64},
        Reduce{Reduction::max_abs, DType::bf16, true, 0, 1 << 18}, short_sum}) {
    const ReducePlan plan = usual_plan(reduce);
    const auto whole = GuardedReduction::whole_numbers(columns);
    for (const double special : {NAN, INFINITY, -INFINITY}) {
      // Every other row has one, each in another column.
      const auto diagonal = [&](int input, std::int64_t row, std::int64_t column) {
        return row == 2 * column ? special : whole(input, row, column);
      };
      const auto last = [&](int /*input*/, std::int64_t /*row*/, std::int64_t column) {
        return column == 150'000 ? special : 1;
      };
      EXPECT_TRUE(
          GuardedReduction(device(), reduce, 2 * columns, Placement::aligned(columns), diagonal)
              .check(plan));
      EXPECT_TRUE(
          GuardedReduction(device(), reduce, 1, Placement::aligned(150'001), last).check(plan));
    }
  }
}

// Added in order, these would be hundreds of times the bound away.
TEST_F(Reductions, LongSumsKeepTheirAccuracy) {
  const GuardedReduction tenths(device(), long_sum, 1, Placement::aligned(1 << 21),
                                [](int, std::int64_t, std::int64_t) { return 0.1F; });
  for (const ReducePlan& plan : every_sum()) EXPECT_TRUE(tenths.check(plan));
}

TEST_F(Reductions, NoRowsGiveNothingAndNoColumnsZero) {
  expect_right(short_sum, every_sum(),
               {{0, Placement::aligned(8)}, {0, {0, 0}}, {70, {0, 0}}, {3, Placement::odd(0)}});
  const Reduce all{.all = true, .columns = 64};
  expect_right(all, {device().plan(all, {Tune::model})},
               {{0, Placement::aligned(8)}, {5000, {0, 0}}});
}

TEST_F(Reductions, RebindAndGraphsKeepTheTolerances) {
  const Reduce reduce{Reduction::error_norm, DType::f32, false, 0, 64};
  const Placement placement = Placement::aligned(40'001);
  const GuardedReduction first(device(), reduce, 3, placement);
  const GuardedReduction second(
      device(), reduce, 3, placement,
      [](int input, std::int64_t row, std::int64_t) { return row - input; });
  const Launch launch = first.bind(device().plan(reduce, {Tune::model}));
  const Launch rebound = launch.rebind(second.inputs()[0], second.inputs()[1], second.result());

  first.poison();
  second.poison();
  first.stream().launch(device().create_graph(std::array{launch, rebound}));
  first.stream().synchronize();
  EXPECT_TRUE(first.holds_result());
  EXPECT_TRUE(second.holds_result());
}

// Small enough for a simulator or a sanitizer, with a ragged turn, leftovers and a second pass.
TEST_F(Reductions, SmallCaseOfEachFamily) {
  const auto run = [&](const Reduce& reduce, const std::string& variant, std::int64_t rows,
                       std::int64_t columns) {
    expect_right(reduce, {device().plan(reduce, {.variant = variant})},
                 {{rows, Placement::aligned(columns)}});
  };
  const GenerateOptions wide{device().info().backend, device().info().architecture,
                             "reduce-rows:threads=64"};
  const std::string threads =
      generate(short_sum, wide).at(0).refusal.empty() ? "threads=64" : "threads=1";
  run(short_sum, "reduce-rows:" + threads, 37, 35);
  run({.all = true, .columns = 64}, "reduce-rows:aligned=0," + threads, 37, 70);
  run(long_sum, "reduce-split:loads=2,turns=2," + threads, 2, 2603);
  for (const GeneratedKernel& kernel :
       generate(long_sum, {device().info().backend, device().info().architecture})) {
    if (kernel.refusal.empty() && kernel.variant.starts_with("reduce-tma"))
      run(long_sum, kernel.variant, 2, 70'003);
  }
}

}  // namespace
}  // namespace kiln::test
