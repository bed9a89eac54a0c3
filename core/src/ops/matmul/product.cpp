#include "ops/matmul/product.hpp"

#include <algorithm>
#include <numeric>

#include "ops/record.hpp"

namespace kiln::matmul {

int Product::columns() const { return std::reduce(term_columns.begin(), term_columns.end()); }

double Product::at(int row, int column) const {
  const auto used = columns_of(row);
  const bool dense_so_far = column < std::ssize(used) && used[column] == column;
  const auto found = dense_so_far ? used.begin() + column : std::ranges::lower_bound(used, column);
  return found != used.end() && *found == column ? values_of(row)[found - used.begin()] : 0;
}

Product::Source Product::source_of(int column) const {
  int term = 0;
  while (column >= term_columns[term]) column -= term_columns[term++];
  return {term, column};
}

std::vector<int> Product::columns_used_by(std::span<const int> some_rows) const {
  std::vector<char> seen(columns());
  std::vector<int> used;
  for (const int row : some_rows) {
    if (used.size() == seen.size()) break;
    for (const int column : columns_of(row)) {
      if (std::exchange(seen[column], 1) == 0) used.push_back(column);
    }
  }
  return used;
}

std::vector<int> Product::used_columns() const {
  std::vector<int> all_rows(rows());
  std::iota(all_rows.begin(), all_rows.end(), 0);
  std::vector<int> used = columns_used_by(all_rows);
  std::ranges::sort(used);
  return used;
}

std::int64_t Product::bytes_per_column() const {
  const std::int64_t passes_over_c = beta == 0 ? 1 : 2;
  return element_bytes() * (std::ssize(used_columns()) + passes_over_c * rows());
}

Bytes Product::table_of(std::span<const double> values) const {
  return dtype == DType::f64 ? bytes_of(values)
                             : bytes_of<float>(std::vector<float>(values.begin(), values.end()));
}

Problem to_problem(const Product& product) { return {"matmul", wire::encode(product)}; }

Product to_product(const Problem& problem) { return record_of<Product>(problem, "matmul"); }

Parameters features(const Product& product) {
  const std::int64_t rows = product.rows();
  const std::int64_t columns = std::ssize(product.used_columns());
  const std::int64_t nonzeros = product.nonzeros();
  return {
      {"element_bytes", product.element_bytes()},
      {"m", rows},
      {"k", columns},
      {"nonzeros", nonzeros},
      {"terms", product.terms()},
      {"reads_c", product.beta != 0 ? 1 : 0},
      {"transposed", product.transposed()},
      {"column_bytes", (product.rows() + product.columns()) * product.element_bytes()},
      {"density_percent", 100 * nonzeros / std::max<std::int64_t>(rows * columns, 1)},
      {"output_percent", 100 * rows / (rows + columns)},
      {"intensity", nonzeros * product.element_bytes() / product.bytes_per_column()},
  };
}

}  // namespace kiln::matmul
