/// @file
/// Traces the work of one element, so that kiln can run it on all elements in one kernel.
///
///     element::Tracer tracer("mass");
///     const element::Field u = tracer.array("u", {27}), weights = tracer.array("weights", {64});
///     const Kron basis = kron(b, b, b);
///     tracer.result("v", transpose(basis) * (weights * (basis * u)));
///     const element::Function mass = tracer.finish();
///
/// A field is one component at all its points, so you loop over components yourself. Bad input, and
/// a function past one of the `limits`, throw Status::invalid_argument at once.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "kiln/element/port.hpp"
#include "kiln/export.hpp"
#include "kiln/handle.hpp"
#include "kiln/kron.hpp"

namespace kiln::element {

struct Graph;
class GraphBuilder;

/// A traced function. It never changes, and has no type: a plan chooses f64 or f32.
class KILN_API Function : public detail::Handle<const Graph> {
 public:
  using Handle::Handle;

  /// Reads what `save` wrote. The error for a damaged text gives the line.
  static Function load(std::string_view text);
  /// Versioned ASCII text, which holds the function exactly.
  std::string save() const;

  const std::string& name() const;
  /// Arrays and scalars, in the order of their declaration.
  std::span<const Port> arguments() const;
  std::span<const Port> results() const;
};

/// One real at each of some points of an element. A field of one point combines with any other.
/// Comparisons give 1 or 0, and any value but 0 is true.
class KILN_API Field : public detail::Handle<GraphBuilder> {
 public:
  std::int32_t points() const;
  /// One point.
  Field operator[](std::int32_t point) const;

 private:
  friend class Tracer;
  Field(std::shared_ptr<GraphBuilder> builder, std::int32_t node)
      : Handle(std::move(builder)), node_(node) {}

  std::int32_t node_;
};

/// An array argument, or a part of one. With at most one axis left it is a field.
class KILN_API Array : public detail::Handle<GraphBuilder> {
 public:
  std::span<const std::int64_t> shape() const;
  /// Indexes the first axis.
  Array operator[](std::int64_t index) const;
  operator Field() const;

 private:
  friend class Tracer;
  Array(std::shared_ptr<GraphBuilder> builder, std::int32_t argument)
      : Handle(std::move(builder)), argument_(argument) {}

  std::int32_t argument_;
  std::int32_t indexed_axes_ = 0;
  std::int32_t first_entry_ = 0;
};

/// Records a function. A tracer and its fields belong to one thread at a time.
class KILN_API Tracer : public detail::Handle<GraphBuilder> {
 public:
  explicit Tracer(std::string name);
  /// The tracer that a field belongs to.
  static Tracer of(const Field& field) { return Tracer(field.state_); }

  /// Declares the next argument. Its shape is that for one element: components, then points.
  Array array(std::string name, std::vector<std::int64_t> shape);
  /// Declares the next argument: one number for all elements, which is given at run time.
  Field scalar(std::string name);

  Field constant(double value) { return constant(std::span(&value, 1)); }
  Field constant(std::span<const double> values);

  /// Declares the next result, of shape (points).
  void result(std::string name, const Field& field);
  /// Of shape (components, points).
  void result(std::string name, const std::vector<Field>& components);
  /// Of any shape, from its components in C order.
  void result(std::string name, std::vector<std::int64_t> shape,
              const std::vector<Field>& components);

  /// The function, without what no result needs.
  Function finish() const;

  // The rest serves tracers in other languages, which work out shapes themselves. Arguments,
  // results and matrices are numbered from 0, and an array's entries are numbered in C order.

  /// Point p is entry `entries[p]` of an array argument. Scalars count in its number.
  Field input(std::int32_t argument, std::span<const std::int32_t> entries);
  /// Point p is number `index[p]` of the fields' points, laid end to end.
  Field gather(std::span<const Field> sources, std::span<const std::int32_t> index);
  /// A point-wise function by its name in NumPy, such as "arctan2", "greater" or "where".
  Field pointwise(std::string_view name, std::span<const Field> operands);

  /// Copies a row-major matrix, and returns its number.
  std::int32_t matrix(std::int64_t rows, std::int64_t columns, std::span<const double> values);
  /// From compressed rows, in which the columns ascend.
  std::int32_t matrix(std::int64_t columns, std::span<const std::int32_t> row_starts,
                      std::span<const std::int32_t> entry_columns,
                      std::span<const double> entry_values);
  /// The Kronecker product of some matrices, the slowest first, times a field.
  Field apply(std::span<const std::int32_t> matrices, const Field& field);

  /// Returns the result's number. Each of its entries must then be stored exactly once.
  std::int32_t declare_result(std::string name, std::vector<std::int64_t> shape);
  /// Entry `entries[p]` of a result is point p of the field, or its only point.
  void store(std::int32_t result, const Field& field, std::span<const std::int32_t> entries);

 private:
  friend Array;
  explicit Tracer(std::shared_ptr<GraphBuilder> builder) : Handle(std::move(builder)) {}

  std::vector<std::int32_t> nodes_of(std::span<const Field> sources) const;
};

/// A matrix along the points. The matrix is copied.
KILN_API Field operator*(const Kron& matrix, const Field& field);

/// Point p is point `index[p]` of the field.
KILN_API Field gather(const Field& field, const std::vector<std::int32_t>& index);
/// The points `start`, `start + step` and so on, up to but without `stop`.
KILN_API Field slice(const Field& field, std::int32_t start, std::int32_t stop,
                     std::int32_t step = 1);
KILN_API Field concatenate(const std::vector<Field>& parts);

/// Over the points, to a field of one point. A NaN anywhere gives a NaN.
KILN_API Field sum(const Field& field);
KILN_API Field max(const Field& field);
KILN_API Field min(const Field& field);

/// What a point-wise function takes: a field or a number.
struct Operand {
  Operand(const Field& value) : field(value) {}
  Operand(const Array& value) : field(value) {}
  Operand(double value) : number(value) {}

  std::optional<Field> field;
  double number = 0;
};

/// A point-wise function by its name in NumPy. At least one operand is a field.
KILN_API Field pointwise(std::string_view name, const std::vector<Operand>& operands);

#define KILN_UNARY(function, name) \
  inline Field function(const Field& x) { return pointwise(#name, {x}); }
#define KILN_BINARY(function, name) \
  inline Field function(const Operand& x, const Operand& y) { return pointwise(#name, {x, y}); }

// clang-format off
KILN_BINARY(operator+, add)     KILN_BINARY(operator-, subtract)  KILN_UNARY(operator-, negative)
KILN_BINARY(operator*, multiply)  KILN_BINARY(operator/, divide)
KILN_BINARY(operator<, less)    KILN_BINARY(operator<=, less_equal)
KILN_BINARY(operator>, greater) KILN_BINARY(operator>=, greater_equal)
KILN_BINARY(operator==, equal)  KILN_BINARY(operator!=, not_equal)
// `min` and `max` give a NaN if either operand is one, and `fmin` and `fmax` give the other.
KILN_BINARY(min, minimum)  KILN_BINARY(max, maximum)  KILN_BINARY(fmin, fmin)
KILN_BINARY(fmax, fmax)    KILN_BINARY(fmod, fmod)    KILN_BINARY(copysign, copysign)
KILN_BINARY(pow, power)    KILN_BINARY(hypot, hypot)  KILN_BINARY(atan2, arctan2)
KILN_UNARY(abs, absolute)  KILN_UNARY(sign, sign)     KILN_UNARY(signbit, signbit)
KILN_UNARY(floor, floor)   KILN_UNARY(ceil, ceil)     KILN_UNARY(trunc, trunc)
KILN_UNARY(rint, rint)     KILN_UNARY(sqrt, sqrt)     KILN_UNARY(cbrt, cbrt)
KILN_UNARY(exp, exp)       KILN_UNARY(exp2, exp2)     KILN_UNARY(expm1, expm1)
KILN_UNARY(log, log)       KILN_UNARY(log2, log2)     KILN_UNARY(log10, log10)
KILN_UNARY(log1p, log1p)
KILN_UNARY(sin, sin)       KILN_UNARY(cos, cos)       KILN_UNARY(tan, tan)
KILN_UNARY(asin, arcsin)   KILN_UNARY(acos, arccos)   KILN_UNARY(atan, arctan)
KILN_UNARY(sinh, sinh)     KILN_UNARY(cosh, cosh)     KILN_UNARY(tanh, tanh)
KILN_UNARY(asinh, arcsinh) KILN_UNARY(acosh, arccosh) KILN_UNARY(atanh, arctanh)
#undef KILN_UNARY
#undef KILN_BINARY

inline Field where(const Operand& condition, const Operand& x, const Operand& y) {
  return pointwise("where", {condition, x, y});
}
// clang-format on

inline Field& operator+=(Field& x, const Operand& y) { return x = x + y; }
inline Field& operator-=(Field& x, const Operand& y) { return x = x - y; }
inline Field& operator*=(Field& x, const Operand& y) { return x = x * y; }
inline Field& operator/=(Field& x, const Operand& y) { return x = x / y; }

}  // namespace kiln::element
