/// @file
/// Kronecker products of operators.
#pragma once

#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include "kiln/export.hpp"
#include "kiln/operator.hpp"

namespace kiln {

/// A Kronecker product, kept as its factors. As in NumPy, the first factor's index is the slowest.
class KILN_API Kron {
 public:
  /// An operator is a product of one factor.
  Kron(Operator factor) { factors_.push_back(std::move(factor)); }
  explicit Kron(std::span<const Kron> parts);

  std::int64_t rows() const;
  std::int64_t columns() const;
  std::span<const Operator> factors() const { return factors_; }

 private:
  std::vector<Operator> factors_;
};

/// Of operators, or of other products.
template <class... Rest>
Kron kron(const Kron& first, const Rest&... rest) {
  return Kron(std::vector<Kron>{first, rest...});
}

KILN_API Operator transpose(const Operator& matrix);
KILN_API Kron transpose(const Kron& product);

}  // namespace kiln
