/// @file
/// What a kernel computes with.
///
/// A value is 1, 2, 4, 8 or 16 lanes of one type. The operands of an operation must have one type,
/// and a host number must be in that type's range.
///
/// # Reals
///
/// | Operations | Error, for any input |
/// |---|---|
/// | `+`, `-`, `*`, `fma`, `to(f32)` | Correctly rounded. Only `fma` is fused. |
/// | `/`, `sqrt` | Correctly rounded; but in f32 on OpenCL, 2.5 and 3 ulp |
/// | `rsqrt` | 2 ulp |
/// | `-a`, `abs`, `min`, `max`, `min_nan`, `max_nan` | Exact. Of two zeros, either may be chosen. |
///
/// With a NaN, every comparison is false but `not_equal`.
///
/// # Integers and booleans
///
/// - `+`, `-`, `*`, `fma`, `-a` and `abs` wrap round, signed or not.
/// - `/` and `%` round towards zero. They are undefined for a divisor of 0, and for the least
///   number over -1.
/// - `min`, `max` and the bitwise operations are as in C, and `>>` keeps a sign.
/// - Both sides of `&` and `|` are computed, as are both choices of `select`.
#pragma once

#include <array>
#include <concepts>
#include <cstdint>
#include <memory>
#include <span>
#include <utility>

#include "kiln/types.hpp"

namespace kiln::builder {

/// u8, u16, f16 and bf16 are only loaded: the first two as u32, and the others as f32.
enum class Scalar : std::uint8_t { boolean, u8, u16, i32, u32, i64, u64, f32, f64, f16, bf16 };

constexpr Scalar scalar_of(DType dtype) {
  return std::array{Scalar::f64, Scalar::f32, Scalar::f16, Scalar::bf16, Scalar::i32}.at(
      static_cast<std::size_t>(dtype));
}

/// Where an address points; `none` for a value that is no address.
enum class Space : std::uint8_t { none, global, shared };

struct Type {
  Scalar scalar = Scalar::u32;  ///< For an address, what it points to.
  std::uint8_t lanes = 1;
  Space space = Space::none;

  constexpr bool is_pointer() const { return space != Space::none; }
  friend bool operator==(const Type&, const Type&) = default;
};

}  // namespace kiln::builder

namespace kiln::detail {

class Recording;

/// A register, or a literal that fills every lane.
struct Operand {
  builder::Type type;
  std::int32_t id = -1;
  std::int64_t integer = 0;
  double real = 0;

  constexpr bool is_literal() const { return id < 0; }
};

}  // namespace kiln::detail

namespace kiln::builder {

/// An immutable scalar or short vector. A host number converts to one, and takes the type of what
/// it is combined with. Nothing else converts by itself. A scalar among vectors fills every lane.
class Value {
 public:
  Value(std::integral auto number)  // NOLINT(google-explicit-constructor)
      : operand_{.integer = static_cast<std::int64_t>(number),
                 .real = static_cast<double>(number)} {}
  Value(double number)  // NOLINT(google-explicit-constructor)
      : operand_{.type = {Scalar::f64}, .real = number} {}

  Type type() const { return operand_.type; }
  int lanes() const { return operand_.type.lanes; }

  Value lane(int index) const;
  /// A real rounds towards zero to an integer, saturates, and gives 0 for NaN. An integer wraps to
  /// another, and rounds to the nearest real. A boolean is 0 or 1.
  Value to(Scalar scalar) const;
  /// The same bits, as another type of the same size.
  Value bits_as(Scalar scalar) const;

 private:
  friend detail::Recording;
  Value(std::shared_ptr<detail::Recording> recording, const detail::Operand& operand)
      : recording_(std::move(recording)), operand_(operand) {}

  std::shared_ptr<detail::Recording> recording_;  // Null for a host number.
  detail::Operand operand_;
};

Value operator+(const Value& a, const Value& b);
Value operator-(const Value& a, const Value& b);
Value operator*(const Value& a, const Value& b);
Value operator/(const Value& a, const Value& b);
Value operator-(const Value& a);
/// `a * b + c`, rounded once.
Value fma(const Value& a, const Value& b, const Value& c);
Value abs(const Value& a);
/// Of a number and a NaN, the number.
Value min(const Value& a, const Value& b);
Value max(const Value& a, const Value& b);
/// NaN if either is.
Value min_nan(const Value& a, const Value& b);
Value max_nan(const Value& a, const Value& b);

Value sqrt(const Value& a);
Value rsqrt(const Value& a);
/// In f32, within 2.5 ulp while `|b|` is from 2^-126 to 2^126. In f64, `a / b`.
Value fast_divide(const Value& a, const Value& b);

Value operator%(const Value& a, const Value& b);
/// These three also join conditions.
Value operator&(const Value& a, const Value& b);
Value operator|(const Value& a, const Value& b);
Value operator^(const Value& a, const Value& b);
Value operator~(const Value& a);
/// A count that is known only at run time is taken modulo the width of the type.
Value operator<<(const Value& a, const Value& count);
Value operator>>(const Value& a, const Value& count);

/// Comparing vectors gives a vector of booleans, by which `select` chooses each lane.
Value operator<(const Value& a, const Value& b);
Value operator<=(const Value& a, const Value& b);
inline Value operator>(const Value& a, const Value& b) { return b < a; }
inline Value operator>=(const Value& a, const Value& b) { return b <= a; }
Value equal(const Value& a, const Value& b);
Value not_equal(const Value& a, const Value& b);
Value is_nan(const Value& a);
Value operator!(const Value& condition);

Value select(const Value& condition, const Value& if_true, const Value& if_false);
/// Gives the type, for a choice between two host numbers.
Value select(const Value& condition, const Value& if_true, const Value& if_false, Scalar scalar);
/// A vector of these scalars.
Value pack(std::span<const Value> lanes);

}  // namespace kiln::builder
