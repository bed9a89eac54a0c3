// The rules themselves are tested from Python, where NumPy is the reference.
#include "kiln/derivatives.hpp"

#include <cmath>

#include "elements/functions.hpp"
#include "tracer/graphs.hpp"

namespace kiln::element {
namespace {

std::vector<Reals> results_of(const Function& function, const std::vector<Reals>& arguments) {
  std::vector<Reals> results;
  for (const Estimate& result : evaluate(traced_graph(function), arguments, DType::f64))
    results.push_back(result.values);
  return results;
}

std::vector<Reals> random_values(std::span<const Port> ports, std::mt19937& random) {
  std::vector<Reals> values;
  for (const Port& port : ports) values.push_back(random_reals(entries_of(port.shape), random));
  return values;
}

std::vector<Reals> followed_by(std::vector<Reals> first, const std::vector<Reals>& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

/// The sum of the products, and that of their sizes.
std::pair<double, double> dot_of(const std::vector<Reals>& x, const std::vector<Reals>& y) {
  double total = 0;
  double size = 0;
  for (std::size_t k = 0; k < x.size(); ++k) {
    for (std::size_t i = 0; i < x[k].size(); ++i) {
      total += x[k][i] * y[k][i];
      size += std::abs(x[k][i] * y[k][i]);
    }
  }
  return {total, size};
}

Function cubic() {
  Tracer tracer("cubic");
  const Field u = tracer.array("u", {2});
  const Field scale = tracer.scalar("scale");
  tracer.result("v", scale * pow(u, 3));
  return tracer.finish();
}

TEST(Derivatives, ReverseModeIsTheTransposeOfForwardMode) {
  for (unsigned seed = 0; seed < 200; ++seed) {
    const Function f = test::random_function(seed);
    const auto count = static_cast<int>(f.arguments().size());
    const Function forward = jvp(f, std::vector(count, Seed::array));
    const Function reverse =
        vjp(f, std::vector(f.results().size(), Seed::array), index_run(0, count));

    std::mt19937 random(seed);
    const std::vector<Reals> x = random_values(f.arguments(), random);
    const std::vector<Reals> dx = random_values(f.arguments(), random);
    const std::vector<Reals> w = random_values(f.results(), random);
    const auto [left, size] = dot_of(w, results_of(forward, followed_by(x, dx)));
    const auto [right, other] = dot_of(dx, results_of(reverse, followed_by(x, w)));
    EXPECT_NEAR(left, right, 1e-12 * (size + other)) << "for the seed " << seed;
  }
}

TEST(Derivatives, CanBeSavedAndDerivedAgain) {
  using enum Seed;
  const Function first = Function::load(jvp(cubic(), {array, none}).save());
  EXPECT_THAT(results_of(first, {{1, 2}, {10}, {1, -1}}), ElementsAre(ElementsAre(30, -120)));
  const Function second = jvp(first, {scalar, none, none});
  EXPECT_EQ(second.arguments().back().name, "tangent of u'");
  EXPECT_THAT(results_of(second, {{1, 2}, {10}, {1, -1}, {1}}), ElementsAre(ElementsAre(60, -120)));
  EXPECT_THAT(results_of(vjp(cubic(), {scalar}, {1, 0}), {{1, 2}, {10}, {2}}),
              ElementsAre(ElementsAre(18), ElementsAre(60, 240)));
}

TEST(Derivatives, BadInputIsRejected) {
  const Function f = cubic();
  EXPECT_TRUE(rejects("has 2 arguments, and each needs a seed", [&] { jvp(f, {Seed::array}); }));
  EXPECT_TRUE(rejects("there is no argument 2", [&] { vjp(f, {Seed::array}, {2}); }));
  EXPECT_TRUE(rejects("\"u\" is listed twice", [&] { vjp(f, {Seed::array}, {0, 0}); }));

  Tracer tracer("steps");
  tracer.result("v", 2 * ceil(tracer.array("u", {2})));
  EXPECT_TRUE(rejects("in the jvp of \"steps\", the results depend on \"u\" only through ceil",
                      [&] { jvp(tracer.finish(), {Seed::array}); }));
}

}  // namespace
}  // namespace kiln::element
