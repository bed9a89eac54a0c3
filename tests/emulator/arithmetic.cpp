#include "arithmetic.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>

#include "fail.hpp"

namespace kiln::test {
namespace {

using ir::Op;
using ir::Scalar;

template <class T>
Bits to_bits(T value) {
  Bits bits = 0;
  std::memcpy(&bits, &value, sizeof value);
  return bits;
}

template <class T>
T from_bits(Bits bits) {
  T value;
  std::memcpy(&value, &bits, sizeof value);
  return value;
}

/// Calls `action` with a zero of the host's type for `scalar`.
Bits with_type(Scalar scalar, const auto& action) {
  switch (scalar) {
    case Scalar::f32:
      return action(0.0F);
    case Scalar::f64:
      return action(0.0);
    case Scalar::i32:
      return action(std::int32_t{});
    case Scalar::i64:
      return action(std::int64_t{});
    case Scalar::u64:
      return action(std::uint64_t{});
    default:
      return action(std::uint32_t{});
  }
}

template <std::floating_point T>
T compute_as(Op op, T a, T b, T c) {
  // clang-format off
  switch (op) {
    case Op::add: return a + b;
    case Op::subtract: return a - b;
    case Op::multiply: return a * b;
    case Op::divide: case Op::fast_divide: return a / b;
    case Op::fma: return std::fma(a, b, c);
    case Op::minimum: return std::fmin(a, b);
    case Op::maximum: return std::fmax(a, b);
    case Op::minimum_nan: return a < b || std::isnan(a) ? a : b;
    case Op::maximum_nan: return a > b || std::isnan(a) ? a : b;
    case Op::negate: return -a;
    case Op::absolute: return std::abs(a);
    case Op::sqrt: return std::sqrt(a);
    case Op::rsqrt: return 1 / std::sqrt(a);
    default: refuse("operation {} on reals is not emulated", static_cast<int>(op));
  }
  // clang-format on
}

template <std::integral T>
T compute_as(Op op, T a, T b, T c) {
  const auto wrapping = static_cast<std::make_unsigned_t<T>>(a);
  // clang-format off
  switch (op) {
    case Op::add: return wrapping + b;
    case Op::subtract: return wrapping - b;
    case Op::multiply: return wrapping * b;
    case Op::fma: return wrapping * b + c;
    case Op::divide: return a / b;
    case Op::remainder: return a % b;
    case Op::minimum: return std::min(a, b);
    case Op::maximum: return std::max(a, b);
    case Op::bit_not: return ~a;
    case Op::bit_and: return a & b;
    case Op::bit_or: return a | b;
    case Op::bit_xor: return a ^ b;
    case Op::shift_left: return wrapping << b;
    case Op::shift_right: return a >> b;
    default: refuse("operation {} on integers is not emulated", static_cast<int>(op));
  }
  // clang-format on
}

}  // namespace

Bits bits_of(const ir::Operand& literal) {
  return with_type(literal.type.scalar, [&]<class T>(T) {
    return to_bits(std::floating_point<T> ? static_cast<T>(literal.real)
                                          : static_cast<T>(literal.integer));
  });
}

std::int64_t integer_in(Bits bits, Scalar scalar) {
  return scalar == Scalar::i32 ? from_bits<std::int32_t>(bits) : static_cast<std::int64_t>(bits);
}

Bits compute(const ir::Instruction& i, const std::array<Bits, 3>& operands) {
  const ir::Type result = i.results[0].type;
  if (i.op == Op::select) return operands[operands[0] != 0 ? 1 : 2];
  if (i.op == Op::move || i.op == Op::assign || i.op == Op::bit_cast || result.is_pointer())
    return operands[0];

  const Bits bits = with_type(i.operands[0].type.scalar, [&]<class T>(T) -> Bits {
    const T a = from_bits<T>(operands[0]);
    const T b = from_bits<T>(operands[1]);
    switch (i.op) {
      case Op::convert:
        return with_type(result.scalar, [&]<class To>(To) { return to_bits(static_cast<To>(a)); });
      case Op::less:
        return a < b;
      case Op::less_equal:
        return a <= b;
      case Op::equal:
        return a == b;
      case Op::not_equal:
        return a != b;
      default:
        return to_bits(compute_as(i.op, a, b, from_bits<T>(operands[2])));
    }
  });
  return result.scalar == Scalar::boolean ? bits & 1 : bits;
}

}  // namespace kiln::test
