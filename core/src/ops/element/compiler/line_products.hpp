// Passes that each thread computes by itself.
#pragma once

#include "ops/element/compiler/places.hpp"

namespace kiln::element::compiler {

/// One row of a matrix times a line, with the matrix in the code. If `may_mirror`, a matrix that a
/// half turn leaves as it is, or negates, takes about half the products.
Value row_in_code(Builder& k, Scalar real, const Constant& matrix, int row, bool may_mirror,
                  const std::function<Value(int)>& line);

/// Each seat's point of a pass whose operand is in the arena, by a loop over a table of the matrix.
tiles::Tile rows_from_table(Frame& frame, const Places& places, int field);

}  // namespace kiln::element::compiler
