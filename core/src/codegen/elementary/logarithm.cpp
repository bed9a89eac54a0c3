// With x = 2^e * (1 + f), log(x) is e * ln(2) + 2 * atanh(s) for s = f / (2 + f). Since |s| is
// under 0.172, the series of atanh is short.
#include "codegen/elementary/logarithm.hpp"

#include <cstdint>

#include "codegen/elementary/series.hpp"

namespace kiln::builder {
namespace elementary {
namespace {

constexpr Constant log2_of_e{std::numbers::log2e, 0x1.777d0ffda0d24p-56};
constexpr Constant log10_of_e{std::numbers::log10e, 0x1.95355baaafad3p-57};
constexpr Constant log10_of_2{0x1.34413509f79ffp-2, -0x1.9dc1da994fd21p-59};
constexpr Constant two_thirds{2.0 / 3, 0x1p-53 / 3};

/// log(1 + f) as f and a small correction, so that s need not be exact.
class Correction {
 public:
  /// The first term that is left out is under a tenth of an ulp.
  Correction(const Value& f, const Format& format)
      : f_(f),
        s_(f / (f + 2)),
        s2_(s_ * s_),
        series_(polynomial(s2_, format.pick(4, 10), [](int i) { return 2.0 / (2 * i + 3); })) {}

  Value plus(const Value& addend) const { return fma(s_, fma(s2_, series_, -f_), addend); }

 private:
  Value f_, s_, s2_, series_;
};

Value natural_log(const Decomposed& x, const Format& format) {
  const Constant step = format.split(ln2);
  const Correction correction(x.f, format);
  return fma(x.e, step.high, x.f + correction.plus(x.e * step.low));
}

/// `regular` if x is positive and finite, and otherwise what any logarithm of x is.
Value or_special_log(const Value& x, const Value& regular) {
  const Value is_regular = (x > 0) & (x < INFINITY);
  return select(is_regular, regular, select(equal(x, 0), -INFINITY, select(x > 0, x, NAN)));
}

/// In the base in which 2 and e have these logarithms.
Value log_in_base(const Value& x, const Constant& of_2, const Constant& of_e,
                  const Format& format) {
  const Constant step = format.split(of_2);
  const Constant slope = format.split(of_e);
  const auto [e, f] = decompose(x, format);
  const Value small = fma(Correction(f, format).plus(0), slope.high, f * slope.low);
  const Value fraction = fma(f, slope.high, fma(e, step.low, small));
  return or_special_log(x, fma(e, step.high, fraction));
}

Value scalar_log(const Value& x, const Format& format) {
  return or_special_log(x, natural_log(decompose(x, format), format));
}
Value scalar_log2(const Value& x, const Format& format) {
  return log_in_base(x, {1}, log2_of_e, format);
}
Value scalar_log10(const Value& x, const Format& format) {
  return log_in_base(x, log10_of_2, log10_of_e, format);
}
Value scalar_log1p(const Value& x, const Format& format) {
  return select(equal(x, 0), x, log1p_doubled(x, 0, format));
}

}  // namespace

Decomposed decompose(const Value& x, const Format& format) {
  const int shift = format.fraction_bits;
  const Value is_subnormal = x < format.least_normal();
  const Value normal = select(is_subnormal, x * std::ldexp(1.0, shift), x).bits_as(format.bits);
  const auto sqrt_half_bits =
      static_cast<std::uint64_t>(std::ldexp(format.bias - 2 + std::numbers::sqrt2, shift));
  const Value exponent = (normal - sqrt_half_bits).to(format.signed_bits) >> shift;
  const Value f = (normal - (exponent.to(format.bits) << shift)).bits_as(format.real) - 1;
  const Value e =
      exponent.to(Scalar::i32).to(format.real) - select(is_subnormal, shift, 0, format.real);
  return {e, f};
}

/// 2 * atanh(s) = 2 s + s^3 * (2/3 + s^2 * series), of which only the series may be narrow.
Wide wide_log(const Value& x, const Format& format) {
  const auto [e, f] = decompose(x, format);
  const Wide divisor = ordered_sum(2, f);
  const Value inverse = fast_divide(1, divisor.high);
  const Value estimate = rounded_product(f, inverse);
  const Value residual = fma(-estimate, divisor.low, fma(-estimate, divisor.high, f));
  const Wide s{estimate, residual * inverse};

  const Wide s2 = wide_product(s, s);
  constexpr double most_s2 = 0.0295;
  const Value series =
      economized(s2.high, most_s2, format.pick(3, 7), [](int i) { return 2.0 / (2 * i + 5); });
  const Constant first = format.split(two_thirds);
  const Wide factor = ordered_sum(first.high, fma(s2.high, series, fma(s2.low, series, first.low)));
  const Wide fraction =
      ordered_sum(Wide{2 * s.high, 2 * s.low}, wide_product(wide_product(s2, s), factor));

  const Constant step = format.split(ln2);
  const Wide sum = ordered_sum(wide_product(e, Wide{step.high, step.low}), fraction);
  return {or_special_log(x, sum.high), sum.low};
}

/// What the rounding of 1 + x lost goes back into f. Beyond 2^64 it no longer shows.
Value log1p_doubled(const Value& x, const Value& doublings, const Format& format) {
  const Value sum = x + 1;
  const Value lost = x - (sum - 1);
  const auto [e, f] = decompose(sum, format);
  const Value mended = fma(lost, power_of_two(-min(e, 64), format), f);
  return or_special_log(sum, natural_log({e + doublings, mended}, format));
}

}  // namespace elementary

using namespace elementary;

Value log(const Value& x) { return by_lane("log", x, scalar_log); }
Value log2(const Value& x) { return by_lane("log2", x, scalar_log2); }
Value log10(const Value& x) { return by_lane("log10", x, scalar_log10); }
Value log1p(const Value& x) { return by_lane("log1p", x, scalar_log1p); }

}  // namespace kiln::builder
