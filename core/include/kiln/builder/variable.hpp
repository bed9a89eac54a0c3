/// @file
/// Registers that a kernel can assign.
#pragma once

#include <cstddef>
#include <functional>
#include <vector>

#include "kiln/builder/value.hpp"

namespace kiln::builder {

/// A register that can be assigned, to carry a value out of a branch or round a loop. It cannot be
/// copied: `get` its value.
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
  Variable& operator/=(const Value& value) { return *this = get() / value; }

  // NOLINTNEXTLINE(bugprone-exception-escape,performance-noexcept-swap): types can differ.
  friend void swap(Variable& a, Variable& b) {
    const Value old_a = a.get();
    a = b;
    b = old_a;
  }

 private:
  Value register_;
};

/// Variables with an array's syntax. Each is a named scalar in the kernel, so that none can fall
/// into local memory for the way that it is indexed.
///
/// The printed source is, byte for byte, what the same variables give when each has a name. An
/// array can be a member of a struct. `std::ranges::swap(r[i], r[j])` exchanges two values, while
/// `std::swap` would move the variables, and is an error.
class FieldArray {
 public:
  FieldArray(int size, const Value& initial);
  /// Field `i` starts as `initial(i)`.
  FieldArray(int size, const std::function<Value(int)>& initial);
  FieldArray(FieldArray&&) = default;
  /// Assigns each field, from an array of the same size.
  FieldArray& operator=(const FieldArray& other);

  int size() const { return static_cast<int>(fields_.size()); }

  /// The index must be known while generating: a host number, in range.
  Variable& operator[](const Value& index) { return fields_[position(index)]; }
  const Variable& operator[](const Value& index) const { return fields_[position(index)]; }

  /// For an index that is known only at run time, at the cost of a comparison for each field. Out
  /// of range, `select` gives field 0 and `assign` does nothing.
  Value select(const Value& index) const;
  void assign(const Value& index, const Value& value);

 private:
  std::size_t position(const Value& index) const;

  std::vector<Variable> fields_;
};

}  // namespace kiln::builder
