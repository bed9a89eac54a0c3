// The steps from a kernel to a bound launch, which users' kernels and generated ones share.
#pragma once

#include "runtime/arguments.hpp"
#include "runtime/state.hpp"

namespace kiln {

/// Only a user's kernel has its parameters inspected. NVIDIA's driver tells their number through a
/// call that fails, which compute-sanitizer would report in every program that makes a plan.
enum class Author { user, generator };

Kernel find_kernel(const Module& module, std::string_view name, Author author);

/// Checks a config and has the plugin prepare it, unless the kernel remembers the result.
NativeConfig native_config(const detail::KernelState& kernel, const LaunchConfig& config);

/// Appends a kernel to a launch. The caller adds the buffers that the arguments refer to.
void add_kernel(detail::LaunchState& launch, const Kernel& kernel, NativeConfig config,
                const CheckedArguments& arguments);

}  // namespace kiln
