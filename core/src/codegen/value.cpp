#include "kiln/builder/value.hpp"

#include <algorithm>
#include <cmath>
#include <utility>
#include <vector>

#include "codegen/recording.hpp"
#include "fail.hpp"

namespace kiln::builder {
namespace {

using detail::describe;
using detail::Recording;
using ir::Op;
using Values = std::initializer_list<Value>;

/// The scalars that an operation takes.
struct Domain {
  bool (*has)(Scalar);
  std::string_view name;
};

constexpr Domain numbers{ir::is_number, "numbers"};
constexpr Domain reals{ir::is_float, "f32 or f64"};
constexpr Domain integers{ir::is_integer, "integers"};
constexpr Domain booleans{[](Scalar s) { return s == Scalar::boolean; }, "a boolean"};
constexpr Domain bits{[](Scalar s) { return !ir::is_float(s); }, "integers or booleans"};

/// That of the widest value that is no host number.
Type common_type(Values values) {
  const auto rank = [](const Value& v) { return Recording::is_host_number(v) ? 0 : v.lanes(); };
  return std::ranges::max_element(values, {}, rank)->type();
}

bool are_real(Values values) { return ir::is_float(common_type(values).scalar); }
int width_of(Scalar scalar) { return 8 * ir::size_of(scalar); }

/// An operation whose operands have been checked and given one type.
struct Operation {
  Operation(std::string_view name, Domain domain, Values values)
      : recording(Recording::of(values, name)), type(common_type(values)) {
    if (type.is_pointer() || !domain.has(type.scalar)) {
      reject("{} takes {}, not {}", name, domain.name, describe(type));
    }
    for (const Value& value : values) operands.push_back(recording.use(value, type));
  }

  Value emit(Op op) { return recording.emit(op, type, std::move(operands)); }

  /// C leaves signed overflow undefined, so a user's kernel does such arithmetic unsigned.
  Value emit_wrapping(Op op) {
    if (!recording.by_user() || !ir::is_signed(type.scalar)) return emit(op);
    const Scalar original = type.scalar;
    type.scalar = original == Scalar::i32 ? Scalar::u32 : Scalar::u64;
    for (ir::Operand& operand : operands) {
      if (operand.type.scalar != original) continue;  // A shift's count.
      if (operand.is_literal()) {
        operand.type.scalar = type.scalar;
      } else {
        operand = recording.use(recording.value(operand).to(type.scalar));
      }
    }
    return emit(op).to(original);
  }

  Value emit_division(Op op) {
    const ir::Operand& divisor = operands[1];
    if (ir::is_integer(type.scalar) && divisor.is_literal() && divisor.integer == 0) {
      reject("an integer is divided by 0");
    }
    return emit(op);
  }

  Recording& recording;
  Type type;
  std::vector<ir::Operand> operands;
};

Value compare(Op op, const Value& a, const Value& b) {
  Operation comparison("a comparison", numbers, {a, b});
  comparison.type.scalar = Scalar::boolean;
  return comparison.emit(op);
}

/// A mask such as `~3` is negative on the host, but means the same bits in an unsigned type.
Value bitwise(Op op, std::string_view name, const Value& a, const Value& b) {
  const Scalar scalar = common_type({a, b}).scalar;
  const auto as_mask = [&](const Value& v) -> Value {
    const ir::Operand& number = Recording::operand_of(v);
    if (!number.is_literal() || number.integer >= 0) return v;
    if (scalar == Scalar::u64) return static_cast<std::uint64_t>(number.integer);
    const bool narrows = scalar == Scalar::u32 && std::in_range<std::int32_t>(number.integer);
    return narrows ? Value(static_cast<std::uint32_t>(number.integer)) : v;
  };
  return Operation(name, bits, {as_mask(a), as_mask(b)}).emit(op);
}

Operation shift(const Value& value, const Value& count) {
  Recording& recording = Recording::of({value, count}, "a shift");
  const bool is_typed = !Recording::is_host_number(value);
  Operation operation(
      "a shift", integers,
      {is_typed ? value
                : recording.emit(Op::move, count.type(), {recording.use(value, count.type())})});
  const int width = width_of(operation.type.scalar);
  if (Recording::is_host_number(count)) {
    const std::int64_t places = detail::host_integer(count, "a shift's count");
    if (places < 0 || places >= width) {
      reject("a shift of {} is by 0 to {} bits, not {}", describe(operation.type), width - 1,
             places);
    }
    operation.operands.push_back(recording.use(count));
  } else {
    if (count.lanes() > 1) reject("a shift's count is a scalar, not {}", describe(count.type()));
    operation.operands.push_back(recording.use((count & (width - 1)).to(Scalar::u32)));
  }
  return operation;
}

/// C leaves a real beyond the integer's range undefined, and PTX is not consistent about NaN.
Value saturate(const Value& real, const Value& truncated) {
  const Scalar scalar = truncated.type().scalar;
  const bool is_signed = ir::is_signed(scalar);
  const int digits = width_of(scalar) - (is_signed ? 1 : 0);
  const std::uint64_t most = ~std::uint64_t{0} >> (64 - digits);
  const std::int64_t least = is_signed ? -static_cast<std::int64_t>(most) - 1 : 0;
  Value result = select(real >= std::ldexp(1.0, digits), most, truncated);
  result = select(real <= static_cast<double>(least), least, result);
  return select(is_nan(real), 0, result);
}

}  // namespace

Value Value::lane(int index) const {
  if (index < 0 || index >= lanes()) reject("lane {} of a vector of {}", index, lanes());
  if (lanes() == 1) return *this;
  Recording& recording = Recording::of({*this}, "lane()");
  return recording.emit(Op::extract, {type().scalar}, {recording.use(*this)}, index);
}

Value Value::to(Scalar scalar) const {
  const Scalar from = type().scalar;
  if (type().is_pointer()) reject("to() takes a number, not {}", describe(type()));
  if (scalar == from) return *this;
  Recording& recording = Recording::of({*this}, "to()");
  const Type wanted = recording.checked_type(scalar, lanes());
  if (from == Scalar::boolean) return select(*this, 1, 0, scalar);
  if (scalar == Scalar::boolean) return not_equal(*this, 0);

  Value converted = recording.emit(Op::convert, wanted, {recording.use(*this)});
  if (!recording.by_user() || !ir::is_float(from) || ir::is_float(scalar)) return converted;
  return saturate(*this, converted);
}

Value Value::bits_as(Scalar scalar) const {
  Operation cast("bits_as()", numbers, {*this});
  if (ir::size_of(scalar) != ir::size_of(type().scalar)) {
    reject("bits_as() cannot make {} of {}: their sizes differ", ir::name_of(scalar),
           describe(type()));
  }
  cast.type.scalar = scalar;
  return cast.emit(Op::bit_cast);
}

Value operator+(const Value& a, const Value& b) {
  return Operation("+", numbers, {a, b}).emit_wrapping(Op::add);
}
Value operator-(const Value& a, const Value& b) {
  return Operation("-", numbers, {a, b}).emit_wrapping(Op::subtract);
}
Value operator*(const Value& a, const Value& b) {
  return Operation("*", numbers, {a, b}).emit_wrapping(Op::multiply);
}
Value operator/(const Value& a, const Value& b) {
  return Operation("/", numbers, {a, b}).emit_division(Op::divide);
}
Value operator%(const Value& a, const Value& b) {
  return Operation("%", integers, {a, b}).emit_division(Op::remainder);
}
Value operator-(const Value& a) {
  return are_real({a}) ? Operation("-", reals, {a}).emit(Op::negate) : 0 - a;
}
Value fma(const Value& a, const Value& b, const Value& c) {
  return Operation("fma", numbers, {a, b, c}).emit_wrapping(Op::fma);
}

Value abs(const Value& a) {
  Operation operation("abs", numbers, {a});
  if (are_real({a})) return operation.emit(Op::absolute);
  return ir::is_signed(a.type().scalar) ? max(a, -a) : a;
}

Value min(const Value& a, const Value& b) {
  return Operation("min", numbers, {a, b}).emit(Op::minimum);
}
Value max(const Value& a, const Value& b) {
  return Operation("max", numbers, {a, b}).emit(Op::maximum);
}
Value min_nan(const Value& a, const Value& b) {
  return Operation("min_nan", numbers, {a, b})
      .emit(are_real({a, b}) ? Op::minimum_nan : Op::minimum);
}
Value max_nan(const Value& a, const Value& b) {
  return Operation("max_nan", numbers, {a, b})
      .emit(are_real({a, b}) ? Op::maximum_nan : Op::maximum);
}

Value sqrt(const Value& a) { return Operation("sqrt", reals, {a}).emit(Op::sqrt); }
Value rsqrt(const Value& a) { return Operation("rsqrt", reals, {a}).emit(Op::rsqrt); }

Value fast_divide(const Value& a, const Value& b) {
  Operation division("fast_divide", reals, {a, b});
  return division.emit(division.type.scalar == Scalar::f32 ? Op::fast_divide : Op::divide);
}

Value operator&(const Value& a, const Value& b) { return bitwise(Op::bit_and, "&", a, b); }
Value operator|(const Value& a, const Value& b) { return bitwise(Op::bit_or, "|", a, b); }
Value operator^(const Value& a, const Value& b) { return bitwise(Op::bit_xor, "^", a, b); }
Value operator~(const Value& a) { return Operation("~", integers, {a}).emit(Op::bit_not); }
Value operator!(const Value& condition) {
  return Operation("!", booleans, {condition}).emit(Op::bit_not);
}
Value operator<<(const Value& a, const Value& count) {
  return shift(a, count).emit_wrapping(Op::shift_left);
}
Value operator>>(const Value& a, const Value& count) {
  return shift(a, count).emit(Op::shift_right);
}

Value operator<(const Value& a, const Value& b) { return compare(Op::less, a, b); }
Value operator<=(const Value& a, const Value& b) { return compare(Op::less_equal, a, b); }
Value equal(const Value& a, const Value& b) {
  return common_type({a, b}).scalar == Scalar::boolean ? !(a ^ b) : compare(Op::equal, a, b);
}
Value not_equal(const Value& a, const Value& b) {
  return common_type({a, b}).scalar == Scalar::boolean ? a ^ b : compare(Op::not_equal, a, b);
}
Value is_nan(const Value& a) { return not_equal(a, a); }

Value select(const Value& condition, const Value& if_true, const Value& if_false) {
  Recording& recording = Recording::of({if_true, if_false}, "select without a type");
  Type type = common_type({if_true, if_false});
  const bool by_lane = condition.lanes() > 1;
  if (by_lane && !type.is_pointer()) type.lanes = std::max(type.lanes, condition.type().lanes);
  const ir::Operand test = by_lane ? recording.use(condition, {Scalar::boolean, type.lanes})
                                   : recording.use_condition(condition);
  if (type.scalar == Scalar::boolean) {  // PTX has no such instruction.
    return if_false ^ (recording.value(test) & (if_true ^ if_false));
  }
  return recording.emit(Op::select, type,
                        {test, recording.use(if_true, type), recording.use(if_false, type)});
}

Value select(const Value& condition, const Value& if_true, const Value& if_false, Scalar scalar) {
  Recording& recording = Recording::of({condition, if_true, if_false}, "select");
  const Type type = recording.checked_type(scalar);
  return select(condition, recording.emit(Op::move, type, {recording.use(if_true, type)}),
                if_false);
}

Value pack(std::span<const Value> lanes) {
  if (lanes.size() == 1) return lanes.front();
  const auto typed = std::ranges::find_if_not(lanes, Recording::is_host_number);
  Recording& recording = Recording::of({typed != lanes.end() ? *typed : Value(0)}, "pack");
  const Type type = recording.checked_type(typed->type().scalar, static_cast<int>(lanes.size()));
  std::vector<ir::Operand> operands;
  for (const Value& lane : lanes) operands.push_back(recording.use(lane, {type.scalar}));
  return recording.emit(Op::pack, type, std::move(operands));
}

}  // namespace kiln::builder
