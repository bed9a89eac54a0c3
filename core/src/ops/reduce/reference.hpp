// A reduction on the host, and the numerical contract that results are held to.
#pragma once

#include <cstdint>

#include "kiln/reduce.hpp"

namespace kiln::reduce {

/// One result, in extended precision.
class Reference {
 public:
  Reference(Reduction op, DType dtype, Tolerances tolerances)
      : op_(op), dtype_(dtype), tolerances_(tolerances) {}

  /// Takes in the term of two elements, `times` over. Only two inputs make use of `y`.
  void add(double x, double y, std::int64_t times = 1);

  /// As a fraction of the contract's bound. An extreme that is not exact is infinitely wrong, and
  /// so is a NaN that no term explains.
  double error_of(double result) const;

 private:
  long double term(long double x, long double y) const;
  bool is_sum() const;

  Reduction op_;
  DType dtype_;
  Tolerances tolerances_;
  long double value_ = 0;
  long double magnitude_ = 0;
  std::int64_t terms_ = 0;
};

}  // namespace kiln::reduce
