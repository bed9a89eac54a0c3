// What an operation takes at bind, and the checks that follow from it.
#pragma once

#include <cstdint>
#include <limits>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "kiln/device.hpp"

namespace kiln {

/// In an operand's shape, stands for `Signature::sizes[index]`.
constexpr std::int64_t free_size(int index) { return -1 - index; }

struct Operand {
  /// Each but the first implies a layout, and has its own words in messages.
  enum class Form {
    view,    ///< Any that has the kind, block and strides below.
    matrix,  ///< As a `Matrix` is.
    batch,   ///< As a `MatrixBatch` is.
    vector,  ///< A matrix of one row or one column. Its declared shape is only its length.
  };

  std::string name;
  DType dtype;
  Axes shape;
  Form form = Form::view;
  bool is_written = false;
  /// The earlier operands that may be the very same view. No other may overlap one that is written.
  std::vector<std::size_t> may_be{};
  /// Whether a candidate's `alignment` applies to its origin, and to its strides that are not
  /// fixed.
  bool is_aligned = true;

  View::Kind kind = View::Kind::strided;
  std::optional<std::int64_t> block{};
  /// By axis, the strides that are compiled in. The others come at bind.
  std::vector<std::optional<std::int64_t>> fixed_strides{};
};

/// A size that comes at bind, from one axis of one operand.
struct FreeSize {
  std::string name;
  std::size_t operand;
  std::size_t axis = 0;
  std::int64_t max = std::numeric_limits<std::int64_t>::max();

  void check(std::int64_t value) const;
};

struct Signature {
  /// Starts the message for the wrong operands, as in "the product takes B and then C".
  std::string usage;
  std::vector<Operand> operands;
  /// The first is the number of elements.
  std::vector<FreeSize> sizes;
  std::size_t scalars = 0;
  std::string scalar_usage = "the plan takes no scalars";

  /// What `check` finds out about sound operands.
  struct Extent {
    Axes sizes;
    bool writes_anything;
  };

  /// Rejects, by the operand's name, all that does not fit.
  Extent check(const Device& device, std::span<const View> views, std::size_t scalar_count) const;
  /// Rejects a plain buffer or a value.
  std::vector<View> views_of(KernelArguments arguments) const;

  bool are_aligned(std::span<const View> views, std::int64_t bytes) const;
  /// Whether each element has outputs of its own, so that two kernels can share the elements.
  bool is_divisible() const;
  std::vector<View> slice(std::span<const View> views, std::int64_t first,
                          std::int64_t count) const;
};

}  // namespace kiln
