// f16 and bf16 on the host. Narrowing rounds once, to the nearest and on a tie to the even.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <limits>

#include "kiln/types.hpp"

namespace kiln {

/// An IEEE 754 binary format of 16 bits.
template <int fraction_bits>
class HalfFormat {
 public:
  static std::uint16_t narrow(double value) {
    const int sign = std::signbit(value) ? sign_bit : 0;
    if (std::isnan(value)) return sign | infinity | hidden_bit / 2;
    if (std::isinf(value)) return sign | infinity;
    const int exponent = value == 0 ? 1 - bias : std::max(std::ilogb(value), 1 - bias);
    // The hidden bit, and a carry out of the fraction, each add one to the exponent's field.
    const auto significand =
        static_cast<int>(std::nearbyint(std::ldexp(std::abs(value), fraction_bits - exponent)));
    return sign | std::min((exponent + bias - 1) * hidden_bit + significand, infinity);
  }

  static double widen(std::uint16_t bits) {
    const int rest = bits & ~sign_bit;
    const double sign = rest == bits ? 1 : -1;
    if (rest > infinity) return std::numeric_limits<double>::quiet_NaN();
    if (rest == infinity) return sign * std::numeric_limits<double>::infinity();
    const int field = std::max(rest / hidden_bit, 1);
    return sign * std::ldexp(rest - (field - 1) * hidden_bit, field - bias - fraction_bits);
  }

 private:
  static constexpr int sign_bit = 1 << 15;
  static constexpr int hidden_bit = 1 << fraction_bits;
  static constexpr int infinity = sign_bit - hidden_bit;
  static constexpr int bias = infinity / hidden_bit / 2;
};

inline Float16 to_float16(double value) { return {HalfFormat<10>::narrow(value)}; }
inline BFloat16 to_bfloat16(double value) { return {HalfFormat<7>::narrow(value)}; }
inline double to_double(Float16 value) { return HalfFormat<10>::widen(value.bits); }
inline double to_double(BFloat16 value) { return HalfFormat<7>::widen(value.bits); }

/// The nearest number of a floating-point type.
inline double rounded_to(DType dtype, double value) {
  if (dtype == DType::f16) return to_double(to_float16(value));
  if (dtype == DType::bf16) return to_double(to_bfloat16(value));
  return dtype == DType::f32 ? static_cast<float>(value) : value;
}

}  // namespace kiln
