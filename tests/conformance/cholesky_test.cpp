#include <gmock/gmock.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <set>

#include "conformance/guarded_systems.hpp"
#include "conformance/lapack.hpp"
#include "conformance/subject.hpp"

namespace kiln::test {
namespace {

using testing::ElementsAre;
using Names = std::set<std::string>;

// Small shapes that take every path through the families between them.
const std::string lone_tile = "cholesky-tiled:rows=2,threads=8";
const std::string panels_in_a_warp = "cholesky-tiled:columns=2,rows=2,threads=16,width=4";
const std::string panels_in_a_block = "cholesky-tiled:columns=4,depth=2,prefetch=0,width=4";
const std::string one_thread = "cholesky-serial:threads=32";
const std::string on_cores = "cholesky-cores:subgroups=2";
const std::string whole_on_cores = "cholesky-cores:subgroups=1,whole=1";
const Names every_path{lone_tile,  panels_in_a_warp, panels_in_a_block,
                       one_thread, on_cores,         whole_on_cores};

class CholeskySteps : public Conformance {
 protected:
  using Step = Cholesky::Step;

  void SetUp() override {
    if (!lapack::is_present()) GTEST_SKIP() << "there is no liblapack.so.3 to compare with";
    Conformance::SetUp();
  }

  /// A plan for each of the config's candidates, and for each of `also` that the device can run.
  std::vector<CholeskyPlan> plans_for(const Cholesky& cholesky, Names also = {}) const {
    const DeviceInfo& info = device().info();
    for (const GeneratedKernel& kernel : generate(cholesky, {info.backend, info.architecture})) {
      if (kernel.refusal.empty()) also.insert(kernel.variant);
    }
    std::vector<CholeskyPlan> plans = plans_among(cholesky, also);
    EXPECT_FALSE(plans.empty());
    return plans;
  }

  static std::vector<LinearSystem> three_systems(const Cholesky& cholesky) {
    const double worst = cholesky.dtype == DType::f32 ? 1e4 : 1e10;
    return {LinearSystem::random(cholesky, 10, 1), LinearSystem::random(cholesky, worst, 2),
            LinearSystem::random(cholesky, std::sqrt(worst), 3)};
  }

  /// A batch that leaves the last block of small matrices part empty.
  std::int64_t count_for(const Cholesky& cholesky) const {
    return is_cpu() || cholesky.order > 64 ? 5 : 5 + 2048 / cholesky.order;
  }

  void expect_solved(const Cholesky& cholesky, const Names& also,
                     const std::vector<Packing>& packings) const {
    const std::vector<CholeskyPlan> plans = plans_for(cholesky, also);
    const std::vector<LinearSystem> systems = three_systems(cholesky);
    for (const Packing packing : packings) {
      const GuardedSystems batch(device(), cholesky, systems, count_for(cholesky), packing);
      for (const CholeskyPlan& plan : plans) EXPECT_TRUE(batch.check(plan));
    }
  }

  void expect_all_solved(const std::vector<Cholesky>& steps, const Names& also,
                         const std::vector<Packing>& packings) const {
    in_parallel(steps.size(), [&](std::size_t i) { expect_solved(steps[i], also, packings); });
  }

  static std::vector<std::pair<Cholesky, std::string>> small_cases() {
    return {{{3, DType::f32, Step::factor_solve, 1}, lone_tile},
            {{7, DType::f64, Step::factor_solve, 3}, panels_in_a_warp},
            {{35, DType::f64, Step::factor_solve, 1}, panels_in_a_block},
            {{7, DType::f64, Step::factor_solve, 3}, one_thread}};
  }

  const std::vector<Packing> every_packing{Packing::dense, Packing::padded, Packing::side_by_side,
                                           Packing::in_place};
};

TEST_F(CholeskySteps, SmallCaseOfEachFamily) {
  for (const auto& [cholesky, variant] : small_cases())
    expect_solved(cholesky, {variant}, {Packing::padded, Packing::in_place});
}

// A CPU's config has no tiled kernel, and other tests pass over a variant that is refused.
TEST_F(CholeskySteps, ManyPanels) {
  const Cholesky cholesky{70, DType::f64, Step::factor_solve};
  const std::string variant = "cholesky-tiled:rows=2,width=8";
  try {
    device().plan(cholesky, {.variant = variant});
  } catch (const Error& error) {
    ASSERT_EQ(error.status(), Status::unsupported) << error.what();
    GTEST_SKIP() << error.what();
  }
  expect_solved(cholesky, {variant}, {Packing::padded});
}

struct CholeskyOrder : CholeskySteps, testing::WithParamInterface<int> {};

TEST_P(CholeskyOrder, KeepsTheContract) {
  std::vector<Cholesky> steps;
  for (const DType dtype : {DType::f64, DType::f32}) {
    steps.push_back({GetParam(), dtype, Step::factor_solve});
    // A CPU's config does not tell the factor from the fused step.
    if (!is_cpu()) steps.push_back({GetParam(), dtype, Step::factor});
  }
  expect_all_solved(steps, {}, {Packing::in_place});
}

INSTANTIATE_TEST_SUITE_P(, CholeskyOrder,
                         testing::Values(1, 7, 16, 31, 32, 33, 35, 64, 92, 159, 318, 512),
                         testing::PrintToStringParamName());

struct CholeskyStep : CholeskySteps, testing::WithParamInterface<Cholesky::Step> {};

TEST_P(CholeskyStep, InEveryPacking) {
  expect_solved({7, DType::f64, GetParam(), 3}, is_cpu() ? Names{} : every_path, every_packing);
  if (is_cpu()) return;
  expect_all_solved({{32, DType::f64, GetParam(), 32}, {70, DType::f32, GetParam(), 37}}, {},
                    every_packing);
}

TEST_P(CholeskyStep, WithAnOrderForEachMatrix) {
  const bool tries_tiles = !is_cpu() || GetParam() == Step::factor_solve;
  std::vector<std::pair<Cholesky, Names>> cases{
      {{7, DType::f64, GetParam(), 3}, tries_tiles ? Names{panels_in_a_warp} : Names{}}};
  if (tries_tiles) cases.push_back({{3, DType::f32, GetParam()}, {lone_tile}});
  if (!is_cpu()) {
    cases.push_back({{32, DType::f32, GetParam(), 1}, every_path});
    cases.push_back({{131, DType::f64, GetParam(), 37}, {}});
  }
  in_parallel(cases.size(), [&](std::size_t c) {
    auto [cholesky, variants] = cases[c];
    cholesky.ragged = true;
    const std::vector<CholeskyPlan> plans = plans_for(cholesky, variants);
    for (const Packing packing : {Packing::padded, Packing::in_place}) {
      const GuardedSystems batch(device(), cholesky, ragged_systems(cholesky), 21, packing);
      for (const CholeskyPlan& plan : plans) EXPECT_TRUE(batch.check(plan));
    }
  });
}

INSTANTIATE_TEST_SUITE_P(, CholeskyStep,
                         testing::Values(Cholesky::Step::factor, Cholesky::Step::solve,
                                         Cholesky::Step::factor_solve, Cholesky::Step::solve_lower,
                                         Cholesky::Step::solve_upper),
                         [](const auto& tested) {
                           std::string name(name_of(tested.param));
                           std::ranges::replace(name, '-', '_');
                           return name;
                         });

TEST_F(CholeskySteps, TiledSolvesWithManyRightHandSides) {
  expect_solved({6, DType::f32, Step::solve, 5}, {lone_tile}, every_packing);
  expect_solved({10, DType::f32, Step::solve, 3}, {panels_in_a_warp}, every_packing);
}

TEST_F(CholeskySteps, ReportTheFirstPivotThatFails) {
  auto cases = small_cases();
  if (!is_cpu()) {
    cases.push_back({{32, DType::f32, Step::factor}, lone_tile});
    cases.push_back({{92, DType::f64, Step::factor_solve}, panels_in_a_block});
    cases.push_back({{43, DType::f32, Step::factor}, whole_on_cores});
    cases.push_back({{93, DType::f64, Step::factor}, on_cores});
  }
  in_parallel(cases.size(), [&](std::size_t c) {
    const auto& [cholesky, variant] = cases[c];
    const std::vector<LinearSystem> systems = failing_systems(cholesky);
    const GuardedSystems batch(device(), cholesky, systems, std::ssize(systems) + 2,
                               Packing::padded);
    for (const CholeskyPlan& plan : plans_for(cholesky, {variant})) EXPECT_TRUE(batch.check(plan));
  });
}

TEST_F(CholeskySteps, ClampSmallPivotsButNotNan) {
  const Cholesky cholesky{.order = 3, .dtype = DType::f32, .min_pivot = 0.25};
  const Stream stream = device().create_stream();
  const Matrix stacked = device().allocate(DType::f32, 6, 3);
  const Matrix status = device().allocate(DType::i32, 1, 2);
  const MatrixBatch a(stacked, 2, 3);
  const auto near = [](double value) { return testing::DoubleNear(value, 1e-6); };
  for (const CholeskyPlan& plan : plans_for(cholesky, {lone_tile, on_cores})) {
    SCOPED_TRACE(plan.explain().variant);
    // The pivots are 4, then -1, which is raised, then 14 - 1 - 4.
    write(stream, a.at(0), {4, 7, 7, 2, 0, 7, 2, 2, 14});
    write(stream, a.at(1), {-1, 7, 7, 0, NAN, 7, 0, 0, 1});
    stream.launch(plan.bind(a, a, status));
    EXPECT_THAT(read(stream, a.at(0)),
                ElementsAre(near(2), 7, 7, near(1), near(0.5), 7, near(1), near(2), near(3)));
    EXPECT_THAT(stream.download<std::int32_t>(status), ElementsAre(0, 2));
  }
}

TEST_F(CholeskySteps, ReportAnOverflowThatFollowsAClamp) {
  const Cholesky cholesky{.order = 8, .dtype = DType::f32, .min_pivot = 1e-6};
  const Stream stream = device().create_stream();
  const Matrix matrix = device().allocate(DType::f32, 8, 8);
  const Matrix status = device().allocate(DType::i32, 1, 1);
  const MatrixBatch a(matrix, 1, 8);
  // The pivots are 1, then about -3, -4e6 and -2e19, which are raised, then -3e44.
  std::vector<double> values(64, 2);
  for (int i = 0; i < 8; ++i) values[i * 9] = 1;
  for (const CholeskyPlan& plan : plans_for(cholesky, {panels_in_a_warp, on_cores})) {
    write(stream, matrix, values);
    stream.launch(plan.bind(a, a, status));
    EXPECT_THAT(stream.download<std::int32_t>(status), ElementsAre(5)) << plan.explain().variant;
  }
}

TEST_F(CholeskySteps, OneFactorServesAWholeBatch) {
  const Cholesky cholesky{7, DType::f64, Step::solve_lower, 3};
  const Stream stream = device().create_stream();
  const Matrix l = device().allocate(DType::f64, 7, 7);
  const Matrix b = device().allocate(DType::f64, 14, 3);
  write(stream, l, std::vector<double>(49, 2));
  std::vector<double> values(42, 2);
  std::fill(values.begin() + 21, values.end(), 8);
  write(stream, b, values);
  const MatrixBatch x(b, 2, 7);
  stream.launch(device().plan(cholesky).bind({l.buffer(), DType::f64, 2, 7, 7, l.ld(), 0}, x, x));

  std::vector<double> expected(42);
  std::fill_n(expected.begin(), 3, 1);
  std::fill_n(expected.begin() + 21, 3, 4);
  EXPECT_THAT(read(stream, b), testing::Pointwise(testing::DoubleNear(1e-14), expected));
}

TEST_F(CholeskySteps, MatricesAndRowsFarApart) {
  constexpr std::int64_t far = (std::int64_t{1} << 29) + 32;
  std::optional<Buffer> buffer;
  try {
    buffer = device().allocate((2 * far + 8) * sizeof(float));
  } catch (const Error& error) {
    GTEST_SKIP() << error.what();
  }
  const Stream stream = device().create_stream();
  const Matrix status = device().allocate(DType::i32, 1, 3);
  const Cholesky cholesky{.order = 3, .dtype = DType::f32, .min_pivot = 0.25};
  const std::vector<double> given{4, 7, 7, 2, 5, 7, 2, 3, 18};
  const std::vector<double> expected{2, 7, 7, 1, 2, 7, 1, 1, 4};
  for (const CholeskyPlan& plan : plans_for(cholesky, {lone_tile})) {
    for (const MatrixBatch& a : {MatrixBatch(*buffer, DType::f32, 2, 3, 3, far, 3),
                                 MatrixBatch(*buffer, DType::f32, 2, 3, 3, 3, 2 * far - 1)}) {
      const auto row = [&](int i) { return a.at(i / 3).slice_rows(i % 3, 1); };
      const auto part = [](const std::vector<double>& all, int i) {
        return std::vector(all.begin() + i % 3 * 3, all.begin() + i % 3 * 3 + 3);
      };
      for (int i = 0; i < 6; ++i) write(stream, row(i), part(given, i));
      stream.launch(plan.bind(a, a, status.slice_columns(0, 2)));
      for (int i = 0; i < 6; ++i) {
        EXPECT_THAT(read(stream, row(i)),
                    testing::Pointwise(testing::DoubleNear(1e-5), part(expected, i)))
            << plan.explain().variant;
      }
    }
  }
}

TEST_F(CholeskySteps, RebindAndReplayInAGraph) {
  for (const Step step : {Step::factor, Step::solve, Step::factor_solve}) {
    const Cholesky cholesky{7, DType::f64, step, 3};
    const GuardedSystems first(device(), cholesky, three_systems(cholesky), 4, Packing::dense);
    const GuardedSystems second(device(), cholesky, three_systems(cholesky), 4, Packing::in_place);
    first.reset();
    second.reset();
    const Launch launch = first.bind(device().plan(cholesky));
    first.stream().launch(device().create_graph(std::array{launch, second.rebind(launch)}));
    first.stream().synchronize();
    EXPECT_TRUE(first.holds_result());
    EXPECT_TRUE(second.holds_result());
  }
}

TEST_F(CholeskySteps, TuneAndMeasure) {
  const Cholesky cholesky{
      .order = 7, .step = Step::factor_solve, .right_hand_sides = 3, .batch = 99};
  const CholeskyPlan plan = device().plan(cholesky, {.tune = Tune::fresh});
  for (const Trial& trial : plan.explain().trials)
    EXPECT_NE(trial.outcome, Trial::Outcome::wrong) << trial.variant;
  EXPECT_EQ(device().plan(cholesky).explain().origin, Explanation::Origin::stored);

  const Measurement measurement = plan.measure();
  EXPECT_EQ(measurement.size, 99);
  EXPECT_EQ(measurement.bytes, 99 * ((2 * 28 + 2 * 21) * 8 + 4));
  EXPECT_GT(measurement.error, 0);
  EXPECT_LE(measurement.error, 1);
}

}  // namespace
}  // namespace kiln::test
