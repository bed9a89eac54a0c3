/// @file
/// Devices, which allocate memory, plan operations and compile kernels.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "kiln/buffer.hpp"
#include "kiln/cholesky.hpp"
#include "kiln/matmul.hpp"
#include "kiln/per_element.hpp"
#include "kiln/reduce.hpp"
#include "kiln/stream.hpp"

namespace kiln {

namespace detail {
struct DeviceState;
}

struct DeviceInfo {
  std::string backend;
  int index = 0;  ///< `open("<backend>:<index>")` opens this device.
  std::string name;
  std::string architecture;
  std::string driver;
  bool is_cpu = false;
  bool has_f64 = false;
  bool uses_host_memory = false;  ///< Whether `borrow` takes the host's own pointers.
  std::uint64_t memory_bytes = 0;
};

struct BackendInfo {
  std::string name;
  std::string path;  ///< The plugin's file.
  std::vector<DeviceInfo> devices;
  std::string unavailable;  ///< Why there are no devices; empty if there are some.
};

/// One device of one backend. Threads can share it.
class KILN_API Device : public detail::Handle<detail::DeviceState> {
 public:
  using Handle::Handle;

  const DeviceInfo& info() const;

  /// A new queue of work on this device.
  Stream create_stream() const;
  /// Wraps the caller's `CUstream` or `cl_command_queue`, which must outlive the result.
  Stream borrow_stream(void* native) const;
  /// Wraps the caller's `CUevent` or `cl_event`, which must outlive the result.
  Event borrow_event(void* native) const;

  Buffer allocate(std::size_t bytes) const;
  /// Allocates a matrix whose rows are padded to multiples of 128 bytes.
  Matrix allocate(DType dtype, std::int64_t rows, std::int64_t columns) const;

  /// Wraps `bytes` of the caller's device pointer or `cl_mem`, starting `offset` bytes in.
  Buffer borrow_buffer(void* native, std::size_t offset, std::size_t bytes) const;
  /// Wraps a matrix at a device pointer.
  template <Element T>
  ///
  /// On `cpu`, any host pointer that is aligned for its type will do, and kiln cannot check that
  /// the memory is as large as you say.
  Matrix borrow(const T* data, std::int64_t rows, std::int64_t columns, std::int64_t ld) const {
    return borrow(data, dtype_of<T>, rows, columns, ld);
  }

  /// Chooses, compiles and loads an operation's kernels.
  MatmulPlan plan(const Matmul& matmul, const PlanOptions& options = {}) const;
  ReducePlan plan(const Reduce& reduce, const PlanOptions& options = {}) const;
  CholeskyPlan plan(const Cholesky& cholesky, const PlanOptions& options = {}) const;
  PerElementPlan plan(const PerElement& work, const PlanOptions& options = {}) const;

  /// Compiles and loads source in the backend's language, through the binary cache. The error for
  /// a fault in it carries the compiler's log.
  ///
  /// The language is PTX, CUDA, HIP or OpenCL C. On `cpu` it is C, in which a kernel is a function
  /// that runs the blocks from `first` to before `end` of a grid with one dimension:
  ///
  ///     void scale(void** arguments, unsigned first, unsigned end, unsigned blocks, void* shared)
  ///     {
  ///       double* x = *(double**)arguments[0];
  ///       for (unsigned i = first; i < end; ++i) x[i] *= *(double*)arguments[1];
  ///     }
  ///
  /// Each of `arguments` points to one value or pointer of the launch, and kiln cannot check their
  /// types.
  Module compile(std::string_view source) const;
  /// Loads a binary for this device or, on NVIDIA, PTX.
  Module load(std::span<const std::byte> code) const;

  /// Records launches, to be replayed in this order.
  ///
  /// The result is a CUDA or HIP graph. On OpenCL, and on AMD before HIP 6, it is a plain loop.
  Graph create_graph(std::span<const Launch> launches) const;

 private:
  Matrix borrow(const void* data, DType dtype, std::int64_t rows, std::int64_t columns,
                std::int64_t ld) const;
};

/// Every plugin on the search path, with its devices or the reason that it has none.
KILN_API std::vector<BackendInfo> backends();

/// Opens `"<backend>"` or `"<backend>:<index>"`. `"auto"` takes the best device that has `dtype`.
KILN_API Device open(std::string_view name = "auto", DType dtype = DType::f64);

/// Works in the caller's `CUcontext` or `cl_context`, which must outlive all that is made from the
/// result. An OpenCL context of several devices also needs the `cl_device_id`.
KILN_API Device adopt(std::string_view backend, void* context, void* device = nullptr);

}  // namespace kiln
