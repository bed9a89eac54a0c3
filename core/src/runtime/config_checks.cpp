#include "runtime/config_checks.hpp"

#include <limits>

#include "fail.hpp"

namespace kiln {
namespace {

using detail::KernelState;

std::string text(Dim3 d) { return fmt::format("{} x {} x {}", d.x, d.y, d.z); }

std::string place(const KernelState& kernel) {
  return fmt::format("'{}' on {}", kernel.name, kernel.device->info.name);
}

/// Saturates, since three sides can exceed 64 bits.
std::uint64_t volume(Dim3 d) {
  std::uint64_t product = 0;
  return __builtin_mul_overflow(std::uint64_t{d.x} * d.y, d.z, &product)
             ? std::numeric_limits<std::uint64_t>::max()
             : product;
}

void check_not_empty(std::string_view what, Dim3 size) {
  if (volume(size) == 0) reject("the {} is {}, but each side must be at least 1", what, text(size));
}

void check_sides(const KernelState& kernel, std::string_view what, Dim3 size, Dim3 limit) {
  check_not_empty(what, size);
  if (size.x > limit.x || size.y > limit.y || size.z > limit.z) {
    refuse("the {} is {}, but the limit for {} is {}", what, text(size), place(kernel),
           text(limit));
  }
}

void check_required(const KernelState& kernel, std::string_view what, Dim3 size,
                    std::optional<Dim3> required) {
  if (required && size != *required) {
    reject("the {} is {}, but '{}' was compiled for {}", what, text(size), kernel.name,
           text(*required));
  }
}

void check_block(const KernelState& kernel, Dim3 block) {
  const backend::KernelDescription& limits = kernel.description;
  check_required(kernel, "block", block, limits.required_block);
  check_sides(kernel, "block", block, limits.max_block);
  if (volume(block) > limits.max_threads) {
    refuse("a block has {} threads, but the limit for {} is {}", volume(block), place(kernel),
           limits.max_threads);
  }
}

void check_cluster(const KernelState& kernel, Dim3 cluster, Dim3 grid) {
  const backend::KernelDescription& limits = kernel.description;
  if (limits.max_cluster_blocks == 0) {
    refuse("the launch has clusters of {}, but {} has no clusters with the {} backend",
           text(cluster), kernel.device->info.name, kernel.device->info.backend);
  }
  check_required(kernel, "cluster", cluster, limits.required_cluster);
  if (volume(cluster) > limits.max_cluster_blocks) {
    refuse("a cluster has {} blocks, but the limit for {} is {}", volume(cluster), place(kernel),
           limits.max_cluster_blocks);
  }
  if (grid.x % cluster.x != 0 || grid.y % cluster.y != 0 || grid.z % cluster.z != 0) {
    reject("a grid of {} blocks does not divide into clusters of {}", text(grid), text(cluster));
  }
}

/// A builder's kernel has one shape of block, knows its shared memory, and awaits no predecessor.
LaunchConfig as_declared(const KernelState& kernel, const LaunchConfig& config) {
  const detail::Declaration& declaration = *kernel.declaration;
  check_required(kernel, "block", config.block(), Dim3{declaration.threads});
  if (config.grid().y > 1 || config.grid().z > 1) {
    reject("the grid is {}, but '{}' takes one of one dimension", text(config.grid()), kernel.name);
  }
  return config.with_shared_bytes(declaration.dynamic_shared_bytes).with_dependent_launch(false);
}

}  // namespace

LaunchConfig check_limits(const KernelState& kernel, LaunchConfig config) {
  const backend::KernelDescription& limits = kernel.description;
  if (kernel.declaration) config = as_declared(kernel, config);
  if (!config.cluster() && limits.required_cluster)
    config = config.with_cluster(*limits.required_cluster);

  // First, since an empty cluster empties a grid that is counted in clusters.
  if (config.cluster()) check_not_empty("cluster", *config.cluster());
  check_sides(kernel, "grid", config.grid(), limits.max_grid);
  check_block(kernel, config.block());
  if (config.cluster()) check_cluster(kernel, *config.cluster(), config.grid());
  if (config.shared_bytes() > limits.max_shared_bytes) {
    refuse("a block has {} bytes of dynamic shared memory, but the limit for {} is {}",
           config.shared_bytes(), place(kernel), limits.max_shared_bytes);
  }
  if (config.cooperative()) check_cooperative_support(kernel);
  return config;
}

void check_cooperative_support(const KernelState& kernel) {
  if (!kernel.description.cooperative) {
    refuse("{} has no cooperative launches with the {} backend", kernel.device->info.name,
           kernel.device->info.backend);
  }
}

void check_occupancy(const KernelState& kernel, const LaunchConfig& config,
                     std::uint64_t resident_blocks) {
  const std::uint64_t blocks = volume(config.grid());
  const std::uint64_t cluster = volume(config.cluster().value_or(Dim3()));
  if (config.cooperative() && blocks > resident_blocks) {
    const std::string clusters =
        config.cluster() ? fmt::format(" ({} clusters of {})", blocks / cluster, cluster) : "";
    refuse("a cooperative launch has {} blocks{}, but only {} blocks of {} can run at once", blocks,
           clusters, resident_blocks, place(kernel));
  }
  if (cluster > resident_blocks) {
    refuse(
        "a cluster has {} blocks, but in such clusters {} blocks of {} can run at once: use "
        "fewer blocks, threads or bytes of shared memory",
        cluster, resident_blocks, place(kernel));
  }
}

}  // namespace kiln
