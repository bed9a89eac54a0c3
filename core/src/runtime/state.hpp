// What the API's handles refer to. A state holds its owners ahead of its plugin object, so that the
// object is released first.
#pragma once

#include <atomic>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "builder/declared.hpp"
#include "kiln/device.hpp"
#include "runtime/config_cache.hpp"
#include "runtime/per_stream.hpp"
#include "runtime/plugin.hpp"
#include "runtime/signatures.hpp"

namespace kiln::detail {

struct Access {
  template <class State>
  static const std::shared_ptr<State>& state(const Handle<State>& handle) {
    return handle.state_;
  }
  static bool is_integer(const KernelArgument& argument) { return argument.is_integer_; }
  static bool is_real(const KernelArgument& argument) { return argument.is_real_; }
};

struct DeviceState {
  const Plugin& plugin;
  Object object;
  DeviceInfo info;
  Target target;
  std::uint64_t cache_bytes;
  /// Held while kiln times something here, and while it does what would disturb that.
  DriverMutex quiet{plugin};
  bool is_adopted = false;  ///< Whether it works in a context of the caller's.
  std::atomic<bool> has_unmapped_buffers = false;  ///< Whether it has ever borrowed one.
};

struct Allocation {
  std::shared_ptr<DeviceState> device;
  Object object;
  backend::Extent extent;
};

struct BufferState {
  std::shared_ptr<const Allocation> allocation;
  std::size_t offset;
  std::size_t size;
  bool is_read_only = false;
};

struct StreamState {
  std::shared_ptr<DeviceState> device;
  Object object;
  void* native;
  /// Whether the caller could capture it: it has the handle, or has made it wait for an event.
  /// Launches on other streams spare themselves the question to the driver.
  mutable std::atomic<bool> is_exposed;
};

struct EventState {
  std::shared_ptr<DeviceState> device;
  std::shared_ptr<const StreamState> stream;  ///< Null if the event is borrowed.
  Object object;
  void* native;
};

struct KernelState {
  std::shared_ptr<DeviceState> device;
  std::string name;
  Object object;
  backend::KernelDescription description;
  backend::ParameterList parameters;
  std::vector<const NumberType*> types{};  ///< Of each parameter, or null.
  mutable ConfigCache configs{};
  Resources resources{};
  std::optional<Declaration> declaration{};  ///< Of a kernel from the public builder.
};

/// A kernel's handle shares the ownership of its module.
struct ModuleState {
  std::shared_ptr<DeviceState> device;
  Object object;
  DriverMutex mutex{device->plugin};
  std::map<std::string, std::unique_ptr<const KernelState>, std::less<>> kernels{};
  Resources resources{};
  std::optional<Declaration> declaration{};  ///< Of its only kernel.
  /// What the source tells of a kernel's parameters, where the driver does not tell their types.
  std::function<backend::ParameterList(std::string_view kernel)> parameters_in_source{};
};

struct BoundKernel {
  std::shared_ptr<const KernelState> kernel;
  NativeConfig config;
  Object object;                           ///< Null if the kernel takes a workspace.
  std::vector<Argument> open_arguments{};  ///< Those of a kernel that takes a workspace.
};

/// Kernels as the plugin takes them, all with their arguments.
struct Submission {
  std::optional<Buffer> workspace{};
  std::vector<Object> owned{};  ///< Those that were bound to the workspace.
  std::vector<kiln_abi_object*> kernels{};
};

/// Makes a launch again on other buffers. A launch and all that are rebound from it share one.
using Rebinder = std::function<std::shared_ptr<LaunchState>(KernelArguments buffers)>;

struct LaunchState {
  std::shared_ptr<DeviceState> device;
  std::vector<Buffer> buffers{};
  std::vector<BoundKernel> kernels{};
  std::vector<kiln_abi_object*> submission{};  ///< The kernels, unless there is a workspace.
  std::shared_ptr<const Rebinder> rebinder{};  ///< Null in a launch that no user sees.

  std::uint64_t workspace_bytes = 0;
  std::uint64_t zeroed_bytes = 0;  ///< So many, from the workspace's first, must start as zeros.
  /// Null if it needs none. A launch shares them with all that are rebound from it.
  std::shared_ptr<PerStream<Buffer>> workspaces{};
  mutable Submission latest{};  ///< Guarded by `workspaces`.
};

struct NativeGraph {
  Submission submission;
  Object object;
};

struct GraphState {
  std::shared_ptr<DeviceState> device;
  std::vector<Launch> launches;
  std::optional<NativeGraph> for_any_stream{};  ///< Empty if a launch needs a workspace.
  mutable PerStream<NativeGraph> for_each_stream{};
};

}  // namespace kiln::detail

namespace kiln {

template <class State>
const std::shared_ptr<State>& state_of(const detail::Handle<State>& handle) {
  return detail::Access::state(handle);
}

inline Memory memory_of(const Buffer& buffer) { return {buffer.native(), buffer.offset()}; }

std::uint64_t free_memory(const Device& device);

/// Rejects `what` unless it is of the `expected` device.
void check_device(const detail::DeviceState& expected, const detail::DeviceState& actual,
                  std::string_view what);

}  // namespace kiln
