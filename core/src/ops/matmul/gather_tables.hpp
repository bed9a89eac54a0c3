// The operator as the gathering kernel's threads hold it.
//
// A team's threads share out the rows of A in turn, so that neighbours have neighbouring rows. A
// thread's rows are its rounds. In a round all threads have equally many entries, since shorter
// rows are padded with zeros.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "ops/matmul/product.hpp"

namespace kiln::matmul {

struct GatherLayout {
  int team_size;
  int teams;    ///< Each has its own columns of B, the first ones `pitch` apart in the slab.
  int threads;  ///< With those that only copy.
  int pitch;
  std::vector<int> term_starts;  ///< Of each term's rows within a column of the slab.

  /// By round, the entries of its longest row.
  std::vector<int> widths(const Product& product) const;
};

/// Both are by round, entry and thread.
struct GatherTables {
  std::vector<std::uint32_t> places;  ///< In the slab, in bytes, for the team's first column.
  std::vector<double> weights;
};

GatherTables make_gather_tables(const Product& product, const GatherLayout& layout);

}  // namespace kiln::matmul
