#pragma once

#include <array>
#include <optional>

#include "runtime/state.hpp"

namespace kiln {

struct ArgumentShape {
  DType dtype;
  std::int64_t rows;
  std::int64_t columns;
  std::int64_t ld;
  std::int64_t count = 1;
  std::int64_t stride = 0;

  bool operator==(const ArgumentShape&) const = default;
};

/// Of a matrix or a batch. A plain buffer and a value have none.
std::optional<ArgumentShape> shape_of(const KernelArgument& argument);

/// Arguments that suit a kernel, as its plugin takes them. It refers to the caller's values, and
/// lives on the stack, so that an unbound launch allocates nothing.
class CheckedArguments {
 public:
  /// A user's: each fills one parameter, as the user declared them.
  CheckedArguments(const detail::KernelState& kernel, KernelArguments arguments);
  /// A generator's: where the language has no pointer arithmetic on the host, memory fills two.
  CheckedArguments(const detail::KernelState& kernel, std::span<const Argument> arguments);

  const kiln_abi_argument* data() const { return arguments_.data(); }
  std::size_t size() const { return size_; }

 private:
  void add(const kiln_abi_argument& argument);
  void check(const detail::KernelState& kernel) const;

  std::array<kiln_abi_argument, KILN_ABI_MAX_ARGUMENTS> arguments_;
  std::size_t size_ = 0;
};

}  // namespace kiln
