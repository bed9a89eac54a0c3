#include <cmath>
#include <numeric>

#include "tracer/graphs.hpp"

namespace kiln::element {
namespace {

TEST(Tracer, TracesPoisson) {
  const Operator b = from_rows({{1, 0}, {0.5, 0.5}, {0, 1}});
  const Operator d = from_rows({{-3, 4, -1}, {-1, 0, 1}, {1, -4, 3}});
  const Operator identity = from_rows({{1, 0, 0}, {0, 1, 0}, {0, 0, 1}});
  const Kron basis = kron(b, b), dx = kron(identity, d), dy = kron(d, identity);

  Tracer tracer("poisson");
  const Field u = tracer.array("u", {4});
  const Array g = tracer.array("g", {3, 9});
  const Field nu = tracer.scalar("nu");
  const Field w = basis * u, x = dx * w, y = dy * w;
  tracer.result("v", nu * (transpose(basis) * (transpose(dx) * (g[0] * x + g[1] * y) +
                                               transpose(dy) * (g[1] * x + g[2] * y))));
  const Function poisson = tracer.finish();

  EXPECT_EQ(poisson.name(), "poisson");
  ASSERT_EQ(poisson.arguments().size(), 3U);
  EXPECT_THAT(poisson.arguments()[1].shape, ElementsAre(3, 9));
  EXPECT_TRUE(poisson.arguments()[2].is_scalar);
  EXPECT_THAT(poisson.results()[0].shape, ElementsAre(4));
  const Graph graph = traced_graph(poisson);
  EXPECT_EQ(graph.matrices.size(), 5U);
  EXPECT_EQ(count_of(graph, Op::input), 4);

  // u = x has the gradient (1, 0), and each basis function's slopes sum to 4.5 or -4.5.
  Reals metric(9, 1);
  metric.resize(18, 10);
  metric.resize(27, 100);
  const std::vector<Reals> arguments{{0, 1, 0, 1}, metric, {2}};
  EXPECT_THAT(evaluate(graph, arguments, DType::f64)[0].values, ElementsAre(-99, -81, 81, 99));
}

TEST(Tracer, FunctionsHaveTheMeaningsOfCxx) {
  const double x = 0.3, y = 1.7;
  const auto run = [&](const auto& function) {
    const Field u = new_field(2);
    return values_of(function(u[0], u[1]), {{x, y}})[0];
  };
#define EXPECT_UNARY(f) \
  EXPECT_DOUBLE_EQ(run([](const Field& a, const Field&) { return f(a); }), std::f(x));
#define EXPECT_BINARY(f) \
  EXPECT_DOUBLE_EQ(run([](const Field& a, const Field& b) { return f(b, a); }), std::f(y, x));
  // clang-format off
  EXPECT_UNARY(abs) EXPECT_UNARY(floor) EXPECT_UNARY(ceil) EXPECT_UNARY(trunc) EXPECT_UNARY(rint)
  EXPECT_UNARY(sqrt) EXPECT_UNARY(cbrt) EXPECT_UNARY(exp) EXPECT_UNARY(exp2) EXPECT_UNARY(expm1)
  EXPECT_UNARY(log) EXPECT_UNARY(log2) EXPECT_UNARY(log10) EXPECT_UNARY(log1p)
  EXPECT_UNARY(sin) EXPECT_UNARY(cos) EXPECT_UNARY(tan) EXPECT_UNARY(asin) EXPECT_UNARY(acos)
  EXPECT_UNARY(atan) EXPECT_UNARY(sinh) EXPECT_UNARY(cosh) EXPECT_UNARY(tanh) EXPECT_UNARY(asinh)
  EXPECT_UNARY(atanh) EXPECT_UNARY(signbit)
  EXPECT_BINARY(min) EXPECT_BINARY(max) EXPECT_BINARY(fmin) EXPECT_BINARY(fmax) EXPECT_BINARY(fmod)
  EXPECT_BINARY(copysign) EXPECT_BINARY(pow) EXPECT_BINARY(hypot) EXPECT_BINARY(atan2)
  EXPECT_DOUBLE_EQ(run([](const Field&, const Field& b) { return acosh(b); }), std::acosh(y));
  // clang-format on
  EXPECT_DOUBLE_EQ(run([](const Field& a, const Field& b) { return 2 - pow(a, 3) / -b; }),
                   2 + x * x * x / y);
}

TEST(Tracer, ComparesAndSelects) {
  const Field u = new_field(3);
  const Field all =
      concatenate({u < 2, u <= 2, u > 2, u >= 2, u == 2, u != 2, sign(u - 2), where(u - 2, u, 7)});
  EXPECT_THAT(values_of(all, {{1, 2, 3}}),
              ElementsAre(1, 0, 0, 1, 1, 0, 0, 0, 1, 0, 1, 1, 0, 1, 0, 1, 0, 1, -1, 0, 1, 1, 7, 3));
}

TEST(Tracer, SlicesAndGathers) {
  const Field u = -new_field(5);
  const Field all = concatenate({slice(u, 1, 5, 2), slice(u, 4, -1, -3), gather(u, {2, 2}), u[0]});
  EXPECT_THAT(values_of(all, {{0, -1, -2, -3, -4}}), ElementsAre(1, 3, 4, 1, 2, 2, 0));
}

TEST(Tracer, ResultsHaveComponents) {
  Tracer tracer("f");
  const Array m = tracer.array("m", {2, 2, 1});
  const Field u = tracer.array("u", {2});
  tracer.result("rows", {m[1][0] * u, m[0][1]});
  tracer.result("total", {}, {sum(u)});
  const Function function = tracer.finish();
  EXPECT_THAT(function.results()[0].shape, ElementsAre(2, 2));
  const std::vector<Reals> arguments{{1, 2, 3, 4}, {10, 20}};
  const auto results = evaluate(traced_graph(function), arguments, DType::f64);
  EXPECT_THAT(results[0].values, ElementsAre(30, 60, 2, 2));
  EXPECT_THAT(results[1].values, ElementsAre(30));
}

TEST(Tracer, ReducesAnyNumberOfPoints) {
  for (const int count : {1, 2, 7, 8, 9, 17, 64, 65, 125, 729}) {
    Reals values(count);
    std::iota(values.begin(), values.end(), 1);
    std::shuffle(values.begin(), values.end(), std::mt19937(count));
    const Field u = new_field(count);
    EXPECT_THAT(values_of(concatenate({sum(u), min(u), max(-u)}), {values}),
                ElementsAre(count * (count + 1) / 2, 1, -1));
  }
  EXPECT_TRUE(std::isnan(values_of(max(new_field(3)), {{1, NAN, 2}})[0]));
  EXPECT_EQ(count_of(traced_graph(sum(exp(new_field(512)))), Op::add), 3 * 7);
}

TEST(Simplifier, KeepsEqualThingsOnceAndDropsTheUnused) {
  const Field u = new_field(2);
  const Operator a = from_rows({{1, 2}, {3, 4}});
  std::ignore = transpose(a) * sin(u);
  const Graph graph = traced_graph((a * u + u) * (u + Operator(a) * (u * 1)));
  EXPECT_EQ(graph.nodes.size(), 4U);
  EXPECT_EQ(graph.matrices.size(), 1U);
}

TEST(Simplifier, FoldsConstants) {
  const Field c = Tracer("f").constant(Reals{1, 2});
  const Graph graph = traced_graph(gather(from_rows({{1, 2}, {3, 4}}) * (c + 1), {1, 0}));
  ASSERT_EQ(graph.nodes.size(), 1U);
  EXPECT_THAT(graph.nodes[0].values, ElementsAre(18, 8));
}

TEST(Simplifier, KeepsTheSignOfZero) {
  const Field u = new_field(1);
  EXPECT_THAT(values_of(concatenate({signbit(u + 0.0), signbit(u + -0.0)}), {{-0.0}}),
              ElementsAre(0, 1));
}

TEST(Simplifier, CancelsGathers) {
  const Field u = new_field(4);
  const Field reversed = slice(concatenate({sin(u), cos(u)}), 7, 3, -1);
  EXPECT_EQ(traced_graph(slice(reversed, 3, -1, -1)).nodes.size(), 2U);

  const Array g = Tracer("f").array("g", {2, 3});
  const Graph graph = traced_graph(gather(concatenate({g[1], g[0]}), {0, 5}));
  ASSERT_EQ(graph.nodes.size(), 1U);
  EXPECT_THAT(graph.nodes[0].index, ElementsAre(3, 2));
}

TEST(Simplifier, ComputesARepeatedValueOnce) {
  const Graph graph = traced_graph(exp(gather(new_field(3), {1, 1, 1, 1})));
  ASSERT_EQ(graph.nodes.size(), 2U);
  EXPECT_EQ(graph.nodes[1].points, 1);
  EXPECT_EQ(graph.stores[0].index.size(), 4U);
}

TEST(Tracer, RejectsMisuse) {
  Tracer tracer("f");
  const Array g = tracer.array("g", {2, 3});
  const Field u = g[0];
  tracer.scalar("s");
  EXPECT_TRUE(rejects("has no result", [&] { tracer.finish(); }));
  EXPECT_TRUE(rejects("index its components", [&] { g + 1; }));
  EXPECT_TRUE(rejects("index 2 on axis 0 of \"g\"", [&] { g[2]; }));
  EXPECT_TRUE(rejects("more indices", [&] { g[0][0][0]; }));
  EXPECT_TRUE(rejects("3 and 2 points", [&] { u + slice(u, 0, 2); }));
  EXPECT_TRUE(rejects("another function", [&] { u + new_field(3); }));
  EXPECT_TRUE(rejects("needs a field of 2 points", [&] { from_rows({{1, 2}}) * u; }));
  EXPECT_TRUE(rejects("no point -1", [&] { u[-1]; }));
  EXPECT_TRUE(rejects("slice", [&] { slice(u, 0, 4); }));
  EXPECT_TRUE(rejects("is 0", [&] { concatenate({}); }));
  EXPECT_TRUE(rejects("no point-wise function \"gather\"", [&] { pointwise("gather", {u}); }));
  EXPECT_TRUE(rejects("must be 2", [&] { pointwise("add", {u}); }));
  EXPECT_TRUE(rejects("entry 6", [&] { tracer.input(0, Indices{6}); }));
  EXPECT_TRUE(rejects("is a scalar", [&] { tracer.input(1, Indices{0}); }));
  EXPECT_TRUE(rejects("no matrix 9", [&] { tracer.apply(Indices{9}, u); }));
  EXPECT_TRUE(rejects("given 1 values", [&] { tracer.matrix(2, 2, Reals{1}); }));
  EXPECT_TRUE(rejects("finite", [&] { tracer.matrix(1, 1, Reals{NAN}); }));
  EXPECT_TRUE(
      rejects("row starts", [&] { tracer.matrix(2, Indices{0, 2}, Indices{0}, Reals{1}); }));
  EXPECT_TRUE(
      rejects("ascend", [&] { tracer.matrix(2, Indices{0, 2}, Indices{1, 1}, Reals{1, 2}); }));
  EXPECT_TRUE(rejects("needs 2 components", [&] { tracer.result("v", {2, 3}, {u}); }));

  const int result = tracer.declare_result("v", {4});
  EXPECT_TRUE(rejects("entry 1 of \"v\" is stored twice",
                      [&] { tracer.store(result, u, Indices{1, 0, 1}); }));
  EXPECT_TRUE(rejects("cannot fill", [&] { tracer.store(result, u, Indices{0, 1}); }));
  tracer.store(result, u, Indices{0, 1, 3});
  EXPECT_TRUE(rejects("entry 2 of \"v\" is never stored", [&] { tracer.finish(); }));
  tracer.store(result, u[0], Indices{2});
  EXPECT_EQ(tracer.finish().results().size(), 1U);
}

TEST(Tracer, StopsAtItsLimits) {
  const auto repeat = [](const std::string& part, int points, const auto& step) {
    return rejects(part, [&] {
      Field u = new_field(points);
      for (int k = 0; k <= limits::fields; ++k) u = step(Tracer::of(u), u);
    });
  };
  EXPECT_TRUE(repeat("16385 fields", 1, [](const Tracer&, auto& u) { return sin(u); }));
  EXPECT_TRUE(repeat("points in all", 65536, [](const Tracer&, auto& u) { return sin(u); }));
  EXPECT_TRUE(repeat("is 131072", 1, [](const Tracer&, auto& u) { return concatenate({u, u}); }));
  EXPECT_TRUE(repeat("17 arrays", 1, [](Tracer t, auto&) { return Field(t.array("a", {})); }));
  EXPECT_TRUE(repeat("33 scalars", 1, [](Tracer t, auto&) { return t.scalar("s"); }));
  const Operator a = test::random_operator(128, 128, 1);
  EXPECT_TRUE(
      repeat("multiply-adds", 128 * 128, [&](const Tracer&, auto& u) { return kron(a, a) * u; }));

  Tracer tracer("f");
  EXPECT_TRUE(rejects("8 axes", [&] { tracer.array("a", std::vector<std::int64_t>(8, 1)); }));
  EXPECT_TRUE(rejects("entries", [&] { tracer.array("a", {1 << 20, std::int64_t{1} << 44}); }));
  EXPECT_TRUE(rejects("entries", [&] { tracer.array("a", {3, 0}); }));
  EXPECT_TRUE(rejects("rows of a matrix", [&] { tracer.matrix(std::int64_t{1} << 40, 1, {}); }));
}

}  // namespace
}  // namespace kiln::element
