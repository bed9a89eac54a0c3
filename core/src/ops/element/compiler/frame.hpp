#pragma once

#include "ops/element/compiler/blueprint.hpp"
#include "ops/element/compiler/tables.hpp"

namespace kiln::element::compiler {

/// What the stages of a kernel work with, while it works on one group of elements.
struct Frame {
  Builder& k;
  const Blueprint& blueprint;
  Tables& tables;
  Scalar real;
  const std::vector<Value>& scalars;
  const std::vector<tiles::View>& arrays;
  std::optional<Pointer> arena;
  std::optional<Pointer> weights;

  Value all_elements;  ///< Of the launch.
  Value first_element;
  Value elements;  ///< The last group may have fewer than the others.
  /// The fields whose home is in registers, seat by seat and slot by slot.
  std::map<int, std::vector<Variable>> kept{};
  std::vector<Pointer> trays{};  ///< By array, if the blueprint has them.

  int lanes() const { return blueprint.group.lanes; }
  /// A value that is the same for all elements, as a constant is, has only one lane until then.
  Value in_all_lanes(const Value& value) const {
    return value.lanes() == lanes() ? value : pack(tiles::Tile(lanes(), value));
  }
};

}  // namespace kiln::element::compiler
