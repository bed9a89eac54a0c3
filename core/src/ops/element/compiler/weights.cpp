#include "ops/element/compiler/weights.hpp"

#include "numeric.hpp"
#include "ops/element/structure/block.hpp"

namespace kiln::element::compiler {
namespace {

constexpr int side = 8;

/// Sixteen threads read four columns of the rows 0, 1, 4 and 5, say, or the transpose of that.
/// These bits put both into sixteen different banks.
template <class Number>
Number place_in_square(const Number& row, const Number& column) {
  return (column & 1) | (row & 1) << 1 | ((row ^ column) & 6) << 1 | (row & 6) << 3;
}

}  // namespace

void Weights::add(const Graph& graph, int number, const Core& core) {
  if (entries_.contains(number)) return;
  const Constant& matrix = graph.matrices[number];
  const Constant transpose = structure::transposed(matrix);
  for (const auto& [other, entry] : entries_) {
    if (graph.matrices[other] != transpose) continue;
    entries_.emplace(number, Entry{entry.first, entry.column_stride, entry.row_stride, true});
    return;
  }

  const auto padded = [&](int length) { return round_up(length, core.tile_places()); };
  const Entry entry{static_cast<int>(values_.size()), side * padded(matrix.columns), side * side,
                    false};
  values_.resize(entry.first + padded(matrix.rows()) * padded(matrix.columns));
  for (int row = 0; row < matrix.rows(); ++row) {
    structure::for_row(matrix, row, [&](int column, double value) {
      values_[entry.first + row / side * entry.row_stride + column / side * entry.column_stride +
              place_in_square(row % side, column % side)] = value;
    });
  }
  entries_.emplace(number, entry);
}

tiles::Index Weights::index_of(int matrix, const tiles::Value& part, int tile, int slot,
                               const tiles::Value& thread, const Core& core) const {
  const Entry& entry = entries_.at(matrix);
  const tiles::Value member = thread % core.threads();
  const tiles::Value row = core.weight_row_of(member);
  const int first_column = slot * Core::quarters;
  const tiles::Value column = core.quarter_of(member) + first_column % side;
  const tiles::Value within = entry.is_transposed ? place_in_square(column, row % side)
                                                  : place_in_square(row % side, column);
  const int squares = core.tile_places() / side;
  return {
      within + (row / side + part * squares) * entry.row_stride,
      entry.first + tile * squares * entry.row_stride + first_column / side * entry.column_stride};
}

}  // namespace kiln::element::compiler
