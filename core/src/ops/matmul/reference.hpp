#pragma once

#include <span>
#include <vector>

#include "ops/matmul/product.hpp"

namespace kiln::matmul {

/// The host's result for some columns, in extended precision, with the numerical contract's bounds.
class Reference {
 public:
  /// The arrays are row-major and equally wide, with the terms' B stacked.
  Reference(const Product& product, std::span<const double> b, std::span<const double> old_c);

  /// The worst error as a fraction of its bound; infinity for a result that is not finite.
  double worst_error(std::span<const double> c) const;

 private:
  std::vector<long double> values_;
  std::vector<long double> bounds_;
};

}  // namespace kiln::matmul
