#include "codegen/recording.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <ranges>
#include <utility>

#include "codegen/divergence.hpp"
#include "fail.hpp"
#include "numeric.hpp"

namespace kiln::detail {
namespace {

using ir::Op;
using ir::Scalar;

/// `integer` has wrapped if the host's number was beyond i64, so the sign is that of `real`.
bool fits(const Operand& number, Scalar scalar) {
  const bool is_negative = number.real < 0;
  const bool is_huge = !is_negative && number.integer < 0;
  switch (scalar) {
    case Scalar::boolean:
      return number.integer == 0 || number.integer == 1;
    case Scalar::i32:
      return !is_huge && std::in_range<std::int32_t>(number.integer);
    case Scalar::u32:
      return std::in_range<std::uint32_t>(number.integer);
    case Scalar::i64:
      return !is_huge;
    case Scalar::u64:
      return !is_negative;
    case Scalar::f32:
      return !std::isfinite(number.real) || std::isfinite(static_cast<float>(number.real));
    default:
      return true;
  }
}

}  // namespace

Recording::Recording(ir::Kernel kernel, Author author)
    : kernel_(std::move(kernel)), author_(author), scope_of_(kernel_.registers.size()) {}

Recording& Recording::of(std::initializer_list<Value> values, std::string_view what) {
  const auto* found = std::ranges::find_if_not(values, is_host_number);
  if (found == values.end()) {
    reject(
        "{} needs a value from a builder, not only host numbers: give one a type with constant()",
        what);
  }
  if (found->recording_ == nullptr) reject("{} was given a value that has been moved from", what);
  return *found->recording_;
}

const ir::Kernel& Recording::finished() const {
  if (open_.size() > 1)
    reject("'{}' is not complete inside the body of a branch or a loop", kernel_.name);
  codegen::check_barriers(kernel_);
  return kernel_;
}

Operand Recording::use(const Value& value) const {
  if (is_host_number(value)) return value.operand_;
  if (const Recording& owner = of({value}, "an instruction"); &owner != this) {
    reject("a value of '{}' is used in '{}', which is another builder", owner.kernel_.name,
           kernel_.name);
  }
  if (by_user() && std::ranges::count(open_, scope_of_[value.operand_.id], &Scope::id) == 0) {
    reject(
        "a value is used outside the branch or loop that made it: assign it to a Variable that is "
        "made before");
  }
  return value.operand_;
}

Operand Recording::use(const Value& value, ir::Type type) const {
  if (is_host_number(value)) {
    if (type.is_pointer()) reject("a host number cannot stand for {}", describe(type));
    return literal(value.operand_, type.scalar);
  }
  const Operand operand = use(value);
  if (operand.type != type && operand.type != ir::Type{type.scalar, 1, type.space}) {
    reject("an instruction's operands differ in type, {} and {}: convert one with to()",
           describe(type), describe(operand.type));
  }
  return operand;
}

Operand Recording::literal(Operand number, Scalar scalar) const {
  const bool is_real = ir::is_float(number.type.scalar);
  if (is_real && !ir::is_float(scalar)) {
    reject("the real number {} cannot be combined with {}: convert that with to()", number.real,
           ir::name_of(scalar));
  }
  if (by_user() && !fits(number, scalar)) {
    const std::string text = is_real ? fmt::format("{}", number.real)
                             : number.real < 0
                                 ? std::to_string(number.integer)
                                 : std::to_string(static_cast<std::uint64_t>(number.integer));
    reject("the number {} is out of range for {}", text, ir::name_of(scalar));
  }
  number.type = {scalar};
  return number;
}

Operand Recording::use_condition(const Value& value) {
  if (!is_host_number(value) && value.type() != ir::Type{Scalar::boolean}) {
    reject("a condition must be a boolean, not {}: compare it with something",
           describe(value.type()));
  }
  const Operand operand = use(value, {Scalar::boolean});
  return operand.is_literal() ? emit(Op::move, operand.type, {operand}).operand_ : operand;
}

ir::Type Recording::checked_type(Scalar scalar, int lanes) const {
  if (scalar != Scalar::boolean && !ir::is_number(scalar)) {
    reject("{} is only loaded from memory: compute in u32 or f32", ir::name_of(scalar));
  }
  constexpr int most_lanes = 16;
  if (lanes < 1 || lanes > most_lanes || !std::has_single_bit(static_cast<unsigned>(lanes))) {
    reject("a vector has 1, 2, 4, 8 or 16 lanes, not {}", lanes);
  }
  return {scalar, static_cast<std::uint8_t>(lanes)};
}

Operand Recording::declare(ir::Type type) {
  const Operand operand = new_register(type);
  scope_of_.back() = open_.front().id;
  return operand;
}

Operand Recording::new_register(ir::Type type) {
  kernel_.registers.push_back(type);
  scope_of_.push_back(open_.back().id);
  return {.type = type, .id = static_cast<std::int32_t>(kernel_.registers.size() - 1)};
}

Operand Recording::add_shared(Scalar element, int count, int alignment) {
  if (element == Scalar::boolean) reject("memory cannot hold booleans: use u32");
  if (count < (by_user() ? 1 : 0)) reject("a shared array needs at least 1 element, not {}", count);
  const int offset = round_up(kernel_.shared_bytes, alignment);
  const std::int64_t end = offset + std::int64_t{count} * ir::size_of(element);
  if (end > 1 << 30) refuse("it needs {} bytes of shared memory, more than any device has", end);
  kernel_.shared.push_back({declare({element, 1, ir::Space::shared}), count, offset});
  kernel_.shared_bytes = static_cast<int>(end);
  return kernel_.shared.back().pointer;
}

builder::Value Recording::emit(Op op, ir::Type result, std::vector<Operand> operands,
                               std::int64_t immediate, ir::Cache cache) {
  const Operand defined = new_register(result);
  emit({op, {defined}, std::move(operands), immediate, cache});
  return value(defined);
}

void Recording::nest(ir::Instruction begin, const std::function<void()>& body) {
  if (!body) reject("a branch or a loop needs a body");
  const bool is_loop = begin.op == Op::begin_loop;
  const std::size_t before = kernel_.body.size();
  emit(std::move(begin));
  open_.push_back({scopes_++, is_loop});
  try {
    body();
    if (is_loop && !open_.back().has_exit) reject("a loop would never end: give it a break_if");
  } catch (...) {
    open_.pop_back();
    kernel_.body.resize(before);
    throw;
  }
  open_.pop_back();
  emit({is_loop ? Op::end_loop : Op::end_if});
}

void Recording::leave(Op op, const Value& condition) {
  if (op == Op::break_if && std::ranges::none_of(open_, &Scope::is_loop)) {
    reject("break_if is outside any loop: to end the thread, use return_if");
  }
  emit({.op = op, .operands = {use_condition(condition)}});
  for (auto& scope : std::views::reverse(open_)) {
    scope.has_exit = true;
    if (scope.is_loop && op == Op::break_if) break;
  }
}

std::string describe(ir::Type type) {
  const std::string_view scalar = ir::name_of(type.scalar);
  if (type.is_pointer()) {
    return fmt::format("an address of {} {}", type.space == ir::Space::global ? "global" : "shared",
                       scalar);
  }
  return type.lanes > 1 ? fmt::format("{} x {}", type.lanes, scalar) : std::string(scalar);
}

void check_index(const builder::Value& index) {
  if (index.type() != ir::Type{index.type().scalar} || !ir::is_integer(index.type().scalar)) {
    reject("an index must be an integer, not {}", describe(index.type()));
  }
}

std::int64_t host_integer(const builder::Value& value, std::string_view what) {
  const Operand& number = Recording::operand_of(value);
  if (ir::is_float(number.type.scalar)) reject("{} must be an integer, not {}", what, number.real);
  return number.integer;
}

}  // namespace kiln::detail
