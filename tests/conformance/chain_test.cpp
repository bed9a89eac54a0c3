// Short launches overlap, so each must wait for what the one ahead writes. These chains count in
// whole numbers, and a value that is read too soon or cleared too late spoils the count.
#include <algorithm>
#include <numeric>

#include "conformance/subject.hpp"

namespace kiln::test {
namespace {

class Chains : public Conformance {
 protected:
  static constexpr int links = 40;

  std::int64_t count() const { return is_cpu() ? 96 : 20'000; }

  /// Runs launches from one matrix to another and back, in a stream and then as a graph.
  void expect_chain(const Matrix& start, const std::vector<double>& before,
                    const std::vector<double>& after, const Launch& there,
                    const Launch& back) const {
    std::vector<Launch> launches;
    launches.reserve(links);
    for (int i = 0; i < links; ++i) launches.push_back(i % 2 == 0 ? there : back);
    const Stream stream = device().create_stream();

    stream.upload<double>(start, before);
    for (const Launch& launch : launches) stream.launch(launch);
    EXPECT_TRUE(stream.download<double>(start) == after) << "in a stream";

    stream.upload<double>(start, before);
    stream.launch(device().create_graph(launches));
    EXPECT_TRUE(stream.download<double>(start) == after) << "in a graph";
  }
};

TEST_F(Chains, OfProducts) {
  constexpr int rows = 23;
  std::vector<Operator::Entry> shift;
  shift.reserve(rows);
  for (int row = 0; row < rows; ++row) shift.push_back({row, (row + 1) % rows, 1});
  const Matmul matmul{.a = {Operator(rows, rows, shift)}, .columns = count()};

  std::vector<double> before(rows * count());
  std::iota(before.begin(), before.end(), 0);
  std::vector<double> after = before;
  std::ranges::rotate(after, after.begin() + links % rows * count());

  const Matrix x = device().allocate(DType::f64, rows, count());
  const Matrix y = device().allocate(DType::f64, rows, count());
  std::set<std::string> variants{"stream-c:prefetch_mb=4,rows=8", "panel-direct:prefetch_mb=4"};
  if (!is_cpu()) variants.merge(candidates(matmul));
  std::vector<MatmulPlan> plans = plans_among(matmul, variants);
  plans.push_back(device().plan(matmul));
  for (const MatmulPlan& plan : plans) {
    SCOPED_TRACE(plan.explain().variant);
    expect_chain(x, before, after, plan.bind(x, y), plan.bind(y, x));
  }
}

TEST_F(Chains, OfSumsThroughARestriction) {
  element::Tracer tracer("count");
  tracer.result("v", 0.5 * element::Field(tracer.array("u", {2})) + 1);
  const element::Function function = tracer.finish();
  // Each unknown belongs to two elements that lie far apart, so a launch adds 2 to it.
  std::vector<std::int64_t> index;
  for (std::int64_t i = 0; i < count(); ++i) index.insert(index.end(), {i, count() - 1 - i});

  const Matrix x = device().allocate(DType::f64, 1, count());
  const Matrix y = device().allocate(DType::f64, 1, count());
  for (const auto sums : {Restriction::Sums::ordered, Restriction::Sums::atomic}) {
    const Restriction mesh(index, 2, count(), sums);
    const std::vector there{mesh(x), mesh(y)};
    const std::vector back{mesh(y), mesh(x)};
    const Layout layout = Layout::of(there[0]);
    const PerElementPlan plan = device().plan(
        PerElement{function, DType::f64, {layout, layout}, count()}, {.tune = Tune::model});
    expect_chain(x, std::vector<double>(count(), 0), std::vector<double>(count(), 2 * links),
                 plan.bind(there), plan.bind(back));
  }
}

}  // namespace
}  // namespace kiln::test
