#include "kiln/kron.hpp"

#include <limits>

#include "fail.hpp"

namespace kiln {

Kron::Kron(std::span<const Kron> parts) {
  if (parts.empty()) reject("a Kronecker product needs at least one factor");
  constexpr std::int64_t most = std::numeric_limits<std::int32_t>::max();
  for (const Kron& part : parts) {
    if (rows() * part.rows() > most || columns() * part.columns() > most) {
      reject("a Kronecker product would be at least {} x {}, but a side can be at most {}",
             rows() * part.rows(), columns() * part.columns(), most);
    }
    factors_.insert(factors_.end(), part.factors_.begin(), part.factors_.end());
  }
}

std::int64_t Kron::rows() const {
  std::int64_t product = 1;
  for (const Operator& factor : factors_) product *= factor.rows();
  return product;
}

std::int64_t Kron::columns() const {
  std::int64_t product = 1;
  for (const Operator& factor : factors_) product *= factor.columns();
  return product;
}

Operator transpose(const Operator& matrix) {
  std::vector<Operator::Entry> entries(matrix.entries().begin(), matrix.entries().end());
  for (Operator::Entry& entry : entries) std::swap(entry.row, entry.column);
  return {matrix.columns(), matrix.rows(), std::move(entries)};
}

Kron transpose(const Kron& product) {
  std::vector<Kron> parts;
  for (const Operator& factor : product.factors()) parts.emplace_back(transpose(factor));
  return Kron(parts);
}

}  // namespace kiln
