#include "codegen/fold.hpp"

#include <algorithm>
#include <cmath>
#include <concepts>

namespace kiln::codegen {
namespace {

using ir::Op;
using ir::Operand;
using ir::Scalar;
using Folded = std::optional<Operand>;

template <class T>
T value_of(const Operand& literal) {
  return std::floating_point<T> ? static_cast<T>(literal.real) : static_cast<T>(literal.integer);
}

template <class T>
Operand literal_of(Scalar scalar, T value) {
  Operand literal{.type = {scalar}};
  if (scalar == Scalar::f32) {
    literal.real = static_cast<float>(value);
  } else if (scalar == Scalar::f64) {
    literal.real = static_cast<double>(value);
  } else {
    literal.integer = static_cast<std::int64_t>(value);
  }
  return as_held(literal);
}

/// What reals and integers have in common. Signed sums and products wrap, as unsigned ones do.
template <class T, class Wrapping>
Folded evaluate_numbers(Op op, Scalar result, T a, T b, T c) {
  const auto wrapping = [](T x) { return static_cast<Wrapping>(x); };
  switch (op) {
    case Op::add:
      return literal_of(result, wrapping(a) + wrapping(b));
    case Op::subtract:
      return literal_of(result, wrapping(a) - wrapping(b));
    case Op::multiply:
      return literal_of(result, wrapping(a) * wrapping(b));
    case Op::fma:
      if constexpr (std::floating_point<T>) return literal_of(result, std::fma(a, b, c));
      return literal_of(result, wrapping(a) * wrapping(b) + wrapping(c));
    case Op::less:
      return literal_of(result, a < b);
    case Op::less_equal:
      return literal_of(result, a <= b);
    case Op::equal:
      return literal_of(result, a == b);
    case Op::not_equal:
      return literal_of(result, a != b);
    default:
      return std::nullopt;
  }
}

template <std::floating_point T>
Folded evaluate(Op op, Scalar result, T a, T b, T c) {
  switch (op) {
    case Op::convert:
      if (ir::is_float(result)) return literal_of(result, a);
      // C leaves the rest undefined.
      return a >= 0 && a < 0x1p31 ? Folded(literal_of(result, a)) : std::nullopt;
    case Op::divide:
      return literal_of(result, a / b);
    case Op::minimum:
      return literal_of(result, std::fmin(a, b));
    case Op::maximum:
      return literal_of(result, std::fmax(a, b));
    case Op::minimum_nan:
      return literal_of(result, a < b || std::isnan(a) ? a : b);
    case Op::maximum_nan:
      return literal_of(result, a > b || std::isnan(a) ? a : b);
    case Op::negate:
      return literal_of(result, -a);
    case Op::absolute:
      return literal_of(result, std::abs(a));
    case Op::sqrt:
      return literal_of(result, std::sqrt(a));
    default:
      return evaluate_numbers<T, T>(op, result, a, b, c);
  }
}

/// A narrower integer is held in 64 bits, and only its result needs to wrap.
template <std::integral T>
Folded evaluate(Op op, Scalar result, T a, T b, T c) {
  switch (op) {
    case Op::convert:
      return literal_of(result, a);
    case Op::divide:
      return b > 0 ? Folded(literal_of(result, a / b)) : std::nullopt;
    case Op::remainder:
      return b > 0 ? Folded(literal_of(result, a % b)) : std::nullopt;
    case Op::minimum:
      return literal_of(result, std::min(a, b));
    case Op::maximum:
      return literal_of(result, std::max(a, b));
    case Op::bit_not:
      return literal_of(result, ~a);
    case Op::bit_and:
      return literal_of(result, a & b);
    case Op::bit_or:
      return literal_of(result, a | b);
    case Op::bit_xor:
      return literal_of(result, a ^ b);
    case Op::shift_left:
      return literal_of(result, a << (b & 63));
    case Op::shift_right:
      return literal_of(result, a >> (b & 63));
    default:
      return evaluate_numbers<T, std::uint64_t>(op, result, a, b, c);
  }
}

template <class T>
Folded evaluate_as(const ir::Instruction& i) {
  const auto operand = [&](std::size_t n) {
    return n < i.operands.size() ? value_of<T>(i.operands[n]) : T{};
  };
  return evaluate(i.op, i.results[0].type.scalar, operand(0), operand(1), operand(2));
}

bool is_number(const Operand& operand, int number) {
  if (!operand.is_literal()) return false;
  return ir::is_float(operand.type.scalar) ? operand.real == number : operand.integer == number;
}

/// Only what holds for every value, with the sign of a zero and NaN.
Folded apply_identity(const ir::Instruction& i) {
  if (i.operands.size() < 2) return std::nullopt;
  const Operand& a = i.operands[0];
  const Operand& b = i.operands[1];
  const Scalar scalar = i.results[0].type.scalar;
  const auto other_than = [&](int neutral) {
    return is_number(b, neutral) ? Folded(a) : is_number(a, neutral) ? Folded(b) : std::nullopt;
  };
  const auto equal_to = [&](int absorbing) {
    return is_number(b, absorbing) ? Folded(b) : is_number(a, absorbing) ? Folded(a) : std::nullopt;
  };

  if (i.op == Op::select && a.is_literal()) return i.operands[a.integer != 0 ? 1 : 2];
  if (i.op == Op::advance && is_number(b, 0)) return a;
  if (i.op == Op::divide && is_number(b, 1)) return a;
  if (i.op == Op::multiply && other_than(1)) return other_than(1);
  if (ir::is_float(scalar)) return std::nullopt;
  switch (i.op) {
    case Op::add:
    case Op::bit_xor:
      return other_than(0);
    case Op::bit_or:
      return scalar == Scalar::boolean && equal_to(1) ? equal_to(1) : other_than(0);
    case Op::bit_and:
      return scalar == Scalar::boolean && other_than(1) ? other_than(1) : equal_to(0);
    case Op::multiply:
      return equal_to(0);
    case Op::remainder:
      return is_number(b, 1) ? Folded(literal_of(scalar, 0)) : std::nullopt;
    case Op::subtract:
    case Op::shift_left:
    case Op::shift_right:
      return is_number(b, 0) ? Folded(a) : std::nullopt;
    default:
      return std::nullopt;
  }
}

}  // namespace

Operand as_held(Operand literal) {
  const Scalar scalar = literal.type.scalar;
  if (scalar == Scalar::f32) literal.real = static_cast<float>(literal.real);
  if (scalar == Scalar::boolean) literal.integer &= 1;
  if (scalar == Scalar::i32) literal.integer = static_cast<std::int32_t>(literal.integer);
  if (scalar == Scalar::u32) literal.integer = static_cast<std::uint32_t>(literal.integer);
  if (ir::is_float(scalar)) {
    literal.integer = 0;
  } else {
    literal.real = 0;
  }
  return literal;
}

Folded fold(const ir::Instruction& i) {
  if (i.operands.empty() || i.results[0].type.lanes > 1) return std::nullopt;
  if (!std::ranges::all_of(i.operands, &Operand::is_literal) || i.op == Op::select)
    return apply_identity(i);
  const Scalar scalar = i.operands[0].type.scalar;
  return scalar == Scalar::f32   ? evaluate_as<float>(i)
         : scalar == Scalar::f64 ? evaluate_as<double>(i)
         : ir::is_signed(scalar) ? evaluate_as<std::int64_t>(i)
                                 : evaluate_as<std::uint64_t>(i);
}

}  // namespace kiln::codegen
