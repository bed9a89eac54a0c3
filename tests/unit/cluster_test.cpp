#include "ops/matmul/cluster.hpp"

#include <gmock/gmock.h>

#include <numeric>

#include "support/operators.hpp"
#include "unit/products.hpp"

namespace kiln::test {
namespace {

using matmul::Group;
using testing::Each;
using testing::Field;
using testing::SizeIs;

/// The divergence on a cube of `side` points each way: a row uses the three lines through its
/// point.
Operator cube_divergence(int side) {
  const int points = side * side * side;
  std::vector<Operator::Entry> entries;
  for (int row = 0; row < points; ++row) {
    for (int axis = 0, stride = 1; axis < 3; ++axis, stride *= side) {
      const int line = row - row / stride % side * stride;
      for (int i = 0; i < side; ++i) entries.push_back({row, axis * points + line + i * stride, 1});
    }
  }
  return {points, 3 * points, entries};
}

TEST(Cluster, PutsEveryRowInOneGroup) {
  for (const double density : {0.0, 0.05, 0.4, 1.0}) {
    std::vector<int> rows;
    for (const Group& group :
         cluster(product_of(random_operator(45, 30, density)), 8, [](int n) { return n + 2.0; })) {
      EXPECT_LE(group.rows.size(), 8);
      rows.insert(rows.end(), group.rows.begin(), group.rows.end());
    }
    std::vector<int> all(45);
    std::iota(all.begin(), all.end(), 0);
    EXPECT_THAT(rows, testing::UnorderedElementsAreArray(all));
  }
}

// Eight rows in a 2 x 2 x 2 cube use 12 lines; any other eight use more.
TEST(Cluster, GrowsCubesOnATensorProduct) {
  EXPECT_THAT(cluster(product_of(cube_divergence(4)), 8),
              Each(Field(&Group::columns, SizeIs(12 * 4))));
}

TEST(Cluster, EndsAGroupWhereAnotherRowWouldCostMore) {
  std::vector<Operator::Entry> blocks;
  for (int row = 0; row < 21; ++row) {
    for (int i = 0; i < 7; ++i) blocks.push_back({row, row % 3 * 7 + i, 1});
  }
  const auto groups = cluster(product_of({21, 21, blocks}), 8, [](int columns) { return columns; });
  EXPECT_THAT(groups, testing::AllOf(SizeIs(3), Each(Field(&Group::columns, SizeIs(7)))));
}

}  // namespace
}  // namespace kiln::test
