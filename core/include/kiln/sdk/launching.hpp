// Helpers for a backend's launch configs.
#pragma once

#include <array>
#include <chrono>
#include <cstdint>

#include "kiln/sdk/backend.hpp"

namespace kiln::backend {

/// Arguments as CUDA and HIP take them, for a device whose buffer handles are addresses: a pointer
/// to each parameter's value. Made on the stack for each launch.
class FlatArguments {
 public:
  explicit FlatArguments(Arguments arguments) {
    for (std::size_t i = 0; i < arguments.size(); ++i) {
      const kiln_abi_argument& argument = arguments[i];
      addresses_[i] = reinterpret_cast<std::uintptr_t>(argument.buffer) + argument.offset;
      pointers_[i] = argument.value != nullptr ? const_cast<void*>(argument.value) : &addresses_[i];
    }
  }
  FlatArguments(const FlatArguments&) = delete;
  FlatArguments& operator=(const FlatArguments&) = delete;

  void** pointers() { return pointers_.data(); }

 private:
  // Not initialised: clearing them would cost more than the rest of kiln's share of a launch.
  std::array<std::uintptr_t, KILN_ABI_MAX_ARGUMENTS> addresses_;
  std::array<void*, KILN_ABI_MAX_ARGUMENTS> pointers_;
};

/// The host's seconds for `repeats` calls.
double time_calls(int repeats, const auto& call) {
  const auto start = std::chrono::steady_clock::now();
  for (int i = 0; i < repeats; ++i) call();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

}  // namespace kiln::backend
