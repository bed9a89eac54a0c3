// The kernel builder. C++ that computes with `Value`s records a kernel: host loops and conditions
// unroll and vanish, while `when`, `repeat` and `loop` become the kernel's own control flow.
#pragma once

#include <array>
#include <concepts>
#include <cstdint>
#include <functional>
#include <initializer_list>
#include <span>
#include <string>
#include <vector>

#include "codegen/ir.hpp"
#include "kiln/types.hpp"

namespace kiln::codegen {

using ir::Cache;
using ir::Scalar;
using ir::Space;

constexpr Scalar scalar_of(DType dtype) {
  return std::array{Scalar::f64, Scalar::f32, Scalar::f16, Scalar::bf16, Scalar::i32}.at(
      static_cast<std::size_t>(dtype));
}

class Builder;

/// An immutable scalar or short vector. A host number converts to a literal, which takes the type
/// of what it is combined with.
class Value {
 public:
  Value(std::integral auto number)  // NOLINT(google-explicit-constructor)
      : operand_{.integer = static_cast<std::int64_t>(number),
                 .real = static_cast<double>(number)} {}
  Value(double number)  // NOLINT(google-explicit-constructor)
      : operand_{.type = {Scalar::f64}, .real = number} {}
  Value(Builder& builder, const ir::Operand& operand) : builder_(&builder), operand_(operand) {}

  Builder* builder() const { return builder_; }
  const ir::Operand& operand() const { return operand_; }
  ir::Type type() const { return operand_.type; }
  int lanes() const { return operand_.type.lanes; }

  Value lane(int index) const;
  Value to(Scalar scalar) const;
  /// The same bits, as another type of the same size.
  Value bits_as(Scalar scalar) const;

 private:
  Builder* builder_ = nullptr;
  ir::Operand operand_;
};

Value operator+(const Value& a, const Value& b);
Value operator-(const Value& a, const Value& b);
Value operator*(const Value& a, const Value& b);
Value operator/(const Value& a, const Value& b);
Value operator%(const Value& a, const Value& b);
Value operator&(const Value& a, const Value& b);
Value operator|(const Value& a, const Value& b);
Value operator^(const Value& a, const Value& b);
Value operator<<(const Value& a, int bits);
Value operator>>(const Value& a, int bits);
/// By `bits` modulo the width of the type.
Value operator<<(const Value& a, const Value& bits);
Value operator>>(const Value& a, const Value& bits);
Value operator-(const Value& a);
Value operator!(const Value& condition);
Value operator<(const Value& a, const Value& b);
Value operator<=(const Value& a, const Value& b);
inline Value operator>(const Value& a, const Value& b) { return b < a; }
inline Value operator>=(const Value& a, const Value& b) { return b <= a; }
Value equal(const Value& a, const Value& b);
Value not_equal(const Value& a, const Value& b);
Value is_nan(const Value& a);
/// Of a number and a NaN, the number.
Value min(const Value& a, const Value& b);
Value max(const Value& a, const Value& b);
/// NaN if either is.
Value min_nan(const Value& a, const Value& b);
Value max_nan(const Value& a, const Value& b);
Value abs(const Value& a);
Value sqrt(const Value& a);
Value rsqrt(const Value& a);
/// In f32, within 2.5 ulp while `|b|` is from 2^-126 to 2^126. In f64, `a / b`.
Value fast_divide(const Value& a, const Value& b);
/// `a * b + c`, rounded once. A scalar among vectors fills every lane.
Value fma(const Value& a, const Value& b, const Value& c);
Value select(const Value& condition, const Value& if_true, const Value& if_false);
/// Gives the type, for a choice between two host numbers.
Value select(const Value& condition, const Value& if_true, const Value& if_false, Scalar scalar);
Value pack(std::span<const Value> lanes);

/// An address in global or shared memory. Arithmetic counts elements; in global memory it is
/// 64-bit.
class Pointer {
 public:
  explicit Pointer(const Value& address, std::int64_t offset = 0)
      : base_(address), offset_(offset) {}

  Scalar element() const { return base_.type().scalar; }
  Value address() const;

  /// Free: the offset becomes part of the access.
  Pointer operator+(std::integral auto elements) const {
    return Pointer(base_, offset_ + static_cast<std::int64_t>(elements));
  }
  Pointer operator+(const Value& index) const { return advanced(index, 1); }
  /// `*this + index * stride`, without overflow in the index's type.
  Pointer advanced(const Value& index, std::int64_t stride) const;
  Pointer as(Scalar element) const;

  /// A vector must be aligned to its size. u8 and u16 are widened to u32, f16 and bf16 to f32.
  Value load(int lanes = 1, Cache cache = Cache::normal) const;
  void store(const Value& value, Cache cache = Cache::normal) const;
  /// Adds to a u32 in global memory, and returns what it was.
  Value atomic_add(const Value& value) const;

 private:
  Value base_;
  std::int64_t offset_;
};

/// A register that can be assigned, to carry a value out of a branch or round a loop.
class Variable {
 public:
  explicit Variable(const Value& initial);
  Variable(Variable&&) = default;

  Value get() const;
  void set(const Value& value) const;

  operator Value() const { return get(); }  // NOLINT(google-explicit-constructor)
  Variable& operator=(const Value& value);
  Variable& operator=(const Variable& other) { return *this = other.get(); }
  Variable& operator+=(const Value& value) { return *this = get() + value; }
  Variable& operator-=(const Value& value) { return *this = get() - value; }
  Variable& operator*=(const Value& value) { return *this = get() * value; }

 private:
  Value register_;
};

class Builder {
 public:
  using Body = std::function<void()>;

  /// `name` is an identifier. Blocks and grids are one-dimensional.
  Builder(std::string name, int threads);
  /// Goes on from what is already recorded.
  explicit Builder(ir::Kernel kernel) : kernel_(std::move(kernel)) {}
  Builder(const Builder&) = delete;
  Builder& operator=(const Builder&) = delete;

  const ir::Kernel& kernel() const { return kernel_; }
  int threads() const { return kernel_.threads; }
  void fit_blocks_on_processor(int blocks) { kernel_.min_blocks = blocks; }
  /// Lets pointer parameters overlap, at some cost in speed.
  void let_pointers_alias() { kernel_.pointers_alias = true; }
  /// Keeps compilers from unrolling the kernel's own loops, which they never do in PTX.
  void keep_loops_rolled() { kernel_.loops_stay_rolled = true; }

  Value parameter(std::string name, Scalar scalar);
  /// What a kernel writes through one pointer parameter, it reaches through no other.
  Pointer pointer_parameter(std::string name, Scalar element);
  /// The address of a struct that is passed by value. PTX only.
  Value blob_parameter(std::string name, int bytes);
  Pointer shared(Scalar element, int count, int alignment = 16);

  Value thread_index() { return emit(ir::Op::thread_index, {Scalar::u32}, {}); }
  Value block_index() { return emit(ir::Op::block_index, {Scalar::u32}, {}); }
  Value block_count() { return emit(ir::Op::block_count, {Scalar::u32}, {}); }
  Value constant(Scalar scalar, const Value& number, int lanes = 1);

  /// Every thread of the block must reach it. It orders shared memory, and global too if asked.
  void barrier(Space orders = Space::shared);
  /// Orders this thread's accesses to global memory, as the whole device sees them.
  void device_fence();
  /// In a dependent launch: waits until the work ahead in the stream is complete and visible, and
  /// lets the next dependent launch start.
  void await_predecessor();

  void when(const Value& condition, const Body& body);
  /// Runs `body` until its `break_if` leaves.
  void loop(const Body& body);
  void break_if(const Value& condition);
  /// `for (u32 i = first; i < end; i += step) body(i)`.
  void repeat(const Value& first, const Value& end, const Value& step,
              const std::function<void(const Value&)>& body);
  void return_if(const Value& condition);

  /// An instruction in the target's own language, in which {0}, {1}, ... stand for the results and
  /// then the operands. A vector stands for its lanes, as a list in braces.
  std::vector<Value> native(std::string text, std::initializer_list<ir::Type> results,
                            std::initializer_list<Value> operands);

  /// Records an instruction with one new result.
  Value emit(ir::Op op, ir::Type result, std::vector<ir::Operand> operands,
             std::int64_t immediate = 0, Cache cache = Cache::normal);
  void emit(ir::Instruction instruction) { kernel_.body.push_back(std::move(instruction)); }

 private:
  ir::Operand new_register(ir::Type type);

  ir::Kernel kernel_;
};

}  // namespace kiln::codegen
