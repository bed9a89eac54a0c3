#include "unit/products.hpp"

#include <numeric>

namespace kiln::test {

matmul::Product product_of(const Operator& a, DType dtype, double beta) {
  matmul::Product product{
      .dtype = dtype, .beta = beta, .term_columns = {static_cast<std::int32_t>(a.columns())}};
  product.row_starts.resize(a.rows() + 1);
  for (const auto& [row, column, value] : a.entries()) {
    ++product.row_starts[row + 1];
    product.entry_columns.push_back(column);
    product.entry_values.push_back(dtype == DType::f32 ? static_cast<float>(value) : value);
  }
  std::partial_sum(product.row_starts.begin(), product.row_starts.end(),
                   product.row_starts.begin());
  return product;
}

}  // namespace kiln::test
