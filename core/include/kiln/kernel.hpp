/// @file
/// Launches, and kernels that you compile from your own source.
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
///
/// Borrowed memory stays yours to keep alive.
///
/// Some operations need a workspace, which is scratch memory on the device that kiln manages: a
/// restriction's ordered sums, a reduction in which several blocks share a result, and products of
/// the `panel` and `slab-gather` families. A launch and those rebound from it have one workspace
/// for each stream, which is allocated when the first of them reaches that stream. A graph has its
/// own. So launches can run on any streams, from any threads, at the same time. To order two that
/// use the same operands is your task, as it is for any kernel.
class KILN_API Launch : public detail::Handle<const detail::LaunchState> {
 public:
  using Handle::Handle;

  /// The same launch on other buffers, in the order that `bind` took them. This launch, and any
  /// graph of it, stay as they were. It compiles nothing, allocates no device memory and does not
  /// check the config again.
  ///
  /// - Your own kernel takes buffers of the same size or shape, aligned as the first were, up to 16
  ///   bytes.
  /// - An operation takes operands of the same shapes, aligned as its kernel needs. Rows that
  ///   were under 2^31 values apart must stay so. New values for all its scalars may follow, as
  ///   doubles.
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
  ///
  /// There are at most 256 arguments. Each is a `Buffer`, a `Matrix` or a trivially copyable value.
  /// Values are not converted: neither `2.0` nor `2` fills a `float`.
  ///
  /// kiln checks the number of arguments, which of them are buffers, and their types. A `float*`
  /// takes a matrix of f32, but none of f64, and typedefs count as what they stand for. A plain
  /// `Buffer` fills any pointer. A pointer to `void`, `char`, a vector or a struct takes any
  /// matrix. A value that is given as bytes, as all are from C, is checked only for its size.
  ///
  /// What kiln knows of the types depends on the module:
  ///
  /// - For CUDA, HIP or OpenCL C, the compiler reports them.
  /// - For PTX it has the `.param` list, which does not say what a pointer points to.
  /// - For a loaded binary it has the kernel's name, if that is mangled, or else whatever the
  ///   driver keeps. NVIDIA's keeps number and sizes, from CUDA 12.4, and HIP keeps nothing.
  ///
  /// On `ptx` and `cuda`, kiln counts parameters until `cuFuncGetParamInfo` fails, so
  /// compute-sanitizer lists one such failure for each kernel.
  ///
  /// On OpenCL a buffer fills one `global` pointer, and a slice must start at a multiple of the
  /// device's `CL_DEVICE_MEM_BASE_ADDR_ALIGN`. Dynamic shared memory goes to a last parameter that
  /// is a `local` pointer, for which you pass no argument. None of these limits applies to a kernel
  /// from the builder.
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
