/// @file
/// C's mathematical functions, on scalars and vectors of f32 and f64.
///
/// They are built from the operations of value.hpp, with no vendor's library. The conformance suite
/// holds every backend to these errors, for any input:
///
/// | Functions | Error |
/// |---|---|
/// | `floor`, `ceil`, `trunc`, `rint`, `copysign`, `signbit`, `fmod` | Exact |
/// | `cbrt` | 1 ulp |
/// | `exp`, `exp2`, `expm1`, `hypot`, `pow` | 1.5 ulp |
/// | `pow(x, n)`, for a whole host number from -16 to 16 | 2 ulp |
/// | `log`, `log2`, `log10`, `log1p`, `sin`, `cos`, `acos`, `atan`, `atan2`, `cosh` | 2 ulp |
/// | `asin`, `sinh`, `tanh`, `asinh`, `acosh`, `atanh` | 3 ulp |
/// | `tan` | 4 ulp |
///
/// Zeros, infinities, NaN and subnormal numbers behave as in C, except that an OpenCL device may
/// flush f32 subnormals, and that a result within its error of overflowing may overflow. A whole
/// power of a whole number is exact up to 2^24 in f32 and 2^53 in f64. Only `sin`, `cos`, `tan` and
/// `fmod` branch.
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
