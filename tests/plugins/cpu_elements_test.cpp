// Element kernels with trays, which only a CPU has.
#include <gmock/gmock.h>

#include <cmath>
#include <cstdlib>
#include <random>

#include "elements/functions.hpp"
#include "elements/guarded_elements.hpp"
#include "support/environment.hpp"

namespace kiln::test {
namespace {

using Kind = Layout::Kind;

/// The parameter is the most threads. One thread sums a restricted result in its own way.
class Trays : public testing::TestWithParam<std::string> {
 protected:
  void SetUp() override {
    if (fails(Status::unavailable, "", [] { open("cpu"); })) GTEST_SKIP() << "cpu is unavailable";
  }

  /// With less than a vector of elements, and with many vectors and a partial one.
  static void expect_right(const PerElement& work) {
    const Device device = open("cpu");
    const PerElementPlan plan = device.plan(work, {.tune = Tune::model});
    EXPECT_THAT(plan.explain().variant, testing::HasSubstr("trays=1"));
    for (const std::int64_t elements : {1, 83})
      EXPECT_TRUE(GuardedElements(device, work, elements).check(plan));
  }

  const ScopedVariable threads_{"OMP_NUM_THREADS", GetParam()};
};

TEST_P(Trays, TakeEveryLayout) {
  const std::vector<std::pair<Layout, Layout>> layouts{{{Kind::packed}, {Kind::shared}},
                                                       {{Kind::interleaved}, {Kind::blocked, 3}},
                                                       {{Kind::restricted}, {Kind::strided}},
                                                       {{Kind::blocked, 32}, {Kind::packed}},
                                                       {{Kind::atomic}, {Kind::restricted}}};
  const char* draws = std::getenv("KILN_TEST_DRAWS");  // NOLINT(concurrency-mt-unsafe)
  const unsigned first = 1000 * std::stoul(GetParam());
  for (unsigned seed = first; seed < first + (draws != nullptr ? std::stoul(draws) : 5); ++seed) {
    SCOPED_TRACE(testing::Message() << "seed " << seed);
    const auto [ends, rest] = layouts[seed % layouts.size()];
    expect_right(
        in_layouts(random_function(seed), ends, rest, seed % 3 == 0 ? DType::f32 : DType::f64));
  }
}

TEST_P(Trays, TakeTablesAndResultsInPlace) {
  expect_right(in_layouts(tetrahedral_poisson(20, 23), {Kind::restricted}));
  expect_right({.function = exchange(70), .in_place = {{0, 1}}});
}

INSTANTIATE_TEST_SUITE_P(Threads, Trays, testing::Values("1", "2"));

/// Of two components. Entries repeat within an element too, and some are left out.
std::vector<double> sums_with(const std::string& threads) {
  const ScopedVariable given("OMP_NUM_THREADS", threads);
  constexpr std::int64_t elements = 1001, points = 11, size = 50;
  std::vector<std::int32_t> index(elements * points);
  std::ranges::generate(index, [random = std::minstd_rand(points)]() mutable {
    return static_cast<std::int32_t>(random() % size) - 1;
  });
  std::vector<double> u(2 * size);
  std::vector<double> v(2 * size, NAN);
  std::ranges::generate(u, [i = 0]() mutable { return std::sin(++i); });

  const Restriction mesh(index, points, size);
  const Device device = open("cpu");
  const std::vector views{mesh(device.borrow(u.data(), 2, size, size)),
                          mesh(device.borrow(v.data(), 2, size, size))};
  const PerElement work = in_layouts(exchange(points), {Kind::restricted});
  device.create_stream().launch(device.plan(work, {.tune = Tune::model}).bind(views));
  return v;
}

TEST(CpuSums, HaveTheSameBitsOnOneThreadAsOnSeveral) {
  if (fails(Status::unavailable, "", [] { open("cpu"); })) GTEST_SKIP() << "cpu is unavailable";
  const std::vector<double> alone = sums_with("1");
  EXPECT_NE(alone.front(), 0);
  EXPECT_EQ(alone.back(), 0);
  EXPECT_EQ(sums_with("2"), alone);
}

}  // namespace
}  // namespace kiln::test
