#include "tracer/slopes.hpp"

#include <cmath>
#include <numbers>

#include "fail.hpp"

namespace kiln::element {
namespace {

Rule times(const Field& factor, bool is_negated = false) {
  return {{{0, Factor{factor}, is_negated}}};
}

Factor steep(const Field& factor) { return {factor, Factor::Range::steep}; }

/// At a tie each operand has half the slope, which makes a smooth function of an extreme, such as
/// `logaddexp`, right there too.
Rule extreme_rule(Op op, const Field& x, const Field& y) {
  const auto loses = [&](const Field& own, const Field& other) {
    const Field lost = op == Op::maximum || op == Op::fmax ? own < other : other < own;
    return Gate{op == Op::fmax || op == Op::fmin ? where(own == own, lost, 1) : lost, false};
  };
  return {{{.operand = 0, .gate = loses(x, y)}, {.operand = 1, .gate = loses(y, x)}},
          Factor{where(x == y, 0.5, 1), Factor::Range::finite}};
}

/// A quotient is much cheaper than a second power. At x = 0, each slope is its limit.
Rule power_rule(const Field& x, const Field& y, const Field& z) {
  const Field at_zero = where(y < 1, where(y, y * HUGE_VAL, 0), y == 1);
  return {{{0, steep(where(x, y * (z / x), at_zero))}, {1, steep(z * log(where(x, x, 1)))}}};
}

}  // namespace

bool has_slope(Op op, int operand) {
  // clang-format off
  switch (op) {
    case Op::less: case Op::less_equal: case Op::equal: case Op::not_equal:
    case Op::sign: case Op::signbit: case Op::floor: case Op::ceil: case Op::trunc: case Op::rint:
      return false;
    case Op::where:    return operand != 0;
    case Op::copysign: return operand == 0;
    default:           return true;
  }
  // clang-format on
}

// A division is written as a product with `1 / y`, which all that divide by y then share.
Rule rule_for(Op op, std::span<const Field> operands, const Field& z) {
  using std::numbers::ln2, std::numbers::log10e, std::numbers::log2e;
  const Field& x = operands.front();
  const Field& y = operands.back();
  // clang-format off
  switch (op) {
    case Op::add:      return {{{0}, {1}}};
    case Op::subtract: return {{{0}, {1, {}, true}}};
    case Op::negative: return {{{0, {}, true}}};
    case Op::multiply: return {{{0, Factor{y}}, {1, Factor{x}}}};
    case Op::divide:   return {{{0}, {1, Factor{z}, true}}, Factor{1 / y}};
    case Op::fmod:     return {{{0}, {1, Factor{rint((x - z) * (1 / y))}, true}}};
    case Op::absolute: return times(sign(x));
    case Op::copysign: return times(sign(x) * sign(z));
    case Op::where:    return {{{.operand = 1, .gate = Gate{x, true}},
                                {.operand = 2, .gate = Gate{x, false}}}};
    case Op::minimum: case Op::maximum: case Op::fmin: case Op::fmax:
                       return extreme_rule(op, x, y);
    case Op::power:    return power_rule(x, y, z);
    case Op::sqrt:     return {{{0, steep(0.5 * (1 / z))}}};
    case Op::cbrt:     return {{{0, steep(1 / (3 * z * z))}}};
    case Op::hypot:    return {{{0, Factor{where(z, x * (1 / z), 0)}},
                                {1, Factor{where(z, y * (1 / z), 0)}}}};
    case Op::exp:      return times(z);
    case Op::exp2:     return times(ln2 * z);
    case Op::expm1:    return times(exp(x));
    case Op::log:      return times(1 / x);
    case Op::log2:     return times(log2e * (1 / x));
    case Op::log10:    return times(log10e * (1 / x));
    case Op::log1p:    return times(1 / (1 + x));
    case Op::sin:      return times(cos(x));
    case Op::cos:      return times(sin(x), true);
    case Op::tan:      return times(1 + z * z);
    case Op::arcsin:   return {{{0, steep(1 / sqrt((1 - x) * (1 + x)))}}};
    case Op::arccos:   return {{{0, steep(1 / sqrt((1 - x) * (1 + x))), true}}};
    case Op::arctan:   return times(1 / (1 + x * x));
    case Op::arctan2: {
      const Field inverse = 1 / hypot(x, y);  // Their squares could overflow.
      return {{{0, steep(y * inverse * inverse)}, {1, steep(x * inverse * inverse), true}}};
    }
    case Op::sinh:     return times(cosh(x));
    case Op::cosh:     return times(sinh(x));
    case Op::tanh:     return times((1 - z) * (1 + z));
    case Op::arcsinh:  return times(1 / hypot(x, 1));
    case Op::arccosh:  return {{{0, steep(1 / (sqrt(x - 1) * sqrt(x + 1)))}}};
    case Op::arctanh:  return times(1 / ((1 - x) * (1 + x)));
    default:           fail(Status::failed, "{} has no slope", name_of(op));
  }
  // clang-format on
}

}  // namespace kiln::element
