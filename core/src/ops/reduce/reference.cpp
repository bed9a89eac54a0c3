#include "ops/reduce/reference.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

namespace kiln::reduce {
namespace {

template <class T>
long double bound_in(std::int64_t terms, long double magnitude) {
  using Limits = std::numeric_limits<T>;
  return (std::min<std::int64_t>(terms, 100) + 10) * magnitude * Limits::epsilon() +
         static_cast<long double>(terms) * Limits::min();
}

}  // namespace

bool Reference::is_sum() const {
  return op_ != Reduction::min && op_ != Reduction::max && op_ != Reduction::max_abs;
}

long double Reference::term(long double x, long double y) const {
  if (op_ == Reduction::error_norm) x /= tolerances_.atol + tolerances_.rtol * std::abs(y);
  if (op_ == Reduction::error_norm || op_ == Reduction::sum_squares) return x * x;
  if (op_ == Reduction::dot) return x * y;
  return op_ == Reduction::max_abs ? std::abs(x) : x;
}

void Reference::add(double x, double y, std::int64_t times) {
  if (times == 0) return;
  const long double t = term(x, y);
  if (is_sum()) {
    value_ += times * t;
    magnitude_ += times * std::abs(t);
  } else if (terms_ == 0 || std::isnan(t) || (op_ == Reduction::min ? t < value_ : t > value_)) {
    value_ = t;
  }
  terms_ += times;
}

double Reference::error_of(double result) const {
  if (result == value_ || (std::isnan(result) && std::isnan(value_))) return 0;
  const double largest =
      dtype_ == DType::f64 ? std::numeric_limits<double>::max() : std::numeric_limits<float>::max();
  if (!std::isfinite(result) && magnitude_ > largest) return 0;  // A partial sum may overflow.
  if (!is_sum() || std::isnan(result) || !std::isfinite(value_))
    return std::numeric_limits<double>::infinity();
  const long double bound = dtype_ == DType::f64 ? bound_in<double>(terms_, magnitude_)
                                                 : bound_in<float>(terms_, magnitude_);
  return static_cast<double>(std::abs(result - value_) / bound);
}

}  // namespace kiln::reduce
