// C's mathematical functions, on scalars and vectors of f32 and f64. Zeros, infinities, NaN and
// subnormal numbers give C's results. docs/builder.md has each function's accuracy.
#pragma once

#include "kiln/builder/value.hpp"

namespace kiln::builder {

Value floor(const Value& x);
Value ceil(const Value& x);
Value trunc(const Value& x);
/// The nearest whole number, and of two the even one.
Value rint(const Value& x);
Value copysign(const Value& magnitude, const Value& sign);
/// A boolean.
Value signbit(const Value& x);
/// Exact, with the sign of `x`. It loops if `|x / y|` is beyond 2^20 in f32, or 2^49 in f64.
Value fmod(const Value& x, const Value& y);

Value cbrt(const Value& x);
Value hypot(const Value& x, const Value& y);
/// If `y` is a whole host number from -16 to 16, it takes a few multiplications.
Value pow(const Value& x, const Value& y);

Value exp(const Value& x);
Value exp2(const Value& x);
Value expm1(const Value& x);
Value log(const Value& x);
Value log2(const Value& x);
Value log10(const Value& x);
Value log1p(const Value& x);

/// These three take a slower branch if `|x|` is beyond 2^17 in f32, or 2^40 in f64.
Value sin(const Value& x);
Value cos(const Value& x);
Value tan(const Value& x);
Value asin(const Value& x);
Value acos(const Value& x);
Value atan(const Value& x);
Value atan2(const Value& y, const Value& x);

Value sinh(const Value& x);
Value cosh(const Value& x);
Value tanh(const Value& x);
Value asinh(const Value& x);
Value acosh(const Value& x);
Value atanh(const Value& x);

}  // namespace kiln::builder
