#pragma once

#include <functional>
#include <vector>

#include "ops/matmul/product.hpp"

namespace kiln::matmul {

/// Rows of A that are computed together, because they use much the same rows of B.
struct Group {
  std::vector<int> rows;     ///< Each follows those that it shares most with.
  std::vector<int> columns;  ///< Their union, in order of first use.
};

/// What a group costs a kernel, given how many columns it uses.
using GroupCost = std::function<double(int columns)>;

/// Puts every row into one group of `size`, greedily keeping the unions small. With a `cost`, a
/// group ends early where that makes it cheaper for each of its rows.
std::vector<Group> cluster(const Product& product, int size, const GroupCost& cost = {});
/// The same, but keeps each `run` of consecutive rows together. A group's rows ascend.
std::vector<Group> cluster_runs(const Product& product, int run, int size, const GroupCost& cost);

}  // namespace kiln::matmul
