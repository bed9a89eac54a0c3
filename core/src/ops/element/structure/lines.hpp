// Finds the small blocks that a sparse matrix repeats, such as the lines of a hexahedron.
#pragma once

#include <vector>

#include "ops/element/structure/block.hpp"

namespace kiln::element::structure {

/// Copies of one matrix that share no row and no column, so that one pass applies them all.
struct Layer {
  Constant matrix;
  std::vector<double> slack;
  int outer;
  int inner;
  Indices rows;  ///< Of the whole, in the order (outer, the copy's row, inner).
  Indices columns;
};

enum class Grouping {
  connected,  ///< A block is the rows and columns that its entries link.
  parallel,   ///< The same, but a layer's blocks all run the same way: their rows are spaced alike.
  rows,       ///< A block is the rows whose entries lie in the same columns. Blocks share columns.
  columns,    ///< The same, transposed.
};

/// Layers that together hold each entry once. There are none if it would take many. Blocks count as
/// equal if they are within this share of the slack, in some order of their rows and columns.
std::vector<Layer> find_layers(const Block& block, Grouping grouping, double share);

}  // namespace kiln::element::structure
