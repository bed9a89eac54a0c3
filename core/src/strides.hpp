#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace kiln {

/// The strides of an array in C order, whose entries are `step` apart.
inline std::vector<std::int64_t> strides_of(std::span<const std::int64_t> shape,
                                            std::int64_t step = 1) {
  std::vector<std::int64_t> strides(shape.size(), step);
  for (std::size_t axis = shape.size(); axis-- > 1;)
    strides[axis - 1] = strides[axis] * shape[axis];
  return strides;
}

/// A shape or strides, with one more axis in front.
inline std::vector<std::int64_t> with_first(std::int64_t first, std::vector<std::int64_t> rest) {
  rest.insert(rest.begin(), first);
  return rest;
}

}  // namespace kiln
