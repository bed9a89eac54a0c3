// Powers and roots.
#include "codegen/elementary/exponential.hpp"
#include "codegen/elementary/logarithm.hpp"
#include "codegen/elementary/series.hpp"
#include "codegen/recording.hpp"

namespace kiln::builder {
namespace elementary {
namespace {

/// For n from 1 up.
template <class Number>
Number by_squaring(const Number& x, int n, Number (*multiply)(const Number&, const Number&)) {
  if (n == 1) return x;
  const Number half = by_squaring(x, n / 2, multiply);
  const Number square = multiply(half, half);
  return n % 2 == 0 ? square : multiply(square, x);
}

Wide wide_inverse(const Value& x) {
  const Value high = 1 / x;
  return {high, fma(-high, x, 1) * high};
}

/// Up to x^4, plain products stay within 2 ulp. Other powers carry their rounding errors along.
Value whole_power(const Value& x, int n) {
  if (n == 0) return constant_like(x, 1);
  if (n > 0 && n <= 4) return by_squaring<Value>(x, n, operator*);
  const Value a = abs(x);
  const auto [high, low] =
      by_squaring<Wide>(n > 0 ? Wide{a, 0} : wide_inverse(a), std::abs(n), wide_product);
  const Value magnitude = select(abs(low) < INFINITY, high + low, high);
  return n % 2 == 0 ? magnitude : copysign(magnitude, x);
}

/// exp(y * log|x|). The product's absolute error is the result's relative one, so it is wide.
Value scalar_pow(const Value& x, const Value& y, const Format& format) {
  // This even number takes even the neighbours of 1 out of range, so it can stand for infinity.
  const double huge = std::ldexp(1.0, format.fraction_bits + 12);
  const Value held = min_nan(max_nan(y, -huge), huge);
  const Value magnitude = exp_of_wide(wide_product(held, wide_log(abs(x), format)), format);

  const Value is_whole = equal(rint(y), y);
  const Value half = 0.5 * y;
  const Value is_odd = is_whole & not_equal(rint(half), half);
  const Value is_complex = (x < 0) & (x > -INFINITY) & !is_whole;
  const Value power = select(is_odd, copysign(magnitude, x), select(is_complex, NAN, magnitude));
  return select(equal(x, 1) | equal(y, 0), 1, power);
}

/// With |x| = 8^n * w, it refines an estimate of w^(-1/3), which takes no division. A last step of
/// Newton's method, on an exact residual, makes the root of a cube exact.
Value scalar_cbrt(const Value& x, const Format& format) {
  const auto inverse_root = [](const Value& shortfall_from_1, int terms) {
    return polynomial(shortfall_from_1, terms, [](int i) { return binomial_series(1.0 / 3, i); });
  };
  constexpr double cbrt2 = 1.26;  // For the rough estimate, which is within 1%.
  const Value a = abs(x);
  const auto [e, f] = decompose(a, format);
  const Value n = nearest_integer(e, 1.0 / 3, format);
  const Value odd_doublings = fma(n, -3, e);  // -1, 0 or 1.
  const Value w = (f + 1) * power_of_two(odd_doublings, format);
  const Value rough =
      inverse_root(-f, 4) * select(odd_doublings < 0, cbrt2, fma(odd_doublings, 1 / cbrt2 - 1, 1));
  const Value inverse = rough * inverse_root(fma(-w * rough, rough * rough, 1), format.pick(3, 6));

  const Value inverse_square = inverse * inverse;
  const Value estimate = w * inverse_square;
  const Wide square = wide_product(estimate, estimate);
  const Value residual = fma(-estimate, square.low, fma(-estimate, square.high, w));
  const Value refined = fma(residual, inverse_square * (1.0 / 3), estimate);
  return select((a > 0) & (a < INFINITY), copysign(refined * power_of_two(n, format), x), x);
}

Value scalar_hypot(const Value& x, const Value& y, const Format& format) {
  const Value a = abs(x);
  const Value b = abs(y);
  const Value larger = max(a, b);
  const Value scale = normalizer(larger, format);
  const Value p = larger * scale;
  const Value q = min_nan(a, b) * scale;
  const Value length = root(fma(p, p, q * q), format) * normalizer(scale, format);
  return select(equal(larger, INFINITY), larger, length);
}

}  // namespace
}  // namespace elementary

using namespace elementary;

Value pow(const Value& x, const Value& y) {
  constexpr int most_multiplied = 16;
  const double n = detail::Recording::operand_of(y).real;
  if (detail::Recording::is_host_number(y) && n == std::trunc(n) &&
      std::abs(n) <= most_multiplied) {
    return by_lane("pow", x, [n](const Value& lane, const Format&) {
      return whole_power(lane, static_cast<int>(n));
    });
  }
  return by_lane("pow", x, y, scalar_pow);
}

Value cbrt(const Value& x) { return by_lane("cbrt", x, scalar_cbrt); }
Value hypot(const Value& x, const Value& y) { return by_lane("hypot", x, y, scalar_hypot); }

}  // namespace kiln::builder
