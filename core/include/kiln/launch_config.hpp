#pragma once

#include <compare>
#include <cstdint>

namespace kiln {

struct Dim3 {
  std::uint32_t x = 1;
  std::uint32_t y = 1;
  std::uint32_t z = 1;

  friend auto operator<=>(const Dim3&, const Dim3&) = default;
};

/// A grid, counted in blocks.
struct Blocks {
  Dim3 count;
};

/// The shape of a launch: an immutable value that needs no device.
class LaunchConfig {
 public:
  constexpr LaunchConfig() = default;
  constexpr LaunchConfig(Blocks grid, Dim3 block) : grid_(grid.count), block_(block) {}

  [[nodiscard]] constexpr LaunchConfig with_shared_bytes(std::uint32_t bytes) const {
    LaunchConfig config = *this;
    config.shared_bytes_ = bytes;
    return config;
  }

  /// Lets the kernel start before the one ahead of it in the stream has ended. The kernel must
  /// then wait for that one (`griddepcontrol.wait`) before it touches their common memory.
  [[nodiscard]] constexpr LaunchConfig with_dependent_launch(bool dependent = true) const {
    LaunchConfig config = *this;
    config.dependent_launch_ = dependent;
    return config;
  }

  constexpr Dim3 grid() const { return grid_; }
  constexpr Dim3 block() const { return block_; }
  constexpr std::uint32_t shared_bytes() const { return shared_bytes_; }
  constexpr bool dependent_launch() const { return dependent_launch_; }

  friend auto operator<=>(const LaunchConfig&, const LaunchConfig&) = default;

 private:
  Dim3 grid_;
  Dim3 block_;
  std::uint32_t shared_bytes_ = 0;
  bool dependent_launch_ = false;
};

}  // namespace kiln
