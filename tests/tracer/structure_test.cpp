#include "ops/element/structure.hpp"

#include <cmath>
#include <numeric>

#include "ops/element/arithmetic.hpp"
#include "ops/element/structure/block.hpp"
#include "tracer/graphs.hpp"

namespace kiln::element {
namespace {

using Rows = std::vector<Reals>;

Rows tabulate(std::size_t rows, std::size_t columns, const auto& at) {
  Rows matrix(rows, Reals(columns));
  for (std::size_t i = 0; i < rows; ++i)
    for (std::size_t j = 0; j < columns; ++j) matrix[i][j] = at(i, j);
  return matrix;
}

Rows eye(int size) {
  return tabulate(size, size, [](auto i, auto j) { return i == j; });
}

Rows flip(const Rows& a) {
  return tabulate(a[0].size(), a.size(), [&](auto i, auto j) { return a[j][i]; });
}

Rows outer(const Rows& a, const Rows& b) {
  const std::size_t m = b.size(), n = b[0].size();
  return tabulate(a.size() * m, a[0].size() * n,
                  [&](auto i, auto j) { return a[i / m][j / n] * b[i % m][j % n]; });
}
Rows outer(const Rows& a, const Rows& b, const Rows& c) { return outer(outer(a, b), c); }

Rows stack(const std::vector<Rows>& blocks) {
  Rows all;
  for (const Rows& block : blocks) all.insert(all.end(), block.begin(), block.end());
  return all;
}

std::int64_t work_of(const Graph& graph) {
  std::int64_t total = 0;
  for (const Node& node : graph.nodes) total += multiply_adds(graph, node);
  return total;
}

Indices inners_of(const Graph& graph) {
  Indices inners;
  for (const Node& node : graph.nodes)
    if (node.op == Op::pass) inners.push_back(node.inner);
  return inners;
}

class Structure : public testing::Test {
 protected:
  Rows dense(int rows, int columns) {
    return tabulate(rows, columns, [&](auto, auto) { return random_reals(1, random)[0]; });
  }

  Rows shuffled(Rows a) {
    std::shuffle(a.begin(), a.end(), random);
    a = flip(a);
    std::shuffle(a.begin(), a.end(), random);
    return flip(a);
  }

  /// Moves each row by `size` eps of its 1-norm, spread over all its entries.
  Rows noisy(Rows a, double size) {
    const auto norm = [](const Reals& row) {
      return std::accumulate(row.begin(), row.end(), 0.0,
                             [](double sum, double x) { return sum + std::abs(x); });
    };
    for (Reals& row : a) {
      const Reals noise = random_reals(row.size(), random);
      const double scale = size * epsilon_of(DType::f64) * norm(row) / norm(noise);
      for (std::size_t j = 0; j < row.size(); ++j) row[j] += scale * noise[j];
    }
    return a;
  }

  /// The structured graph, which must agree with the traced one on random arguments.
  Graph found(const Field& result, DType dtype = DType::f64) {
    const Graph traced = traced_graph(result);
    Graph graph = find_structure(traced, dtype);
    EXPECT_EQ(count_of(graph, Op::apply), 0);
    std::vector<Reals> arguments;
    arguments.reserve(traced.arguments.size());
    for (const Port& port : traced.arguments)
      arguments.push_back(random_reals(entries_of(port.shape), random));
    const Estimate expected = evaluate(traced, arguments, dtype)[0];
    const Reals actual = evaluate(graph, arguments, dtype)[0].values;
    for (std::size_t k = 0; k < actual.size(); ++k) {
      if (std::abs(actual[k] - expected.values[k]) <= expected.bounds[k]) continue;
      ADD_FAILURE() << "entry " << k << " is " << actual[k] << ", not " << expected.values[k];
      break;
    }
    return graph;
  }

  Graph found(const Rows& a, DType dtype = DType::f64) {
    return found(from_rows(a) * new_field(static_cast<int>(a[0].size())), dtype);
  }

  static void expect_within_slack(const Graph& graph, const Rows& a) {
    Reals distances(a.size());
    Reals norms(a.size());
    for (const Reals& unit : eye(static_cast<int>(a[0].size()))) {
      const Reals column = evaluate(graph, {&unit, 1}, DType::f64)[0].values;
      for (std::size_t i = 0; i < a.size(); ++i) {
        const double entry = std::inner_product(unit.begin(), unit.end(), a[i].begin(), 0.0);
        distances[i] += std::abs(column[i] - entry);
        norms[i] += std::abs(entry);
      }
    }
    // Evaluating the factors rounds each entry up to twice more.
    for (std::size_t i = 0; i < a.size(); ++i)
      ASSERT_LE(distances[i], (64 + 1) * epsilon_of(DType::f64) * norms[i]);
  }

  std::mt19937 random{1};
  const Rows b = dense(5, 4), db = dense(5, 4), d = dense(5, 5), i5 = eye(5);
  const Rows gradient = stack({outer(i5, i5, d), outer(i5, d, i5), outer(d, i5, i5)});
  const Rows dense_gradient = stack({outer(b, b, db), outer(b, db, b), outer(db, b, b)});
};

TEST_F(Structure, FactorisesAProductIntoOneMatrix) {
  const Graph graph = found(outer(b, b, b));
  EXPECT_EQ(graph.nodes.size(), 4U);
  EXPECT_EQ(graph.matrices.size(), 1U);
  EXPECT_EQ(work_of(graph), 20 * (16 + 20 + 25));
}

TEST_F(Structure, DropsIdentitiesAndFoldsScales) {
  const Graph graph = found(outer({{-2.5}}, outer(i5, d, i5)));
  EXPECT_EQ(graph.nodes.size(), 2U);
  EXPECT_THAT(inners_of(graph), ElementsAre(5));
  EXPECT_EQ(found(kron(from_rows(outer({{3}}, i5)), from_rows(d)) * new_field(25)).nodes.size(),
            2U);
}

TEST_F(Structure, FindsFactorsOfAnyShape) {
  const Rows line = dense(4, 3), triangle = dense(12, 10), face = dense(1, 5);
  EXPECT_EQ(work_of(found(outer(line, triangle))), 12 * 10 + 120 * 4);
  EXPECT_EQ(work_of(found(outer(triangle, line))), 120 * 3 + 12 * 12);
  EXPECT_EQ(work_of(found(outer(face, i5, i5))), 125);
  EXPECT_EQ(work_of(found(outer(i5, flip(face), i5))), 0);  // One column only scales copies.
  EXPECT_EQ(inners_of(found(outer(dense(3, 3), dense(3, 3), outer(b, line)))).size(), 4U);
}

TEST_F(Structure, SelectionsAndDiagonalsNeedNoPass) {
  const Rows weights = tabulate(5, 5, [](auto i, auto j) { return i == j ? 2.0 + i : 0; });
  EXPECT_EQ(found(shuffled(eye(30))).nodes.size(), 1U);
  EXPECT_EQ(found(outer({{0, 0, 1}}, i5, i5)).nodes.size(), 1U);
  EXPECT_EQ(found(weights).nodes.size(), 3U);
  EXPECT_EQ(work_of(found(Rows{{0, 0}, {0, 3}, {0, 0}})), 0);
  EXPECT_EQ(work_of(found(Rows{{0, 0}})), 0);
  const Graph graph = found(outer(weights, weights, d));
  EXPECT_EQ(count_of(graph, Op::multiply), 1);
  EXPECT_THAT(inners_of(graph), ElementsAre(1));
}

TEST_F(Structure, StacksCancelAgainstSlices) {
  const Field g = from_rows(gradient) * new_field(125);
  const Field flux =
      concatenate({sin(slice(g, 0, 125)), cos(slice(g, 125, 250)), -slice(g, 250, 375)});
  const Graph graph = found(from_rows(flip(gradient)) * flux);
  EXPECT_EQ(count_of(graph, Op::gather), 0);
  EXPECT_THAT(inners_of(graph), ElementsAre(1, 5, 25, 1, 5, 25));
  EXPECT_EQ(graph.matrices.size(), 2U);
}

TEST_F(Structure, FindsInterleavedStacks) {
  const Rows a =
      tabulate(375, 64, [&](auto i, auto j) { return dense_gradient[i % 3 * 125 + i / 3][j]; });
  const Field g = from_rows(a) * new_field(64);
  const Graph graph = found(slice(g, 0, 375, 3) * slice(g, 1, 375, 3) * slice(g, 2, 375, 3));
  EXPECT_EQ(count_of(graph, Op::gather), 0);
  EXPECT_EQ(count_of(graph, Op::pass), 8);
}

TEST_F(Structure, TakesDenseStacksApart) {
  const Field gradient = from_rows(dense(21, 5)) * new_field(5) + 1;
  const Field flux =
      concatenate({exp(slice(gradient, 0, 7)), slice(gradient, 7, 14) * slice(gradient, 14, 21)});
  const Graph graph = found(from_rows(dense(5, 14)) * flux);
  EXPECT_EQ(count_of(graph, Op::gather), 0);
  EXPECT_EQ(count_of(graph, Op::pass), 5);
  EXPECT_EQ(work_of(graph), 35 * 5);
}

TEST_F(Structure, SharpensParities) {
  const Rows a = dense(6, 5);
  const Rows odd = tabulate(6, 5, [&](auto i, auto j) { return a[i][j] - a[5 - i][4 - j]; });
  EXPECT_EQ(structure::parity_of(found(noisy(odd, 20)).matrices.at(0)), -1);
  EXPECT_EQ(structure::parity_of(found(noisy(odd, 2000)).matrices.at(0)), 0);
}

TEST_F(Structure, ProductsShareTheirFirstOrLastPasses) {
  const Graph forward = found(dense_gradient);
  EXPECT_EQ(count_of(forward, Op::pass), 8);
  EXPECT_EQ(forward.matrices.size(), 2U);
  const Field flux = sin(from_rows(dense_gradient) * new_field(64));
  EXPECT_EQ(count_of(found(from_rows(flip(dense_gradient)) * flux), Op::pass), 16);
}

TEST_F(Structure, FindsLinesInAnyOrder) {
  const Graph graph = found(shuffled(outer(eye(20), dense(5, 7))));
  EXPECT_EQ(work_of(graph), 20 * 35);
  ASSERT_EQ(graph.matrices.size(), 1U);
  EXPECT_EQ(graph.matrices[0].nonzeros(), 35);

  // To and from the faces of a hexahedron, whose points come in any order.
  const Rows ends = dense(2, 5);
  Rows faces = stack({outer(i5, i5, ends), outer(i5, ends, i5), outer(ends, i5, i5)});
  std::shuffle(faces.begin(), faces.end(), random);
  EXPECT_THAT(inners_of(found(faces)), ElementsAre(1, 5, 25));
  EXPECT_THAT(inners_of(found(flip(faces))), ElementsAre(1, 5, 25));
}

// Each pair of faces corrects its own direction of a gradient, so no two directions share a row.
TEST_F(Structure, KeepsLinesThatRunDifferentWaysApart) {
  const Rows lift = dense(5, 2);
  const std::vector<Rows> blocks{outer(i5, i5, lift), outer(i5, lift, i5), outer(lift, i5, i5)};
  Rows faces = flip(tabulate(375, 150, [&](auto i, auto j) {
    return i / 125 == j / 50 ? blocks[i / 125][i % 125][j % 50] : 0;
  }));
  std::shuffle(faces.begin(), faces.end(), random);
  EXPECT_THAT(inners_of(found(flip(faces))), ElementsAre(1, 5, 25));
}

TEST_F(Structure, AddsTermsOfOneMatrixFirstWhereverTheyStandInASum) {
  const Field u = new_field(25);
  const Kron along = kron(from_rows(i5), from_rows(d));
  const Kron across = kron(from_rows(d), from_rows(i5));
  const Field sum = (along * sin(u) + across * cos(u)) + u + (across * exp(u) + along * u);
  EXPECT_EQ(count_of(found(sum), Op::pass), 2);
}

TEST_F(Structure, OrdersPassesForMemoryUnlessFieldsWouldGrow) {
  const Kron basis = kron(from_rows(b), from_rows(b), from_rows(b));
  EXPECT_THAT(inners_of(found(transpose(basis) * sin(basis * new_field(64)))),
              ElementsAre(16, 4, 1, 1, 4, 16));
  EXPECT_EQ(work_of(found(outer(b, b, dense(1, 4)))), 64 + 20 * 4 + 20 * 5);
}

TEST_F(Structure, SeesThroughNoise) {
  EXPECT_EQ(count_of(found(noisy(outer(b, b, b), 40)), Op::pass), 3);
  EXPECT_EQ(work_of(found(noisy(gradient, 20))), 3 * 625);
  EXPECT_EQ(work_of(found(noisy(shuffled(outer(eye(20), d)), 10))), 20 * 25);

  const Rows exact = outer(b, b, db);
  const Rows single = tabulate(125, 64, [&](auto i, auto j) { return float(exact[i][j]); });
  EXPECT_EQ(count_of(found(single, DType::f32), Op::pass), 3);
  EXPECT_EQ(work_of(found(single, DType::f64)), 125 * 64);
}

TEST_F(Structure, LeavesWhatIsOnlyNearlyStructured) {
  for (const Rows& a : {noisy(outer(b, b, b), 100), noisy(gradient, 100), noisy(eye(20), 100),
                        dense(36, 24), outer(dense(2, 2), dense(2, 2))}) {
    const Graph graph = found(a);
    EXPECT_THAT(inners_of(graph), ElementsAre(1));
    EXPECT_EQ(work_of(graph), std::ssize(a) * std::ssize(a[0]));
  }

  // Just past the slack, one factor of a part can still take up the difference.
  Rows one_entry_off = outer(b, b, b);
  one_entry_off[77][13] += 1e-12;
  expect_within_slack(found(one_entry_off), one_entry_off);
  one_entry_off[77][13] += 1e-9;
  EXPECT_EQ(work_of(found(one_entry_off)), 125 * 64);
}

/// The promise itself, on matrices of every kind with noise on both sides of the limit.
TEST_F(Structure, NoRowMovesByMoreThanTheSlack) {
  const auto factor = [&] {
    const int m = 1 + static_cast<int>(random() % 4), n = 1 + static_cast<int>(random() % 4);
    Rows a = random() % 4 == 0 ? eye(n) : dense(m, n);
    if (random() % 3 == 0) a[random() % a.size()][random() % n] = 0;
    return a;
  };
  int structured = 0;
  for (int trial = 0; trial < 150; ++trial) {
    const Rows x = factor(), y = factor(), z = factor();
    Rows a = trial % 2 == 0 ? outer(x, y, z) : stack({outer(x, y, z), outer(z, x, y)});
    if (trial % 5 == 0) a = shuffled(a);
    if (trial % 3 == 0) a = flip(a);
    a = noisy(a, static_cast<double>(random() % 90));
    const Graph graph = found(a);
    structured += count_of(graph, Op::pass) > 1;
    SCOPED_TRACE(trial);
    expect_within_slack(graph, a);
  }
  EXPECT_GT(structured, 15);
}

}  // namespace
}  // namespace kiln::element
