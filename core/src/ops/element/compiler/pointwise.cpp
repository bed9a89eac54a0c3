#include "ops/element/compiler/pointwise.hpp"

#include "fail.hpp"

namespace kiln::element::compiler {
namespace {

bool is_boolean(const Value& value) { return value.type().scalar == Scalar::boolean; }

}  // namespace

Value as_real(const Value& value, Scalar real) {
  return is_boolean(value) ? select(value, 1.0, 0.0, real) : value;
}

Value write_pointwise(Op op, std::span<const Value> operands, Scalar real) {
  const Value y = as_real(operands[operands.size() > 1 ? 1 : 0], real);
  if (op == Op::where) {
    const Value& condition = operands[0];
    return select(is_boolean(condition) ? condition : !equal(condition, 0.0), y,
                  as_real(operands[2], real));
  }
  const Value x = as_real(operands[0], real);
  // clang-format off
  switch (op) {
    case Op::add:        return x + y;
    case Op::subtract:   return x - y;
    case Op::multiply:   return x * y;
    case Op::divide:     return x / y;
    case Op::negative:   return -x;
    case Op::absolute:   return abs(x);
    case Op::sign:       return select(x > 0.0, 1.0, select(x < 0.0, -1.0, abs(x)));
    case Op::copysign:   return copysign(x, y);
    case Op::minimum:    return min_nan(x, y);
    case Op::maximum:    return max_nan(x, y);
    case Op::fmin:       return min(x, y);
    case Op::fmax:       return max(x, y);
    case Op::less:       return x < y;
    case Op::less_equal: return x <= y;
    case Op::equal:      return equal(x, y);
    case Op::not_equal:  return !equal(x, y);
    case Op::signbit:    return signbit(x);
    case Op::floor:      return floor(x);
    case Op::ceil:       return ceil(x);
    case Op::trunc:      return trunc(x);
    case Op::rint:       return rint(x);
    case Op::fmod:       return fmod(x, y);
    case Op::sqrt:       return sqrt(x);
    case Op::cbrt:       return cbrt(x);
    case Op::hypot:      return hypot(x, y);
    case Op::power:      return pow(x, y);
    case Op::exp:        return exp(x);
    case Op::exp2:       return exp2(x);
    case Op::expm1:      return expm1(x);
    case Op::log:        return log(x);
    case Op::log2:       return log2(x);
    case Op::log10:      return log10(x);
    case Op::log1p:      return log1p(x);
    case Op::sin:        return sin(x);
    case Op::cos:        return cos(x);
    case Op::tan:        return tan(x);
    case Op::arcsin:     return asin(x);
    case Op::arccos:     return acos(x);
    case Op::arctan:     return atan(x);
    case Op::arctan2:    return atan2(x, y);
    case Op::sinh:       return sinh(x);
    case Op::cosh:       return cosh(x);
    case Op::tanh:       return tanh(x);
    case Op::arcsinh:    return asinh(x);
    case Op::arccosh:    return acosh(x);
    case Op::arctanh:    return atanh(x);
    default:             fail(Status::failed, "{} is not point-wise", name_of(op));
  }
  // clang-format on
}

}  // namespace kiln::element::compiler
