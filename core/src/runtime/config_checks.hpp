// A config that could suit no device is rejected; one that is beyond this device is refused.
#pragma once

#include "runtime/state.hpp"

namespace kiln {

/// Checks a config against the kernel's description. Returns it with the cluster that the kernel
/// was compiled for, if it names none itself.
LaunchConfig check_limits(const detail::KernelState& kernel, LaunchConfig config);

void check_cooperative_support(const detail::KernelState& kernel);

/// Checks that the blocks which must run at once, a cluster or a cooperative grid, can.
void check_occupancy(const detail::KernelState& kernel, const LaunchConfig& config,
                     std::uint64_t resident_blocks);

}  // namespace kiln
