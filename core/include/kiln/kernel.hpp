#pragma once

#include <array>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>
#include <type_traits>

#include "kiln/buffer.hpp"
#include "kiln/launch_config.hpp"
#include "kiln/view.hpp"

namespace kiln {

namespace detail {
struct KernelState;
struct LaunchState;
struct ModuleState;
}  // namespace detail

/// Refers to one argument of a kernel, which must outlive it. A buffer or a matrix fills one
/// pointer parameter. Raw pointers are not taken, since kiln could not check them: borrow them.
class KernelArgument {
 public:
  KernelArgument(const Buffer& buffer) : buffer_(&buffer) {}
  KernelArgument(const Matrix& matrix) : buffer_(&matrix.buffer()), matrix_(&matrix) {}
  KernelArgument(const MatrixBatch& batch) : buffer_(&batch.buffer()), batch_(&batch) {}
  /// Only for rebinding a plan's launch.
  KernelArgument(const View& view) : buffer_(&view.buffer()), view_(&view) {}
  template <class T>
    requires(std::is_trivially_copyable_v<T> && !std::is_pointer_v<std::decay_t<T>>)
  KernelArgument(const T& value)
      : value_(std::as_bytes(std::span(&value, 1))),
        is_integer_(std::is_integral_v<T>),
        is_real_(std::is_floating_point_v<T>) {}

  enum class Number { unknown, integer, real };

  /// A value whose type is known only at run time.
  static KernelArgument from_bytes(std::span<const std::byte> value,
                                   Number number = Number::unknown) {
    if (value.empty()) throw Error(Status::invalid_argument, "an argument cannot have 0 bytes");
    KernelArgument argument;
    argument.value_ = value;
    argument.is_integer_ = number == Number::integer;
    argument.is_real_ = number == Number::real;
    return argument;
  }

  /// Null for a value.
  const Buffer* buffer() const { return buffer_; }
  const Matrix* matrix() const { return matrix_; }
  const MatrixBatch* batch() const { return batch_; }
  const View* view() const { return view_; }
  std::span<const std::byte> value() const { return value_; }

 private:
  friend detail::Access;
  KernelArgument() = default;

  const Buffer* buffer_ = nullptr;
  const Matrix* matrix_ = nullptr;
  const MatrixBatch* batch_ = nullptr;
  const View* view_ = nullptr;
  std::span<const std::byte> value_;
  bool is_integer_ = false;
  bool is_real_ = false;
};

/// For a list whose length is known only at run time.
using KernelArguments = std::span<const KernelArgument>;

template <class T>
concept Passable = std::convertible_to<const T&, KernelArgument> &&
                   !std::convertible_to<const T&, KernelArguments>;

/// Kernels bound to their arguments, checked and ready to run. It never changes, and keeps its
/// kernels and buffers alive.
class KILN_API Launch : public detail::Handle<const detail::LaunchState> {
 public:
  using Handle::Handle;

  /// The same launch on other buffers, of the same shape and alignment, in the order that `bind`
  /// took them.
  [[nodiscard]] Launch rebind(KernelArguments buffers) const;
  template <Passable... Buffers>
  [[nodiscard]] Launch rebind(const Buffers&... buffers) const {
    return rebind(std::array<KernelArgument, sizeof...(buffers)>{buffers...});
  }
};

/// One of the user's own kernels, on one device.
class KILN_API Kernel : public detail::Handle<const detail::KernelState> {
 public:
  using Handle::Handle;

  /// Checks the config and the arguments, and copies the values.
  Launch bind(const LaunchConfig& config, KernelArguments arguments) const;
  template <Passable... Arguments>
  Launch bind(const LaunchConfig& config, const Arguments&... arguments) const {
    return bind(config, std::array<KernelArgument, sizeof...(arguments)>{arguments...});
  }

  /// The most blocks that a cooperative launch can have with this config's block, cluster and
  /// shared memory.
  std::uint64_t max_cooperative_blocks(const LaunchConfig& config) const;

  /// What its compiler reported. All is unknown in a module that was loaded and not compiled.
  const Resources& resources() const;
};

/// Compiled code on a device.
class KILN_API Module : public detail::Handle<detail::ModuleState> {
 public:
  using Handle::Handle;

  /// By its name in the binary: declare a CUDA or HIP kernel `extern "C"`.
  Kernel kernel(std::string_view name) const;
};

}  // namespace kiln
