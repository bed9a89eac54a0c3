// exp and log, from operations that every backend has. PTX has neither in f64, and the libraries of
// the C family differ from each other.
#include <cmath>
#include <numbers>
#include <vector>

#include "codegen/recording.hpp"
#include "fail.hpp"

namespace kiln::builder {
namespace {

struct Format {
  Scalar real;
  Scalar bits;
  Scalar signed_bits;
  int fraction_bits;
  int bias;
  double ln2_high;  ///< Rounded to the format,
  double ln2_low;   ///< and what that left out.
  /// Of each series: the first that is left out is under a tenth of an ulp.
  int exp_terms;
  int log_terms;

  /// Adding it rounds a number to an integer, which lands in the low bits of the sum.
  double rounder() const { return std::ldexp(1.5, fraction_bits); }
};

constexpr double ln2_as_float = std::numbers::ln2_v<float>;
constexpr Format binary32{Scalar::f32,
                          Scalar::u32,
                          Scalar::i32,
                          23,
                          127,
                          ln2_as_float,
                          std::numbers::ln2 - ln2_as_float,
                          8,
                          4};
constexpr Format binary64{Scalar::f64,       Scalar::u64,           Scalar::i64, 52, 1023,
                          std::numbers::ln2, 0x1.abc9e3b39803fp-56, 14,          10};

const Format& format_of(const Value& x, std::string_view function) {
  detail::Recording::of({x}, function);
  if (x.type().is_pointer() || !ir::is_float(x.type().scalar)) {
    reject("{} takes f32 or f64, not {}", function, detail::describe(x.type()));
  }
  return x.type().scalar == Scalar::f32 ? binary32 : binary64;
}

/// By Horner's rule, with `coefficient(i)` on `x^i`.
Value polynomial(const Value& x, int terms, double (*coefficient)(int)) {
  Value sum = coefficient(terms - 1);
  for (int i = terms - 2; i >= 0; --i) sum = fma(sum, x, coefficient(i));
  return sum;
}

double inverse_factorial(int n) {
  double factorial = 1;
  for (int i = 2; i <= n; ++i) factorial *= i;
  return 1 / factorial;
}

Value nearest_integer(const Value& x, double factor, const Format& format) {
  return fma(x, factor, format.rounder()) - format.rounder();
}

Value power_of_two(const Value& n, const Format& format) {
  const Value biased = (n + (format.rounder() + format.bias)).bits_as(format.bits);
  return (biased << format.fraction_bits).bits_as(format.real);
}

/// With x = 2^e * (1 + f), and 1 + f within a factor of sqrt(2) of 1: log(1 + f) = 2 * atanh(s) for
/// s = f / (2 + f). It is summed as f less a small correction, so that s need not be exact.
Value scalar_log(const Value& x, const Format& format) {
  const int shift = format.fraction_bits;
  const Value is_subnormal = x < std::ldexp(1.0, 1 - format.bias);
  const Value normal = select(is_subnormal, x * std::ldexp(1.0, shift), x).bits_as(format.bits);
  const auto sqrt_half_bits =
      static_cast<std::uint64_t>(std::ldexp(format.bias - 2 + std::numbers::sqrt2, shift));
  const Value exponent = (normal - sqrt_half_bits).to(format.signed_bits) >> shift;
  const Value f = (normal - (exponent.to(format.bits) << shift)).bits_as(format.real) - 1;
  const Value e =
      exponent.to(Scalar::i32).to(format.real) - select(is_subnormal, shift, 0, format.real);

  const Value s = f / (f + 2);
  const Value s2 = s * s;
  const Value series = polynomial(s2, format.log_terms, [](int i) { return 2.0 / (2 * i + 3); });
  const Value correction = fma(s, fma(s2, series, -f), e * format.ln2_low);
  const Value finite = fma(e, format.ln2_high, f + correction);

  const Value is_regular = (x > 0) & (x < INFINITY);
  return select(is_regular, finite, select(equal(x, 0), -INFINITY, select(x > 0, x, NAN)));
}

}  // namespace

/// With x = n * ln(2) + r, it is 2^n * exp(r). 2^n comes as two factors, so that neither overflows
/// and a subnormal result is rounded once.
Value exp(const Value& x) {
  const Format& format = format_of(x, "exp");
  const double underflow = (format.bias + format.fraction_bits + 2) * std::numbers::ln2;
  const Value clamped = min_nan(max_nan(x, -underflow), underflow);
  const Value n = nearest_integer(clamped, std::numbers::log2e, format);
  const Value r = fma(n, -format.ln2_low, fma(n, -format.ln2_high, clamped));
  const Value half = nearest_integer(n, 0.5, format);
  const Value partial =
      polynomial(r, format.exp_terms, inverse_factorial) * power_of_two(half, format);
  return partial * power_of_two(n - half, format);
}

Value log(const Value& x) {
  const Format& format = format_of(x, "log");
  std::vector<Value> lanes;
  lanes.reserve(x.lanes());
  for (int i = 0; i < x.lanes(); ++i) lanes.push_back(scalar_log(x.lane(i), format));
  return pack(lanes);
}

}  // namespace kiln::builder
