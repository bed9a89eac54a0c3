#pragma once

#include <span>

#include "ops/cholesky/task.hpp"

namespace kiln::cholesky {

/// One matrix's operands on the host, densely packed. Those that the step lacks are empty.
struct HostOperands {
  std::span<const double> a;
  std::span<const double> l;
  std::span<const double> b;
  std::span<const double> x;
};

/// The worse residual of L and X, as a fraction of the numerical contract's bound. Infinite if
/// either holds NaN.
double worst_error(const Task& task, const HostOperands& operands);

}  // namespace kiln::cholesky
