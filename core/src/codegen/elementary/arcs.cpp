// The inverse trigonometric functions. Each is a multiple of pi/4, and a series in a number that is
// at most 1/2 in size.
#include "codegen/elementary/series.hpp"
#include "codegen/elementary/toolkit.hpp"

namespace kiln::builder {
namespace elementary {
namespace {

/// right_angles * pi/2 + s + s^3 * series, with the larger terms first, since they may cancel.
Value arc(const Value& right_angles, const Value& s, const Value& s2, const Value& series,
          const Format& format) {
  const Constant step = format.split(half_pi);
  const Value small = fma(s * s2, series, right_angles * step.low);
  return fma(right_angles, step.high, s) + small;
}

/// right_angles * pi/2 + asin(x). Beyond 1/2, asin|x| is pi/2 - 2 * asin(sqrt((1 - |x|) / 2)).
Value turned_asin(int right_angles, const Value& x, const Format& format) {
  const Value is_steep = abs(x) > 0.5;
  const Value sign = copysign(1, x);
  const Value s2 = select(is_steep, fma(abs(x), -0.5, 0.5), x * x);
  const Value s = select(is_steep, -2 * sign * root(s2, format), x);
  const Value series = economized(s2, 0.25, format.pick(6, 13),
                                  [](int i) { return binomial_series(0.5, i + 1) / (2 * i + 3); });
  return arc(select(is_steep, sign, 0) + right_angles, s, s2, series, format);
}

Value scalar_asin(const Value& x, const Format& format) {
  return copysign(turned_asin(0, x, format), x);
}
Value scalar_acos(const Value& x, const Format& format) { return turned_asin(1, -x, format); }

/// The angle of the point (x, y), for y from 0 up, measured from the nearest axis or diagonal. The
/// larger coordinate must suit `quotient` as a divisor.
Value angle_of(const Value& y, const Value& x, const Format& format) {
  const Value run = abs(x);
  const Value is_flat = 2 * y <= run;
  const Value is_steep = 2 * run <= y;
  const Value tangent = quotient(select(is_flat, y, select(is_steep, -run, y - run)),
                                 select(is_flat, run, select(is_steep, y, y + run)), format);
  const Value from_axis = select(is_flat, 0, select(is_steep, 1, 0.5, format.real));
  const Value is_left = x < 0;
  const Value s = select(is_left, -tangent, tangent);
  const Value s2 = s * s;
  const Value series = economized(s2, 0.25, format.pick(6, 13),
                                  [](int i) { return alternating(i + 1) / (2 * i + 3); });
  return arc(select(is_left, 2 - from_axis, from_axis), s, s2, series, format);
}

Value scalar_atan(const Value& y, const Format& format) {
  constexpr double as_good_as_infinite = 0x1p64;
  return copysign(angle_of(min_nan(abs(y), as_good_as_infinite), constant_like(y, 1), format), y);
}

/// It moves the point along its ray, until the larger coordinate is near 1. The origin's ray is
/// the x axis, on the side of x's sign.
Value scalar_atan2(const Value& y, const Value& x, const Format& format) {
  const Value a = abs(y);
  const Value b = abs(x);
  const Value larger = max_nan(a, b);
  const Value scale = select(equal(larger, INFINITY), 0, normalizer(larger, format));
  const Value rise = select(equal(a, INFINITY), 1, a * scale);
  const Value run = select(equal(b, INFINITY) | equal(larger, 0), 1, b * scale);
  return copysign(angle_of(rise, copysign(run, x), format), y);
}

}  // namespace
}  // namespace elementary

using namespace elementary;

Value asin(const Value& x) { return by_lane("asin", x, scalar_asin); }
Value acos(const Value& x) { return by_lane("acos", x, scalar_acos); }
Value atan(const Value& x) { return by_lane("atan", x, scalar_atan); }
Value atan2(const Value& y, const Value& x) { return by_lane("atan2", y, x, scalar_atan2); }

}  // namespace kiln::builder
