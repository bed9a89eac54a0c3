#pragma once

#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include "kiln/matmul.hpp"
#include "kiln/sdk/generator.hpp"

namespace kiln {
void fields(auto& io, ProductLayout& l) { io(l.b, l.c, l.batch_axes); }
}  // namespace kiln

namespace kiln::matmul {

using Kind = ProductLayout::Kind;

/// Whether a column's entries lie side by side.
constexpr bool is_transposed(Kind kind) { return kind == Kind::packed || kind == Kind::padded; }
/// Whether a kernel may move several of such an operand's values at once, if it is aligned.
constexpr bool has_wide_accesses(Kind kind) {
  return kind == Kind::interleaved || kind == Kind::packed;
}
/// What the tile layer calls it.
constexpr Layout layout_of(Kind kind) {
  if (is_transposed(kind)) return {Layout::Kind::packed};
  return {kind == Kind::interleaved ? Layout::Kind::interleaved : Layout::Kind::strided};
}

/// `C = alpha * A * B + beta * C` as generators see it. The terms' operators stand side by side in
/// one sparse A, and their B arrays are stacked to match. Every number is exact in `dtype`.
struct Product {
  /// A row of one term's B.
  struct Source {
    int term;
    int row;
  };

  DType dtype = DType::f64;
  double alpha = 1;  ///< 1 unless folding it into the values would overflow or underflow.
  double beta = 0;
  std::vector<std::int32_t> term_columns;
  std::vector<std::int32_t> row_starts{0};
  std::vector<std::int32_t> entry_columns;  ///< Ascending within a row.
  std::vector<double> entry_values;         ///< None is zero.
  ProductLayout layout{};
  /// How many of alpha and beta come at bind. The members then hold values for scratch data.
  std::int32_t scalars = 0;

  int rows() const { return static_cast<int>(row_starts.size()) - 1; }
  int columns() const;
  int terms() const { return static_cast<int>(term_columns.size()); }
  int nonzeros() const { return row_starts.back(); }
  int element_bytes() const { return static_cast<int>(size_of(dtype)); }
  bool is_interleaved() const {
    return layout.b == Kind::interleaved && layout.c == Kind::interleaved;
  }
  /// How many of B and C are.
  int transposed() const {
    return (is_transposed(layout.b) ? 1 : 0) + (is_transposed(layout.c) ? 1 : 0);
  }

  std::span<const std::int32_t> columns_of(int row) const { return slice(entry_columns, row); }
  std::span<const double> values_of(int row) const { return slice(entry_values, row); }
  double at(int row, int column) const;
  Source source_of(int column) const;

  /// The columns that these rows use, in order of first use.
  std::vector<int> columns_used_by(std::span<const int> some_rows) const;
  /// The columns that any row uses, ascending.
  std::vector<int> used_columns() const;
  /// The least traffic for one column: the used rows of B, C written, and C read unless beta is 0.
  std::int64_t bytes_per_column() const;
  /// Values in the product's type, for a kernel to read.
  Bytes table_of(std::span<const double> values) const;

 private:
  template <class T>
  std::span<const T> slice(const std::vector<T>& entries, int row) const {
    return std::span(entries).subspan(row_starts[row], row_starts[row + 1] - row_starts[row]);
  }
};

void fields(auto& io, Product& p) {
  io(p.dtype, p.alpha, p.beta, p.term_columns, p.row_starts, p.entry_columns, p.entry_values,
     p.layout, p.scalars);
}

Problem to_problem(const Product& product);
/// Refuses a problem of another operation.
Product to_product(const Problem& problem);

/// What a config's conditions can ask about.
Parameters features(const Product& product);

}  // namespace kiln::matmul
