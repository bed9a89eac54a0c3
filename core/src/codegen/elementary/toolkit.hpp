// What the functions of kiln/builder/functions.hpp are made of. They use only operations that every
// backend has: PTX has no library, and those of the C family differ from each other. An f32
// function uses no f64, which a device may lack.
#pragma once

#include <cmath>
#include <functional>
#include <numbers>
#include <string_view>

#include "kiln/builder/functions.hpp"

namespace kiln::builder::elementary {

/// A host number with more digits than a format has: the sum of its parts.
struct Constant {
  double high;
  double low = 0;
  double lowest = 0;
};

constexpr Constant ln2{std::numbers::ln2, 0x1.abc9e3b39803fp-56};
constexpr Constant half_pi{std::numbers::pi / 2, 0x1.1a62633145c07p-54, -0x1.f1976b7ed8fbcp-110};

struct Format {
  Scalar real;
  Scalar bits;
  Scalar signed_bits;
  int fraction_bits;
  int bias;

  template <class T>
  T pick(T in_f32, T in_f64) const {
    return real == Scalar::f32 ? in_f32 : in_f64;
  }
  int width() const { return pick(32, 64); }
  double least_normal() const { return std::ldexp(1.0, 1 - bias); }
  /// Adding it rounds a number to an integer, which lands in the low bits of the sum.
  double rounder() const { return std::ldexp(1.5, fraction_bits); }
  /// The same number, in parts for this format: each has what the rounding of the one before loses.
  Constant split(const Constant& number) const;
};

/// Rejects a value that is not real, in the name of `function`.
const Format& format_of(const Value& x, std::string_view function);

using Unary = std::function<Value(const Value&, const Format&)>;
using Binary = std::function<Value(const Value&, const Value&, const Format&)>;
/// Checks the operands of `function`, and applies `scalar` to each lane. A host number reaches it
/// as a value of the other operand's type.
Value by_lane(std::string_view function, const Value& x, const Unary& scalar);
Value by_lane(std::string_view function, const Value& x, const Value& y, const Binary& scalar);
/// A host number, as a value of `x`'s type.
Value constant_like(const Value& x, double number);

/// A branch and a loop, for the rare arguments that need more work.
void when(const Value& condition, const std::function<void()>& body);
void repeat_while(const Value& condition, const std::function<Value()>& body_and_next_condition);

/// Of `x * factor`, which must be under 2^(fraction_bits - 1) in size.
Value nearest_integer(const Value& x, double factor, const Format& format);
/// `n` is a whole real, and 2^n is a normal number.
Value power_of_two(const Value& n, const Format& format);
/// For `x` from 0 up: a normal power of two whose product with `x` is under 4. The product is at
/// least 1 unless `x` is subnormal.
Value normalizer(const Value& x, const Format& format);

/// `a / b` and `sqrt(x)` within 0.51 ulp even on OpenCL, whose own are looser in f32. All operands
/// are finite, and `|b|` is from 2^-126 to 2^126.
Value quotient(const Value& a, const Value& b, const Format& format);
Value root(const Value& x, const Format& format);

}  // namespace kiln::builder::elementary
