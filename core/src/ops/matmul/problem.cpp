#include "ops/matmul/problem.hpp"

#include <algorithm>
#include <cmath>

#include "ops/matmul/views.hpp"

namespace kiln {
namespace {

bool folds_safely(const Matmul& matmul) {
  const auto stays_normal = [&](const Operator::Entry& entry) {
    const double folded = matmul.alpha * entry.value;
    return matmul.dtype == DType::f32 ? std::isnormal(static_cast<float>(folded))
                                      : std::isnormal(folded);
  };
  return matmul.alpha == 0 || std::ranges::all_of(matmul.a, [&](const Operator& a) {
           return std::ranges::all_of(a.entries(), stays_normal);
         });
}

}  // namespace

matmul::Product make_product(const Matmul& matmul) {
  using matmul::finite_in;
  matmul::Product product{.dtype = matmul.dtype,
                          .layout = matmul.layout,
                          .scalars = static_cast<std::int32_t>(matmul.scalars)};
  const double alpha = product.scalars > 0 ? -1.5 : finite_in(matmul.dtype, matmul.alpha, "alpha");
  const bool fold = product.scalars == 0 && folds_safely(matmul);
  product.alpha = fold ? 1 : alpha;
  product.beta = product.scalars > 1 ? 0.5 : finite_in(matmul.dtype, matmul.beta, "beta");

  const std::int64_t rows = matmul.a.front().rows();
  std::vector<std::span<const Operator::Entry>> unread;
  for (const Operator& a : matmul.a) {
    product.term_columns.push_back(static_cast<std::int32_t>(a.columns()));
    unread.push_back(a.entries());
  }

  for (int row = 0; row < rows; ++row) {
    int first_column = 0;
    for (int term = 0; term < product.terms(); ++term) {
      for (auto& rest = unread[term]; !rest.empty() && rest[0].row == row; rest = rest.subspan(1)) {
        const double scaled = fold ? matmul.alpha * rest[0].value : rest[0].value;
        const double value = finite_in(matmul.dtype, scaled, "an entry of the operator");
        if (value == 0) continue;
        product.entry_columns.push_back(first_column + rest[0].column);
        product.entry_values.push_back(value);
      }
      first_column += product.term_columns[term];
    }
    product.row_starts.push_back(static_cast<std::int32_t>(product.entry_columns.size()));
  }
  return product;
}

std::int64_t columns_for(const matmul::Product& product, std::uint64_t bytes) {
  const std::uint64_t column_bytes = size_of(product.dtype) * (product.rows() + product.columns());
  return static_cast<std::int64_t>(bytes / column_bytes / 1024 * 1024 + 256);
}

}  // namespace kiln
