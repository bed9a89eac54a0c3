// The hyperbolic functions from expm1, and their inverses from log1p, in forms that do not cancel.
#include "codegen/elementary/exponential.hpp"
#include "codegen/elementary/logarithm.hpp"

namespace kiln::builder {
namespace elementary {
namespace {

Value scalar_sinh(const Value& x, const Format& format) {
  const auto [part, scale] = scaled_expm1(abs(x), format);
  return copysign((part + quotient(part, part + 1, format)) * (0.5 * scale), x);
}

Value scalar_cosh(const Value& x, const Format& format) {
  const auto [part, scale] = scaled_expm1(abs(x), format);
  return (part + (1 + quotient(1, part + 1, format))) * (0.5 * scale);
}

Value scalar_tanh(const Value& x, const Format& format) {
  const Value part = scaled_expm1(2 * abs(x), format).part;
  return copysign(quotient(part, part + 2, format), x);
}

/// log1p(argument), where the argument tends to 2 a. For an `a` so large that adding 1 changes
/// nothing, the argument may have overflowed, and is not used.
Value log1p_or_asymptote(const Value& argument, const Value& a, const Format& format) {
  const Value is_large = a > std::ldexp(1.0, format.fraction_bits + 2);
  return log1p_doubled(select(is_large, a, argument), is_large.to(format.real), format);
}

Value scalar_asinh(const Value& x, const Format& format) {
  const Value a = abs(x);
  const Value argument = fma(a, quotient(a, 1 + root(fma(a, a, 1), format), format), a);
  return copysign(log1p_or_asymptote(argument, a, format), x);
}

Value scalar_acosh(const Value& x, const Format& format) {
  const Value excess = abs(x) - 1;  // `abs` keeps a product in x from being fused with the 1.
  const Value argument = excess + root(fma(excess, excess, 2 * excess), format);
  return select(x < 1, NAN, log1p_or_asymptote(argument, x, format));
}

Value scalar_atanh(const Value& x, const Format& format) {
  const Value a = abs(x);
  const Value inside = 0.5 * log1p_doubled(2 * fma(a, quotient(a, 1 - a, format), a), 0, format);
  return copysign(select(a < 1, inside, select(equal(a, 1), INFINITY, NAN, format.real)), x);
}

}  // namespace
}  // namespace elementary

using namespace elementary;

Value sinh(const Value& x) { return by_lane("sinh", x, scalar_sinh); }
Value cosh(const Value& x) { return by_lane("cosh", x, scalar_cosh); }
Value tanh(const Value& x) { return by_lane("tanh", x, scalar_tanh); }
Value asinh(const Value& x) { return by_lane("asinh", x, scalar_asinh); }
Value acosh(const Value& x) { return by_lane("acosh", x, scalar_acosh); }
Value atanh(const Value& x) { return by_lane("atanh", x, scalar_atanh); }

}  // namespace kiln::builder
