// Element plans and restrictions as a program uses them, and what they refuse.
#include <gmock/gmock.h>

#include "support/environment.hpp"
#include "support/operators.hpp"

namespace kiln::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

/// The stiffness of an interval, times a scalar and a weight for each element.
element::Function springs() {
  element::Tracer tracer("springs");
  const element::Field u = tracer.array("u", {2});
  const element::Field weight = tracer.array("weight", {1});
  const element::Field scale = tracer.scalar("scale");
  tracer.result("force", scale * weight * (Kron(from_rows({{1, -1}, {-1, 1}})) * u));
  return tracer.finish();
}

class ElementPlans : public OpenclTest {
 protected:
  static void expect_rejected(const std::string& part, const std::function<void()>& action) {
    EXPECT_TRUE(fails(Status::invalid_argument, part, action));
  }

  Matrix row_of(const std::vector<double>& values) const {
    const Matrix row = device().allocate(DType::f64, 1, std::ssize(values));
    device().create_stream().upload<double>(row, values);
    return row;
  }
  static View packed(const Matrix& row, std::int64_t points) {
    return {row.buffer(), DType::f64, {row.columns() / points, points}, {points, 1}};
  }

  const PerElement restricted_{
      springs(), DType::f64, {{Layout::Kind::restricted}, {}, {Layout::Kind::restricted}}};
  const std::vector<std::int32_t> chain_{-1, 0, 0, 1, 1, 3};
  const Restriction mesh_{chain_, 2, 4};
  const std::vector<double> scale_{10};
};

TEST_F(ElementPlans, SumOverARestrictionAndRebind) {
  const Matrix v = row_of({7, 7, 7, 7});
  const Matrix other = row_of({7, 7, 7, 7});
  const View weights = packed(row_of({1, 2, 3}), 1);
  const std::vector<View> arrays{mesh_(row_of({1, 3, 100, 7})), weights, mesh_(v)};
  const Launch launch = device().plan(restricted_).bind(arrays, scale_);
  const Launch rebound = launch.rebind(mesh_(row_of({1, 1, 1, 2})), weights, mesh_(other));

  const Stream stream = device().create_stream();
  stream.launch(device().create_graph(std::vector{launch, rebound}));
  EXPECT_THAT(stream.download<double>(v), ElementsAre(-30, -80, 0, 120));
  EXPECT_THAT(stream.download<double>(other), ElementsAre(10, -30, 0, 30));
}

TEST_F(ElementPlans, NeverFollowAnIndexOutOfItsVector) {
  const Matrix index = device().allocate(DType::i32, 2, 2);
  const Stream stream = device().create_stream();
  stream.upload<std::int32_t>(index, std::vector{0, 2, 1 << 30, 1});
  const auto through_index = [&](const Matrix& vector) {
    return View::indexed(vector.buffer(), DType::f64, {2, 2}, {0, 1}, index, 2);
  };
  const Matrix v = row_of({7, 7, 7});
  const std::vector<View> arrays{through_index(row_of({1, 2, 3})), packed(row_of({1, 1}), 1),
                                 through_index(v)};
  const Layout atomic{Layout::Kind::atomic};
  stream.launch(
      device().plan(PerElement{springs(), DType::f64, {atomic, {}, atomic}}).bind(arrays, scale_));
  EXPECT_THAT(stream.download<double>(v), ElementsAre(10, 20, 7));
}

TEST_F(ElementPlans, AreTunedOnASampleAndRemembered) {
  const ScopedFolder cache("KILN_CACHE_DIR");
  const ScopedFolder configs("KILN_CONFIG_PATH");
  configs.write("opencl/default.yaml",
                "element: [{family: element, parameters: {threads: [8, 16]}}]");
  PerElement work = restricted_;
  work.elements = 50;
  work.samples = {mesh_};
  const PerElementPlan tuned = device().plan(work, {.tune = Tune::fresh});
  for (const Trial& trial : tuned.explain().trials) EXPECT_TRUE(trial.seconds) << trial.reason;
  EXPECT_LE(tuned.measure().error, 1);
  EXPECT_THAT(tuned.explain().notes, HasSubstr("2 x 2 on 1 line"));

  EXPECT_EQ(device().plan(work).explain().origin, Explanation::Origin::stored);
  work.layouts[1] = {Layout::Kind::shared};
  EXPECT_EQ(device().plan(work).explain().origin, Explanation::Origin::model);
}

TEST_F(ElementPlans, RefuseOperandsThatDoNotFit) {
  const PerElementPlan plan = device().plan(restricted_);
  const Matrix u = row_of({1, 2, 3, 4});
  const Matrix v = row_of({1, 2, 3, 4});
  const View weights = packed(row_of({1, 2, 3}), 1);
  const auto refuses = [&](const std::string& part, const std::vector<View>& arrays) {
    expect_rejected(part, [&] { plan.bind(arrays, scale_); });
  };
  refuses(R"("u" overlaps "force")", {mesh_(u), weights, mesh_(u)});
  refuses(R"("weight" has the shape (4, 1))", {mesh_(u), packed(u, 1), mesh_(v)});
  refuses(R"("u" is strided)", {packed(row_of({1, 2, 3, 4, 5, 6}), 2), weights, mesh_(v)});
  refuses(R"(sums "force" in order)",
          {mesh_(u), weights, Restriction(chain_, 2, 4, Restriction::Sums::atomic)(v)});
  PerElement atomic = restricted_;
  atomic.layouts[2] = {Layout::Kind::atomic};
  expect_rejected(R"(sums "force" atomically)", [&] {
    device().plan(atomic).bind(std::vector{mesh_(u), weights, mesh_(v)}, scale_);
  });
  refuses("was given 2 operands", {mesh_(u), mesh_(v)});
  expect_rejected("takes 1 scalar", [&] { plan.bind(std::vector{mesh_(u), weights, mesh_(v)}); });
  expect_rejected("has 3 entries, but the restriction was made for 4",
                  [&] { mesh_(u.slice_columns(0, 3)); });
}

TEST_F(ElementPlans, RefuseWorkThatMakesNoSense) {
  const auto refuses = [&](const std::string& part, const PerElement& work) {
    expect_rejected(part, [&] { device().plan(work); });
  };
  refuses("f64 or f32", {springs(), DType::bf16});
  refuses("there are 1 layouts", {springs(), DType::f64, {Layout{}}});
  refuses("cannot share it", {springs(), DType::f64, {{}, {}, {Layout::Kind::shared}}});
  refuses("blocks of 0", {springs(), DType::f64, {{Layout::Kind::blocked}, {}, {}}});
  refuses("is -1", {.function = springs(), .elements = -1});
  refuses("only if they have one shape", {.function = springs(), .in_place = {{1, 2}}});
  refuses("the first 2 of the 3 are arguments", {.function = springs(), .in_place = {{2, 0}}});
}

TEST(Restrictions, CheckTheirIndicesWhenTheyAreMade) {
  const auto refuses = [](const std::string& part, const std::vector<std::int64_t>& index,
                          std::int64_t points, std::int64_t size) {
    EXPECT_TRUE(fails(Status::invalid_argument, part, [&] { Restriction(index, points, size); }));
  };
  refuses("point 1 of element 1 is 4", {0, 1, 2, 4}, 2, 4);
  refuses("is 4294967296", {std::int64_t{1} << 32}, 1, 4);
  refuses("not rows of 2", {0, 1, 2}, 2, 4);
  refuses("has 0 points", {}, 0, 4);
  refuses("the size is 2147483648", {0}, 1, std::int64_t{1} << 31);
  const std::vector<std::int64_t> far_below{-(std::int64_t{1} << 32), 1};
  EXPECT_THAT(Restriction(far_below, 2, 2).index(), ElementsAre(-1, 1));
}

}  // namespace
}  // namespace kiln::test
