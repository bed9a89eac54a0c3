#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "kiln/buffer.hpp"
#include "kiln/operator.hpp"
#include "kiln/plan.hpp"
#include "kiln/stream.hpp"

namespace kiln {

/// `C = alpha * (a[0]*B0 + a[1]*B1 + ...) + beta * C`, in one pass.
struct Matmul {
  static constexpr std::size_t max_terms = 8;
  static constexpr std::int64_t max_columns = 2'147'483'647;

  std::vector<Operator> a;
  DType dtype = DType::f64;
  double alpha = 1;
  double beta = 0;
  /// The n to choose for; 0 for one that fills the device. The plan serves any n.
  std::int64_t columns = 0;
};

/// A product's compiled kernels, for any n, leading dimension and alignment.
class KILN_API MatmulPlan : public detail::Plan {
 public:
  using Plan::Plan;

  /// Checks the operands and prepares the launch. Compiles nothing.
  Launch bind(std::span<const Matrix> b, const Matrix& c) const;
  Launch bind(const Matrix& b, const Matrix& c) const { return bind(std::span(&b, 1), c); }
  /// The same for views that lie as matrices do: strided, of (n, rows), with adjacent elements.
  Launch bind(std::span<const View> b, const View& c) const;
  Launch bind(const View& b, const View& c) const { return bind(std::span(&b, 1), c); }
};

}  // namespace kiln
