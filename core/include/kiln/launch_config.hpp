/// @file
/// The grid, the block and the options with which your own kernel is launched.
#pragma once

#include <array>
#include <compare>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <limits>
#include <optional>
#include <string>
#include <string_view>

#include "kiln/error.hpp"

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

/// A grid, counted in clusters of `size` blocks.
struct Clusters {
  Dim3 count;
  Dim3 size;
};

/// The shape of a launch: an immutable value that can be compared and hashed, and needs no device.
///
/// `LaunchConfig(Blocks{{8}}, {128})` is 8 blocks of 128 threads, and each size has up to three
/// sides. Only `ptx` and `cuda` have clusters, cooperative launches and dependent launches. There
/// kiln also opts into more than 48 KB of shared memory, and into clusters of more than 8.
///
/// A config is checked against a kernel's device when the two first meet. The kernel keeps the
/// native form of its 32 most recently used configs, and a bound launch keeps its own for good.
/// These are refused before anything runs:
///
/// - Status::invalid_argument: a side of 0; a grid that the cluster does not divide; a cluster
///   size, or on OpenCL a block size, that differs from the one compiled into the kernel.
/// - Status::unsupported: a grid, block, cluster or shared memory beyond the device's limit; a
///   cluster or a cooperative launch on a device without them; more cooperative blocks than fit.
class LaunchConfig {
 public:
  constexpr LaunchConfig() = default;
  constexpr LaunchConfig(Blocks grid, Dim3 block) : grid_(grid.count), block_(block) {}
  constexpr LaunchConfig(Clusters grid, Dim3 block)
      : grid_{blocks_in(grid.count.x, grid.size.x), blocks_in(grid.count.y, grid.size.y),
              blocks_in(grid.count.z, grid.size.z)},
        block_(block),
        cluster_(grid.size) {}

  /// Groups the grid's blocks into clusters of `size`. Their number stays as it is.
  [[nodiscard]] constexpr LaunchConfig with_cluster(Dim3 size) const {
    LaunchConfig config = *this;
    config.cluster_ = std::optional(size);
    return config;
  }

  /// Dynamic shared memory for each block.
  [[nodiscard]] constexpr LaunchConfig with_shared_bytes(std::uint32_t bytes) const {
    LaunchConfig config = *this;
    config.shared_bytes_ = bytes;
    return config;
  }

  /// Has all blocks run at once, so that they can wait for each other.
  [[nodiscard]] constexpr LaunchConfig with_cooperative(bool cooperative = true) const {
    LaunchConfig config = *this;
    config.cooperative_ = cooperative;
    return config;
  }

  /// Lets the kernel start before the one ahead of it in the stream has ended. The kernel must
  /// then wait for that one (`griddepcontrol.wait`) before it touches their common memory. A device
  /// that cannot overlap kernels runs them in order.
  [[nodiscard]] constexpr LaunchConfig with_dependent_launch(bool dependent = true) const {
    LaunchConfig config = *this;
    config.dependent_launch_ = dependent;
    return config;
  }

  /// In blocks, however it was given.
  constexpr Dim3 grid() const { return grid_; }
  constexpr Dim3 block() const { return block_; }
  constexpr std::optional<Dim3> cluster() const { return cluster_; }
  constexpr std::uint32_t shared_bytes() const { return shared_bytes_; }
  constexpr bool cooperative() const { return cooperative_; }
  constexpr bool dependent_launch() const { return dependent_launch_; }

  friend auto operator<=>(const LaunchConfig&, const LaunchConfig&) = default;

 private:
  static constexpr std::uint32_t blocks_in(std::uint32_t clusters, std::uint32_t size) {
    const std::uint64_t blocks = std::uint64_t{clusters} * size;
    if (blocks > std::numeric_limits<std::uint32_t>::max()) reject_side(blocks);
    return static_cast<std::uint32_t>(blocks);
  }

  [[noreturn]] static void reject_side(std::uint64_t blocks) {
    throw Error(Status::invalid_argument, "the clusters make a side of " + std::to_string(blocks) +
                                              " blocks, but no grid's can exceed 4294967295");
  }

  Dim3 grid_;
  Dim3 block_;
  std::optional<Dim3> cluster_;
  std::uint32_t shared_bytes_ = 0;
  bool cooperative_ = false;
  bool dependent_launch_ = false;
};

}  // namespace kiln

template <>
struct std::hash<kiln::LaunchConfig> {
  std::size_t operator()(const kiln::LaunchConfig& config) const noexcept {
    const std::array<kiln::Dim3, 4> words{
        config.grid(), config.block(), config.cluster().value_or(kiln::Dim3{0, 0, 0}),
        kiln::Dim3{config.shared_bytes(), config.cooperative(), config.dependent_launch()}};
    return std::hash<std::string_view>()({reinterpret_cast<const char*>(&words), sizeof words});
  }
};
