/// @file
/// Queues of work on a device, and the events that order them.
#pragma once

#include <array>
#include <cstddef>
#include <span>
#include <vector>

#include "kiln/buffer.hpp"
#include "kiln/kernel.hpp"

namespace kiln {

namespace detail {
struct EventState;
struct GraphState;
struct StreamState;
}  // namespace detail

/// A sequence of launches that is submitted as one.
class KILN_API Graph : public detail::Handle<const detail::GraphState> {
 public:
  using Handle::Handle;
};

/// A point in a stream's work.
class KILN_API Event : public detail::Handle<const detail::EventState> {
 public:
  using Handle::Handle;

  /// A `CUevent` or a `cl_event`, which lives as long as this.
  void* native() const;

  void synchronize() const;
  /// Device time between two events. Waits for this one.
  double seconds_since(const Event& start) const;
};

/// An in-order queue of device work, owned by kiln or borrowed from the caller.
///
/// You can bind, rebind and launch while you capture a stream into a graph of your own, also on
/// memory that the capture allocates. Your graph then keeps alive the kernels, tables and buffers
/// that it needs. kiln frees them at its next allocation or `synchronize` after the graph is
/// destroyed, or on an AMD GPU at exit. To see a capture, each launch asks the driver about its
/// stream. It need not for the default stream, or for one of kiln's on which you have called
/// neither `native()` nor `wait`.
///
/// kiln leaves the thread's current CUDA context as it was. If that is not the device's, each
/// launch pushes and pops one. A stream, buffer or event of another device is refused.
class KILN_API Stream : public detail::Handle<const detail::StreamState> {
 public:
  using Handle::Handle;

  /// A `CUstream` or a `cl_command_queue`.
  void* native() const;

  /// Queues the work and returns at once.
  void launch(const Launch& launch) const;
  void launch(const Graph& graph) const;
  /// Launches without binding. The arguments are checked each time, and the config only if it is
  /// not among the kernel's recent ones.
  void launch(const Kernel& kernel, const LaunchConfig& config, KernelArguments arguments) const;
  template <Passable... Arguments>
  void launch(const Kernel& kernel, const LaunchConfig& config,
              const Arguments&... arguments) const {
    launch(kernel, config, std::array<KernelArgument, sizeof...(arguments)>{arguments...});
  }

  /// Copies a densely packed row-major host matrix, and returns when the copy is complete.
  template <Element T>
  void upload(const Matrix& to, std::span<const T> from) const {
    upload(to, dtype_of<T>, std::as_bytes(from));
  }

  /// Waits for the stream, and returns the matrix densely packed.
  template <Element T>
  std::vector<T> download(const Matrix& from) const {
    std::vector<T> to(static_cast<std::size_t>(from.rows() * from.columns()));
    download(std::as_writable_bytes(std::span(to)), dtype_of<T>, from);
    return to;
  }

  /// Queues a copy between matrices of one shape and type that do not overlap.
  void copy(const Matrix& to, const Matrix& from) const;

  /// Marks the work that has been queued so far. `stream.wait(other.record())` orders two streams.
  Event record() const;
  /// Holds back this stream's later work, but not the host, until the event has happened.
  void wait(const Event& event) const;
  void synchronize() const;

 private:
  void upload(const Matrix& to, DType dtype, std::span<const std::byte> from) const;
  void download(std::span<std::byte> to, DType dtype, const Matrix& from) const;
};

}  // namespace kiln
