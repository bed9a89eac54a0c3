/// @file
/// A kernel's parameters, its place in the grid and its control flow.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>

#include "kiln/builder/pointer.hpp"
#include "kiln/launch_config.hpp"

namespace kiln::builder {

/// Records one kernel, for any backend. Host loops and conditions unroll and vanish, while `when`,
/// `repeat` and `loop` become the kernel's own control flow. Copies record into the same kernel.
///
/// Only one thread at a time may use a builder and its values.
class Builder {
 public:
  using Body = std::function<void()>;

  /// `name` is an identifier, and a block has `threads`. Blocks and grids are one-dimensional.
  Builder(const std::string& name, int threads);
  Builder(const Builder&) = default;
  Builder& operator=(const Builder&) = default;

  int threads() const;
  /// The fewest blocks, and at least one, that have a thread for each of `items`.
  LaunchConfig grid_for(std::int64_t items) const;
  /// Caps registers so that this many blocks fit a multiprocessor. OpenCL has no way to do so.
  void fit_blocks_on_processor(int blocks);

  /// A launch's arguments come in the order of these calls. There are at most 64.
  Value parameter(std::string name, Scalar scalar);
  Pointer pointer_parameter(std::string name, Scalar element);
  /// An array that the block shares, aligned for any vector.
  Pointer shared(Scalar element, int count);

  /// These three are u32.
  Value thread_index();
  Value block_index();
  Value block_count();
  /// Gives a host number a type.
  Value constant(Scalar scalar, const Value& number, int lanes = 1);

  /// Every thread of the block must reach it. It orders shared memory, and global too if asked.
  void barrier(Space orders = Space::shared);
  /// Orders this thread's accesses to global memory, as the whole device sees them. Not on OpenCL.
  void device_fence();

  /// Conditions are scalars. A value that a body makes ends with that body: to carry one out,
  /// assign it to a `Variable` that was made before.
  void when(const Value& condition, const Body& body);
  /// Runs `body` until its `break_if` leaves.
  void loop(const Body& body);
  void break_if(const Value& condition);
  /// `for (i = first; i < end; i += step) body(i)`, in u32 if all three are host numbers.
  ///
  /// `end + step` must fit the type.
  void repeat(const Value& first, const Value& end, const Value& step,
              const std::function<void(const Value&)>& body);
  void return_if(const Value& condition);

 protected:
  friend detail::Recording;
  explicit Builder(std::shared_ptr<detail::Recording> recording);

  std::shared_ptr<detail::Recording> recording_;
};

}  // namespace kiln::builder
