// With x = n * ln(2) + r, exp(x) is 2^n * exp(r), and the series of exp(r) is short.
#include "codegen/elementary/exponential.hpp"

#include "codegen/elementary/series.hpp"

namespace kiln::builder {
namespace elementary {
namespace {

/// The first term that is left out is under a tenth of an ulp.
int exp_terms(const Format& format) { return format.pick(8, 14); }
/// 2^-n rounds to 0 from here on, and 2^n overflows.
int exponent_limit(const Format& format) { return format.bias + format.fraction_bits + 2; }

Value clamp_nan(const Value& x, double least, double most) {
  return min_nan(max_nan(x, least), most);
}

/// 2^n times what `factor` records. 2^n comes in two halves, so that neither overflows and a
/// subnormal result is rounded once.
Value times_power_of_two(const Value& n, const Format& format,
                         const std::function<Value()>& factor) {
  const Value half = nearest_integer(n, 0.5, format);
  const Value partial = factor() * power_of_two(half, format);
  return partial * power_of_two(n - half, format);
}

Value exp_of_parts(const Value& n, const Value& r, const Format& format) {
  return times_power_of_two(n, format,
                            [&] { return polynomial(r, exp_terms(format), inverse_factorial); });
}

/// exp(x) = 2^n * (1 + linear + rest), in which only `rest` has been rounded, and is under 0.07.
struct Expansion {
  Value n;
  Value linear;
  Value rest;
};

Expansion expand(const Wide& x, const Format& format) {
  const Constant step = format.split(ln2);
  const Value n = nearest_integer(x.high, std::numbers::log2e, format);
  const Value linear = fma(n, -step.high, x.high);
  const Value low = fma(n, -step.low, x.low);
  const Value r = linear + low;
  const Value series =
      polynomial(r, exp_terms(format) - 1, [](int i) { return inverse_factorial(i + 2); });
  return {n, linear, fma(r * r, series, low)};
}

Value scalar_expm1(const Value& x, const Format& format) {
  const auto [part, scale] = scaled_expm1(x, format);
  return select(equal(x, 0), x, part * scale);
}

}  // namespace

Value exp_of_wide(const Wide& x, const Format& format) {
  const double limit = exponent_limit(format) * std::numbers::ln2;
  const Value low = select(abs(x.high) < limit, x.low, 0);
  const Expansion e = expand({clamp_nan(x.high, -limit, limit), low}, format);
  const Wide leading = ordered_sum(1, e.linear);
  return times_power_of_two(e.n, format, [&] { return leading.high + (leading.low + e.rest); });
}

ScaledExpm1 scaled_expm1(const Value& x, const Format& format) {
  constexpr int far = 64;
  const Value clamped = clamp_nan(x, -far * ln2.high, (format.bias + 3) * ln2.high);
  const auto [n, linear, rest] = expand({clamped, 0}, format);
  const Value near = min(n, far);
  const Value power = power_of_two(near, format);
  return {fma(power, rest, fma(power, linear, power - 1)), power_of_two(n - near, format)};
}

}  // namespace elementary

using namespace elementary;

Value exp(const Value& x) {
  const Format& format = format_of(x, "exp");
  const Constant step = format.split(ln2);
  const double limit = exponent_limit(format) * std::numbers::ln2;
  const Value clamped = clamp_nan(x, -limit, limit);
  const Value n = nearest_integer(clamped, std::numbers::log2e, format);
  return exp_of_parts(n, fma(n, -step.low, fma(n, -step.high, clamped)), format);
}

Value exp2(const Value& x) {
  const Format& format = format_of(x, "exp2");
  const Constant step = format.split(ln2);
  const Value clamped = clamp_nan(x, -exponent_limit(format), exponent_limit(format));
  const Value n = nearest_integer(clamped, 1, format);
  const Value fraction = clamped - n;
  return exp_of_parts(n, fma(fraction, step.high, fraction * step.low), format);
}

Value expm1(const Value& x) { return by_lane("expm1", x, scalar_expm1); }

}  // namespace kiln::builder
