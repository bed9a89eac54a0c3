// How a kernel finds the entries of an array in global memory.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "codegen/builder.hpp"
#include "kiln/sdk/generator.hpp"

namespace kiln::tiles {

using codegen::Builder;
using codegen::Cache;
using codegen::Pointer;
using codegen::Scalar;
using codegen::Value;
using codegen::Variable;

/// A sum, of which the fixed part can often go into an access's own offset.
struct Index {
  Value varying = 0;
  int fixed = 0;
};

/// Where an entry lies, if there is one.
struct Place {
  Pointer at;
  Value exists = true;
};

/// An array that is a kernel's parameter, seen from one element.
class View {
 public:
  /// Declares the parameters that `append_arguments` fills. `shape` is one element's, points last.
  View(Builder& builder, const std::string& name, Scalar scalar, Layout layout,
       std::vector<std::int64_t> shape);

  const Layout& layout() const { return layout_; }
  int points() const { return shape_.empty() ? 1 : static_cast<int>(shape_.back()); }

  /// Of a packed array with no components: that each element starts where the last one ends.
  void assume_no_gaps() { step_ = points(); }
  bool has_no_gaps() const { return step_ == points() && layout_.kind == Layout::Kind::packed; }
  /// That the stride of its points fits an i32, so that each address takes one instruction.
  void assume_near_points();
  /// Lets the elements run on through a further axis for each of `lengths`, which are those of the
  /// axes before it. Declares a parameter for each new axis's stride.
  void add_axes(const std::string& name, const std::vector<Value>& lengths);

  /// The same array from a further element on. One in blocks, or with further axes, can be moved
  /// only once.
  View from(const Value& element) const;
  /// The same array from a further place along its first axis of components on.
  View from_slice(const Value& slice) const;
  /// Components count in C order.
  Place at(const Index& component, const Index& point) const;
  /// A point of the first component.
  Pointer operator[](int point) const { return at({}, {.fixed = point}).at; }
  Pointer operator[](const Value& point) const { return at({}, {point}).at; }
  /// The same, of a further element.
  Pointer of(const Index& element, const Value& point) const;
  /// An indexed view's row of the index.
  const std::optional<Pointer>& index() const { return index_; }

  /// One of two views of the same layout, and with no components.
  friend View select(const Value& condition, const View& if_true, const View& if_false);

 private:
  Builder* k_;
  Layout layout_;
  std::vector<std::int64_t> shape_;
  Pointer first_;
  std::optional<Pointer> index_;
  Value size_ = 0;                     // Of the vector that the index points into.
  std::optional<Value> outer_stride_;  // Of an element, a block or a row of the index.
  std::vector<Value> strides_;         // Of `shape_`'s axes, unless they are packed.
  std::optional<int> step_;            // In place of the outer stride, if it is compiled in.
  std::vector<Value> lengths_;
  std::vector<Value> further_strides_;
};

/// What a `View` in this layout takes as parameters.
void append_arguments(std::vector<Argument>& arguments, const Layout& layout, const Array& array);

}  // namespace kiln::tiles
