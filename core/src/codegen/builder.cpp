#include "codegen/builder.hpp"

#include <algorithm>
#include <cctype>
#include <utility>

#include "fail.hpp"
#include "numeric.hpp"

namespace kiln::codegen {
namespace {

using ir::Op;

void check_identifier(const std::string& name) {
  const auto allowed = [](unsigned char c) {
    return c < 128 && (std::isalnum(c) != 0 || c == '_');
  };
  if (name.empty() || std::isdigit(static_cast<unsigned char>(name[0])) != 0 ||
      !std::ranges::all_of(name, allowed)) {
    reject("'{}' is not an identifier: use letters, digits and underscores", name);
  }
}

/// `value` as an operand among others of `type`.
ir::Operand conform(const Value& value, ir::Type type) {
  ir::Operand operand = value.operand();
  if (value.builder() == nullptr) {
    if (ir::is_float(operand.type.scalar) && !ir::is_float(type.scalar)) {
      reject("the real number {} cannot be combined with an integer", operand.real);
    }
    operand.type = {type.scalar};
  }
  if (operand.type.scalar != type.scalar || operand.type.space != type.space ||
      (operand.type.lanes != type.lanes && operand.type.lanes != 1)) {
    reject("an instruction's operands differ in type: convert one with to()");
  }
  return operand;
}

/// The operand that gives its type to the rest: the widest that is no host number.
const Value& leader(std::initializer_list<Value> values) {
  const auto rank = [](const Value& v) { return v.builder() != nullptr ? v.lanes() : 0; };
  const Value& widest = *std::ranges::max_element(values, {}, rank);
  if (widest.builder() == nullptr) reject("an instruction needs an operand from a builder");
  return widest;
}

Value apply(Op op, std::initializer_list<Value> values) {
  const Value& lead = leader(values);
  std::vector<ir::Operand> operands;
  for (const Value& value : values) operands.push_back(conform(value, lead.type()));
  const bool compares =
      op == Op::less || op == Op::less_equal || op == Op::equal || op == Op::not_equal;
  if (compares && lead.lanes() > 1) reject("vectors are compared lane by lane: use lane()");
  return lead.builder()->emit(op, compares ? ir::Type{Scalar::boolean} : lead.type(),
                              std::move(operands));
}

Value shift(Op op, const Value& value, int bits) {
  return value.builder()->emit(op, value.type(), {value.operand(), Value(bits).operand()});
}

Value shift(Op op, const Value& value, const Value& bits) {
  if (bits.builder() == nullptr) return shift(op, value, static_cast<int>(bits.operand().integer));
  const Value shifted =
      value.builder() != nullptr ? value : bits.builder()->constant(bits.type().scalar, value);
  const Value count = bits.to(Scalar::u32) & (8 * ir::size_of(shifted.type().scalar) - 1);
  return bits.builder()->emit(op, shifted.type(), {shifted.operand(), count.operand()});
}

bool is_real(std::initializer_list<Value> values) {
  return ir::is_float(leader(values).type().scalar);
}

}  // namespace

Value Value::lane(int index) const {
  if (index < 0 || index >= lanes()) reject("lane {} of a vector of {}", index, lanes());
  if (lanes() == 1) return *this;
  return builder_->emit(Op::extract, {type().scalar}, {operand_}, index);
}

Value Value::to(Scalar scalar) const {
  if (scalar == type().scalar) return *this;
  if (type().scalar == Scalar::boolean) return select(*this, 1, 0, scalar);
  if (scalar == Scalar::boolean) return not_equal(*this, 0);
  return builder_->emit(Op::convert, {scalar, type().lanes}, {operand_});
}

Value Value::bits_as(Scalar scalar) const {
  if (ir::size_of(scalar) != ir::size_of(type().scalar)) reject("bits_as cannot change the size");
  return builder_->emit(Op::bit_cast, {scalar, type().lanes}, {operand_});
}

Value operator+(const Value& a, const Value& b) { return apply(Op::add, {a, b}); }
Value operator-(const Value& a, const Value& b) { return apply(Op::subtract, {a, b}); }
Value operator*(const Value& a, const Value& b) { return apply(Op::multiply, {a, b}); }
Value operator/(const Value& a, const Value& b) { return apply(Op::divide, {a, b}); }
Value operator%(const Value& a, const Value& b) { return apply(Op::remainder, {a, b}); }
Value operator&(const Value& a, const Value& b) { return apply(Op::bit_and, {a, b}); }
Value operator|(const Value& a, const Value& b) { return apply(Op::bit_or, {a, b}); }
Value operator^(const Value& a, const Value& b) { return apply(Op::bit_xor, {a, b}); }
Value operator<<(const Value& a, int bits) { return shift(Op::shift_left, a, bits); }
Value operator>>(const Value& a, int bits) { return shift(Op::shift_right, a, bits); }
Value operator<<(const Value& a, const Value& bits) { return shift(Op::shift_left, a, bits); }
Value operator>>(const Value& a, const Value& bits) { return shift(Op::shift_right, a, bits); }
Value operator-(const Value& a) { return is_real({a}) ? apply(Op::negate, {a}) : 0 - a; }
Value operator!(const Value& condition) { return apply(Op::bit_not, {condition}); }
Value operator<(const Value& a, const Value& b) { return apply(Op::less, {a, b}); }
Value operator<=(const Value& a, const Value& b) { return apply(Op::less_equal, {a, b}); }
Value equal(const Value& a, const Value& b) { return apply(Op::equal, {a, b}); }
Value not_equal(const Value& a, const Value& b) { return apply(Op::not_equal, {a, b}); }
Value min(const Value& a, const Value& b) { return apply(Op::minimum, {a, b}); }
Value max(const Value& a, const Value& b) { return apply(Op::maximum, {a, b}); }
Value min_nan(const Value& a, const Value& b) {
  return apply(is_real({a, b}) ? Op::minimum_nan : Op::minimum, {a, b});
}
Value max_nan(const Value& a, const Value& b) {
  return apply(is_real({a, b}) ? Op::maximum_nan : Op::maximum, {a, b});
}
Value is_nan(const Value& a) { return not_equal(a, a); }
Value abs(const Value& a) { return is_real({a}) ? apply(Op::absolute, {a}) : max(a, -a); }
Value sqrt(const Value& a) { return apply(Op::sqrt, {a}); }
Value rsqrt(const Value& a) { return apply(Op::rsqrt, {a}); }
Value fast_divide(const Value& a, const Value& b) {
  return apply(leader({a, b}).type().scalar == Scalar::f32 ? Op::fast_divide : Op::divide, {a, b});
}
Value fma(const Value& a, const Value& b, const Value& c) { return apply(Op::fma, {a, b, c}); }

Value select(const Value& condition, const Value& if_true, const Value& if_false) {
  const ir::Type type = leader({if_true, if_false}).type();
  if (type.scalar == Scalar::boolean) return (condition & if_true) | ((!condition) & if_false);
  return condition.builder()->emit(
      Op::select, type,
      {conform(condition, {Scalar::boolean}), conform(if_true, type), conform(if_false, type)});
}

Value select(const Value& condition, const Value& if_true, const Value& if_false, Scalar scalar) {
  return select(condition, condition.builder()->constant(scalar, if_true), if_false);
}

Value pack(std::span<const Value> lanes) {
  const Value& first = lanes.front();
  if (lanes.size() == 1) return first;
  std::vector<ir::Operand> operands;
  for (const Value& lane : lanes) operands.push_back(conform(lane, {first.type().scalar}));
  const ir::Type type{first.type().scalar, static_cast<std::uint8_t>(lanes.size())};
  return first.builder()->emit(Op::pack, type, std::move(operands));
}

Value Pointer::address() const {
  if (offset_ == 0) return base_;
  return base_.builder()->emit(Op::advance, base_.type(), {base_.operand(), Value(1).operand()},
                               offset_);
}

Pointer Pointer::advanced(const Value& index, std::int64_t stride) const {
  if (index.operand().is_literal()) return *this + index.operand().integer * stride;
  if (stride == 0) return *this;
  return Pointer(
      base_.builder()->emit(Op::advance, base_.type(), {base_.operand(), index.operand()}, stride),
      offset_);
}

Pointer Pointer::as(Scalar element) const {
  const ir::Type type{element, 1, base_.type().space};
  return Pointer(base_.builder()->emit(Op::convert, type, {address().operand()}));
}

Value Pointer::load(int lanes, Cache cache) const {
  const Scalar loaded = ir::size_of(element()) < 4 ? Scalar::u32 : element();
  const Value value = base_.builder()->emit(Op::load, {loaded, static_cast<std::uint8_t>(lanes)},
                                            {base_.operand()}, offset_, cache);
  if (element() == Scalar::bf16) return (value << 16).bits_as(Scalar::f32);
  if (element() != Scalar::f16) return value;
  return base_.builder()->emit(Op::widen_f16, {Scalar::f32, value.type().lanes}, {value.operand()});
}

void Pointer::store(const Value& value, Cache cache) const {
  base_.builder()->emit(
      {.op = Op::store,
       .operands = {base_.operand(), conform(value, {element(), value.type().lanes})},
       .immediate = offset_,
       .cache = cache});
}

Value Pointer::atomic_add(const Value& value) const {
  return base_.builder()->emit(Op::atomic_add, {Scalar::u32},
                               {address().operand(), conform(value, {Scalar::u32})});
}

Variable::Variable(const Value& initial)
    : register_(initial.builder()->emit(Op::move, initial.type(), {initial.operand()})) {}

Value Variable::get() const {
  return register_.builder()->emit(Op::move, register_.type(), {register_.operand()});
}

void Variable::set(const Value& value) const {
  register_.builder()->emit({.op = Op::assign,
                             .results = {register_.operand()},
                             .operands = {conform(value, register_.type())}});
}

Variable& Variable::operator=(const Value& value) {
  set(value);
  return *this;
}

Builder::Builder(std::string name, int threads)
    : kernel_{.name = std::move(name), .threads = threads} {
  check_identifier(kernel_.name);
}

Value Builder::parameter(std::string name, Scalar scalar) {
  check_identifier(name);
  kernel_.parameters.push_back({std::move(name), new_register({scalar})});
  return {*this, kernel_.parameters.back().value};
}

Pointer Builder::pointer_parameter(std::string name, Scalar element) {
  check_identifier(name);
  kernel_.parameters.push_back({std::move(name), new_register({element, 1, ir::Space::global})});
  return Pointer({*this, kernel_.parameters.back().value});
}

Value Builder::blob_parameter(std::string name, int bytes) {
  const Value address = parameter(std::move(name), Scalar::u64);
  kernel_.parameters.back().blob_bytes = bytes;
  return address;
}

Pointer Builder::shared(Scalar element, int count, int alignment) {
  const int offset = round_up(kernel_.shared_bytes, alignment);
  kernel_.shared.push_back({new_register({element, 1, ir::Space::shared}), count, offset});
  kernel_.shared_bytes = offset + count * ir::size_of(element);
  return Pointer({*this, kernel_.shared.back().pointer});
}

Value Builder::constant(Scalar scalar, const Value& number, int lanes) {
  return emit(Op::move, {scalar, static_cast<std::uint8_t>(lanes)}, {conform(number, {scalar})});
}

void Builder::barrier(Space orders) {
  emit({orders == Space::global ? Op::global_barrier : Op::barrier});
}
void Builder::device_fence() { emit({Op::device_fence}); }
void Builder::await_predecessor() { emit({Op::await_predecessor}); }

void Builder::when(const Value& condition, const Body& body) {
  emit({.op = Op::begin_if, .operands = {conform(condition, {Scalar::boolean})}});
  body();
  emit({Op::end_if});
}

void Builder::loop(const Body& body) {
  emit({Op::begin_loop});
  body();
  emit({Op::end_loop});
}

void Builder::break_if(const Value& condition) {
  emit({.op = Op::break_if, .operands = {conform(condition, {Scalar::boolean})}});
}

void Builder::repeat(const Value& first, const Value& end, const Value& step,
                     const std::function<void(const Value&)>& body) {
  const Variable counter(constant(Scalar::u32, first));
  loop([&] {
    const Value i = counter.get();
    break_if(i >= end);
    body(i);
    counter.set(i + step);
  });
}

void Builder::return_if(const Value& condition) {
  emit({.op = Op::return_if, .operands = {conform(condition, {Scalar::boolean})}});
}

std::vector<Value> Builder::native(std::string text, std::initializer_list<ir::Type> results,
                                   std::initializer_list<Value> operands) {
  ir::Instruction instruction{.op = Op::native, .text = std::move(text)};
  std::vector<Value> values;
  for (const ir::Type type : results) {
    values.emplace_back(*this, instruction.results.emplace_back(new_register(type)));
  }
  for (const Value& operand : operands) instruction.operands.push_back(operand.operand());
  emit(std::move(instruction));
  return values;
}

Value Builder::emit(Op op, ir::Type result, std::vector<ir::Operand> operands,
                    std::int64_t immediate, Cache cache) {
  const ir::Operand defined = new_register(result);
  emit({op, {defined}, std::move(operands), immediate, cache});
  return {*this, defined};
}

ir::Operand Builder::new_register(ir::Type type) {
  kernel_.registers.push_back(type);
  return {.type = type, .id = static_cast<std::int32_t>(kernel_.registers.size() - 1)};
}

}  // namespace kiln::codegen
