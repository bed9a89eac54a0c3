// Matrices that are known only to within some slack, and their parts.
#pragma once

#include <span>
#include <vector>

#include "ops/element/graph.hpp"

namespace kiln::element::structure {

/// A matrix that something else may replace, if each row moves by at most its slack in the 1-norm.
struct Block {
  const Constant& matrix;
  std::vector<double> slack;
};

/// Calls `visit(column, value)` for each non-zero of a row.
void for_row(const Constant& matrix, int row, const auto& visit) {
  for (int k = matrix.row_starts[row]; k < matrix.row_starts[row + 1]; ++k)
    visit(matrix.entry_columns[k], matrix.entry_values[k]);
}

double row_norm(const Constant& matrix, int row);
/// A block whose slack is this fraction of each row's norm.
Block relative_block(const Constant& matrix, double tolerance);

struct Entry {
  int row = 0;
  int column = 0;
  double value = 0;
};
/// By absolute value.
Entry largest_entry(const Constant& matrix);

Constant identity(int size);
Constant transposed(const Constant& matrix);
Constant scaled(Constant matrix, double factor);
Constant kronecker(const Constant& slow, const Constant& fast);

/// 1 if a half turn leaves the matrix as it is, -1 if it negates it, and otherwise 0. Interpolation
/// and differentiation between symmetric points have these parities.
int parity_of(const Constant& matrix);
/// The nearest matrix that has this parity.
Constant with_parity(const Constant& matrix, int parity);

/// The most by which a row of `other` differs from the block's, as a multiple of the row's slack.
double excess(const Block& block, const Constant& other);

/// Without the entries that are too small to matter, in the rows where together they are within
/// this share of the slack.
Constant denoised(const Block& block, double share);

/// Takes parts out of one block, in a time that depends only on the rows taken.
class Cutter {
 public:
  Cutter(const Constant& matrix, std::span<const double> slack)
      : matrix_(matrix), slack_(slack), places_(matrix.columns, -1) {}

  /// The columns ascend.
  Constant cut(const Indices& rows, const Indices& columns);
  std::vector<double> slack_of(const Indices& rows) const;

 private:
  const Constant& matrix_;
  std::span<const double> slack_;
  Indices places_;  ///< Of the matrix's columns in the part, or -1.
};

}  // namespace kiln::element::structure
