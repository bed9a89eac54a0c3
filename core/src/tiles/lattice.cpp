#include "tiles/lattice.hpp"

namespace kiln::tiles {

Lattice::Lattice(Builder& builder, const std::string& name, int axes) : k_(&builder), axes_(axes) {
  for (int axis = 0; axis + 1 < axes; ++axis)
    lengths_.push_back(builder.parameter(name + "_length" + std::to_string(axis), Scalar::u32));
}

Tile Lattice::strides(const std::string& name, Scalar scalar) const {
  return map(axes_, [&](std::size_t axis) {
    return k_->parameter(axes_ == 1 ? name : name + std::to_string(axis), scalar);
  });
}

// Value numbering leaves one division for each axis, however many arrays ask.
Pointer Lattice::at(const Pointer& first, const Tile& strides, const Value& index) const {
  Pointer place = first;
  Value rest = index;
  for (std::size_t axis = 0; axis < strides.size(); ++axis) {
    Value coordinate = rest;
    if (axis < lengths_.size()) {
      rest = rest / lengths_[axis];
      coordinate = coordinate - rest * lengths_[axis];
    }
    place = place + coordinate.to(strides[axis].type().scalar) * strides[axis];
  }
  return place;
}

void append_lengths(std::vector<Argument>& arguments, const Axes& shape, std::size_t first,
                    std::size_t count) {
  for (std::size_t axis = first; axis + 1 < first + count; ++axis)
    arguments.push_back(Argument::of(static_cast<std::uint32_t>(shape[axis])));
}

void append_strides(std::vector<Argument>& arguments, const Axes& strides, std::size_t first,
                    std::size_t count) {
  for (std::size_t axis = first; axis < first + count; ++axis)
    arguments.push_back(Argument::of(strides[axis]));
}

}  // namespace kiln::tiles
