#include "ops/matmul/reference.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

namespace kiln::matmul {

using F64 = std::numeric_limits<double>;
using F32 = std::numeric_limits<float>;

/// The contract says nothing of a sum that may overflow.
constexpr long double unbounded = F64::infinity();

Reference::Reference(const Product& product, std::span<const double> b,
                     std::span<const double> old_c) {
  const double epsilon = product.dtype == DType::f64 ? F64::epsilon() : F32::epsilon();
  const double tiny = product.dtype == DType::f64 ? F64::min() : F32::min();
  const double largest = product.dtype == DType::f64 ? F64::max() : F32::max();
  const std::size_t width = old_c.size() / product.rows();

  for (int row = 0; row < product.rows(); ++row) {
    const auto columns = product.columns_of(row);
    const auto values = product.values_of(row);
    for (std::size_t j = 0; j < width; ++j) {
      long double sum = 0;
      long double size = 0;
      for (std::size_t e = 0; e < columns.size(); ++e) {
        const long double term = static_cast<long double>(values[e]) * b[columns[e] * width + j];
        sum += term;
        size += std::abs(term);
      }
      const long double old =
          product.beta == 0 ? 0 : static_cast<long double>(product.beta) * old_c[row * width + j];
      values_.push_back(product.alpha * sum + old);
      const long double scaled = std::abs(product.alpha) * size + std::abs(old);
      const bool may_overflow = std::max(size, scaled) > largest / 2;
      bounds_.push_back(may_overflow ? unbounded
                                     : (columns.size() + 3) * (epsilon * scaled + tiny));
    }
  }
}

double Reference::worst_error(std::span<const double> c) const {
  long double worst = 0;
  for (std::size_t i = 0; i < values_.size(); ++i) {
    if (bounds_[i] == unbounded) continue;
    if (!std::isfinite(c[i])) return F64::infinity();
    worst = std::max(worst, std::abs(c[i] - values_[i]) / bounds_[i]);
  }
  return static_cast<double>(worst);
}

}  // namespace kiln::matmul
