// Splits a matrix into two Kronecker factors.
//
// Write a row's number as (i, k) and a column's as (j, l). The matrix is a product if entry
// ((i, k), (j, l)) is slow[i, j] * fast[k, l]. So the entries that share (k, l) with a large one,
// the pivot, give the slow factor, and those that share (i, j) with it give the fast one.
#pragma once

#include <optional>
#include <vector>

#include "ops/element/structure/block.hpp"

namespace kiln::element::structure {

/// Evenly spaced rows or columns.
struct Range {
  int first;
  int count;
  int step = 1;

  int operator[](int k) const { return first + k * step; }
  Indices indices() const { return index_run(first, count, step); }
};

/// The shape of the fast factor.
struct Split {
  int rows;
  int columns;
};

std::vector<int> divisors_of(int number);

/// The splits of a part of a block that a few of its entries do not rule out. This is cheap.
std::vector<Split> plausible_splits(const Block& block, Range rows, Range columns);

/// Each factor has the slack that it could use if the other used none.
struct Factors {
  Constant slow;
  Constant fast;
  std::vector<double> slow_slack;
  std::vector<double> fast_slack;
};

/// Factors whose product is within the block's slack, if there are any.
std::optional<Factors> factorise(const Block& block, Split split);

}  // namespace kiln::element::structure
