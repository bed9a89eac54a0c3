// The functions whose results are exact: signs, whole numbers and remainders.
#include <cstdint>

#include "codegen/elementary/toolkit.hpp"
#include "kiln/builder/variable.hpp"

namespace kiln::builder {
namespace elementary {
namespace {

Value scalar_copysign(const Value& magnitude, const Value& sign, const Format& format) {
  const std::uint64_t sign_bit = std::uint64_t{1} << (format.width() - 1);
  const Value rest = magnitude.bits_as(format.bits) & (sign_bit - 1);
  return (rest | (sign.bits_as(format.bits) & sign_bit)).bits_as(format.real);
}

Value scalar_rint(const Value& x, const Format& format) {
  const double all_whole = std::ldexp(1.0, format.fraction_bits);
  const Value a = abs(x);
  return select(a < all_whole, copysign((a + all_whole) - all_whole, x), x);
}

Value scalar_floor(const Value& x, const Format&) {
  const Value nearest = rint(x);
  return select(nearest > x, nearest - 1, nearest);
}

Value scalar_ceil(const Value& x, const Format&) { return -floor(-x); }
Value scalar_trunc(const Value& x, const Format&) { return copysign(floor(abs(x)), x); }

/// Long division, in a radix so small that even a loose `/` is within 1 of each digit. What a digit
/// leaves is then a multiple of the divisor's ulp and less than the divisor, so it is exact.
Value scalar_fmod(const Value& x, const Value& y, const Format& format) {
  const double radix = std::ldexp(1.0, format.fraction_bits - 3);
  const auto take_digit = [&](const Value& dividend, const Value& divisor) {
    const Value left = fma(-nearest_integer(dividend / divisor, 1, format), divisor, dividend);
    return select(dividend < divisor, dividend, select(left < 0, left + divisor, left));
  };
  const Value a = abs(x);
  const Value b = abs(y);
  Variable rest(a);
  const Value has_more_digits = (b * radix <= a) & (b > 0) & (a < INFINITY);
  when(has_more_digits, [&] {
    Variable divisor(b);
    repeat_while(has_more_digits, [&] {
      divisor *= radix;
      return divisor * radix <= a;
    });
    repeat_while(has_more_digits, [&] {
      rest = take_digit(rest, divisor);
      divisor *= 1 / radix;
      return divisor > b;
    });
  });
  return copysign(take_digit(rest, b), x);
}

}  // namespace
}  // namespace elementary

using namespace elementary;

Value copysign(const Value& magnitude, const Value& sign) {
  return by_lane("copysign", magnitude, sign, scalar_copysign);
}
Value signbit(const Value& x) { return x.bits_as(format_of(x, "signbit").signed_bits) < 0; }
Value rint(const Value& x) { return by_lane("rint", x, scalar_rint); }
Value floor(const Value& x) { return by_lane("floor", x, scalar_floor); }
Value ceil(const Value& x) { return by_lane("ceil", x, scalar_ceil); }
Value trunc(const Value& x) { return by_lane("trunc", x, scalar_trunc); }
Value fmod(const Value& x, const Value& y) { return by_lane("fmod", x, y, scalar_fmod); }

}  // namespace kiln::builder
