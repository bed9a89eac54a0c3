// A product's operands: what it declares of them, and how views of any axes come to fit that.
#pragma once

#include <vector>

#include "kiln/matmul.hpp"
#include "plans/operation.hpp"

namespace kiln::matmul {

/// What products have in common, whichever way they apply their operators.
class ProductOperation : public Operation {
 public:
  /// Checks all of the description but the operators' values and the factors.
  explicit ProductOperation(const Matmul& matmul);

  DType dtype() const final { return dtype_; }
  Signature signature() const final;
  std::optional<std::vector<View>> arrange(std::span<const View> views) const final;
  void check(std::span<const View> operands, std::span<const double> scalars) const final;

 protected:
  const ProductLayout& layout() const { return layout_; }

 private:
  DType dtype_;
  ProductLayout layout_;
  std::size_t scalars_;
  std::vector<std::int64_t> rows_;  // Of each B, and then of C.
};

/// Rounds a number to a product's type, in which it must be finite.
double finite_in(DType dtype, double value, std::string_view what);

}  // namespace kiln::matmul
