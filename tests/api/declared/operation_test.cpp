// An operation that is declared here, with all that the built-in ones do not use.
#include "plans/operation.hpp"

#include "api/recorded_plan_test.hpp"
#include "ops/matmul/problem.hpp"
#include "tuning/program.hpp"

namespace kiln::test {
namespace {

using testing::ElementsAre;

/// From u, which is blocked, and g, to w and to v, which is indexed. It borrows a product's
/// kernels.
class Scatter final : public Operation {
 public:
  explicit Scatter(const Matmul& matmul) : problem_(to_problem(make_product(matmul))) {}

  DType dtype() const override { return DType::f64; }
  Signature signature() const override {
    const Axes shape{free_size(0), 2, 3};
    return {.usage = "it takes u, g, w and v",
            .operands = {{.name = "u",
                          .dtype = dtype(),
                          .shape = shape,
                          .kind = View::Kind::blocked,
                          .block = 8,
                          .fixed_strides = {1}},
                         {.name = "g", .dtype = dtype(), .shape = shape, .is_aligned = false},
                         {.name = "w",
                          .dtype = dtype(),
                          .shape = shape,
                          .is_written = true,
                          .may_be = {1},
                          .is_aligned = false},
                         {.name = "v",
                          .dtype = dtype(),
                          .shape = shape,
                          .is_written = true,
                          .is_aligned = false,
                          .kind = View::Kind::indexed}},
            .sizes = {{"the number of elements", 2}},
            .scalars = 1,
            .scalar_usage = "it takes nu"};
  }
  Problem problem(const Setting& /*setting*/) const override { return problem_; }
  Parameters features(const Setting& setting) const override {
    return {{"element_bytes", 8}, {"alignment", setting.alignment}};
  }
  Variant last_resort() const override { return {"looped"}; }
  TuningKey key(const Setting& /*setting*/) const override { return {}; }
  Scratch scratch(const Device& device, const Setting& /*setting*/,
                  std::optional<std::uint64_t> /*room*/) const override {
    return {device.create_stream(), 0, 0};
  }
  std::string notes(const Setting& /*setting*/) const override { return "passes:   3\n"; }

 private:
  Problem problem_;
};

struct ScatterPlan : detail::Plan {
  using Plan::bind_views;
  using Plan::Plan;
};

class Declared : public RecordedPlanTest {
 protected:
  static constexpr DType f64 = DType::f64;

  View u(std::int64_t n = 10, std::int64_t block = 8) const {
    return View::blocked(memory_, f64, {n, 2, 3}, {1, 8, 32}, block, 16);
  }
  /// One set of values for all elements, with the points reversed.
  View g(std::int64_t n = 10) const { return {memory_, f64, {n, 2, 3}, {0, 3, -1}, 102}; }
  View w(std::int64_t n = 10) const { return {memory_, f64, {n, 2, 3}, {-6, 3, 1}, 254}; }
  View v(std::int64_t n = 10, std::int64_t origin = 300) const {
    return View::indexed(memory_, f64, {n, 2, 3}, {0, 1, 2}, index_.slice_rows(0, n), 20, origin);
  }
  Launch bind(const std::vector<View>& views) const { return plan_.bind_views(views, {{0.5}}); }
  void expect_refused(const std::string& part, const std::vector<View>& views) const {
    EXPECT_TRUE(fails(Status::invalid_argument, part, [&] { bind(views); }));
  }
  Bytes at(std::size_t value) const { return seen(memory_.slice(8 * value, 0)); }

  const Buffer memory_ = device_.allocate(8 * std::size_t{500});
  const Matrix index_{memory_.slice(8 * std::size_t{400}, 160), DType::i32, 10, 3, 4};
  const ScatterPlan plan_{make_plan(device_, std::make_unique<Scatter>(matmul_), {})};
};

TEST_F(Declared, TakesEveryKindOfView) {
  const Launch launch = bind({u(), g(), w(), v()});
  stream_.launch(launch);
  EXPECT_THAT(machine_.submissions.back().arguments,
              ElementsAre(at(0), at(102), at(254), at(300), testing::_));
  stream_.launch(launch.rebind(u(), w(), w(), v(10, 310)));
  EXPECT_THAT(machine_.submissions.back().arguments,
              ElementsAre(at(0), at(254), at(254), at(310), testing::_));
  EXPECT_THAT((std::ostringstream() << plan_.explain()).str(), testing::HasSubstr("passes:   3\n"));
}

TEST_F(Declared, GivesGeneratorsAllOfAView) {
  Array blocked;
  Array indexed;
  wire::decode(wire::encode(array_of(u()), array_of(v())), blocked, indexed);
  EXPECT_EQ(blocked.shape, (Axes{10, 2, 3}));
  EXPECT_EQ(blocked.strides, (Axes{1, 8, 32}));
  EXPECT_EQ(std::pair(blocked.block, blocked.block_stride), std::pair(8L, 16L));
  EXPECT_EQ(indexed.index.offset, index_.buffer().offset());
  EXPECT_EQ(std::pair(indexed.index_ld, indexed.size), std::pair(4L, 20L));
}

TEST_F(Declared, WithNoElementsStillWritesAnIndexedVector) {
  stream_.launch(bind({u(0), g(0), w(0), v(0)}));
  ASSERT_EQ(machine_.submissions.size(), 1);
  EXPECT_EQ(machine_.submissions.back().arguments.at(3), at(300));
}

TEST_F(Declared, RefusesByName) {
  expect_refused("it takes u, g, w and v, but was given 3 operands", {u(), g(), w()});
  expect_refused("u has the shape (9, 2, 3), but must have (10, 2, 3)", {u(9), g(), w(), v()});
  expect_refused("u is strided, but the plan was made for a view that is blocked",
                 {g(), g(), w(), v()});
  expect_refused("u has blocks of 4 elements", {u(10, 4), g(), w(), v()});
  expect_refused("w overlaps itself", {u(), w(), g(), v()});
  expect_refused("g overlaps w: to work in place",
                 {u(), View(memory_, f64, {10, 2, 3}, {6, 3, 1}, 200), w(), v()});
  expect_refused("w overlaps v", {u(), g(), w(), v(10, 259)});
  expect_refused("the index of v overlaps v", {u(), g(), w(), v(10, 361)});
  expect_refused("v leaves its buffer", {u(), g(), w(), v(10, 461)});
  EXPECT_TRUE(fails(Status::invalid_argument, "it takes nu, but was given 0",
                    [&] { plan_.bind_views(std::vector{u(), g(), w(), v()}); }));
}

}  // namespace
}  // namespace kiln::test
