// Finding backends and opening their devices.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <functional>
#include <optional>

#include "fail.hpp"
#include "runtime/environment.hpp"
#include "runtime/state.hpp"

namespace kiln {
namespace {

using backend::DeviceDescription;

DeviceInfo to_info(const Plugin& plugin, const DeviceDescription& d) {
  return {plugin.name(), d.index,  d.name,    d.architecture,
          d.driver,      d.is_cpu, d.has_f64, d.memory_bytes};
}

std::vector<DeviceDescription> devices_of(const Plugin& plugin) {
  return plugin.call(&kiln_abi_plugin::devices).as<std::vector<DeviceDescription>>();
}

std::shared_ptr<detail::DeviceState> to_device(const Plugin& plugin, Plugin::Created made) {
  DeviceDescription description;
  Target target;
  wire::decode(made.reply.record, description, target);
  return std::make_shared<detail::DeviceState>(plugin, std::move(made.object),
                                               to_info(plugin, description), std::move(target),
                                               description.cache_bytes);
}

/// A device that is open already is shared, so that its buffers serve both users.
Device open_device(const Plugin& plugin, int index) {
  static std::mutex mutex;
  using Devices = std::map<std::pair<const Plugin*, int>, std::weak_ptr<detail::DeviceState>>;
  static auto* const open_devices = new Devices;  // Callers may outlive statics.
  const std::scoped_lock lock(mutex);
  auto& known = (*open_devices)[{&plugin, index}];
  auto device = known.lock();
  if (!device) known = device = to_device(plugin, plugin.create(&kiln_abi_plugin::open, index));
  return Device(std::move(device));
}

bool offers(const DeviceDescription& device, DType dtype) {
  return dtype != DType::f64 || device.has_f64;
}

/// This process's number among its job's on this node; 0 outside a job. Slurm's comes last, since
/// an mpirun inside a Slurm job hands one value of it to all of a node's ranks.
int local_rank() {
  for (const char* variable : {"OMPI_COMM_WORLD_LOCAL_RANK", "MPI_LOCALRANKID", "SLURM_LOCALID"}) {
    const std::string text = environment(variable);
    if (text.empty()) continue;
    if (const auto rank = parse_count(text)) return *rank;
    reject("{} is '{}', but must be a rank from 0: unset it, or name a device as NAME:0", variable,
           text);
  }
  return 0;
}

/// Deals a backend's best devices to a node's ranks in turn. Only devices of one driver are dealt,
/// or OpenCL would give some rank the processor's built-in GPU.
DeviceDescription own_device(std::vector<DeviceDescription> devices, DType dtype) {
  const auto merit = [&](const DeviceDescription& d) {
    return std::pair(offers(d, dtype), d.rank);
  };
  const DeviceDescription best = std::ranges::max(devices, {}, merit);
  std::erase_if(devices, [&](const DeviceDescription& d) {
    return merit(d) != merit(best) || d.driver != best.driver;
  });
  return devices[local_rank() % devices.size()];
}

Device open_best(DType dtype) {
  std::multimap<int, const Plugin*, std::greater<>> by_rank;
  std::vector<std::string> reasons;
  for (const auto& [name, path] : Plugin::find_all()) {
    try {
      const Plugin& plugin = Plugin::load(name);
      for (const DeviceDescription& device : devices_of(plugin)) {
        if (offers(device, dtype)) {
          by_rank.emplace(device.rank, &plugin);
        } else {
          reasons.push_back(fmt::format("{}:{} has no {}", name, device.index, name_of(dtype)));
        }
      }
    } catch (const Error& error) {
      reasons.push_back(fmt::format("{}: {}", name, error.what()));
    }
  }
  if (by_rank.empty()) {
    if (reasons.empty()) reasons.emplace_back("no plugin was found; see KILN_PLUGIN_PATH");
    fail(Status::unavailable, "no backend has a device ({})", fmt::join(reasons, "; "));
  }
  const Plugin& plugin = *by_rank.begin()->second;
  const int index = own_device(devices_of(plugin), dtype).index;
  log(fmt::format("auto chose {}:{}", plugin.name(), index));
  return open_device(plugin, index);
}

int parse_index(std::string_view text) {
  if (const auto index = parse_count(text)) return *index;
  reject("'{}' is not a device number: write the backend as NAME or NAME:0", text);
}

}  // namespace

std::vector<BackendInfo> backends() {
  std::vector<BackendInfo> all;
  for (const auto& [name, path] : Plugin::find_all()) {
    BackendInfo& info = all.emplace_back(name, path.string());
    try {
      const Plugin& plugin = Plugin::load(name);
      for (const auto& device : devices_of(plugin)) info.devices.push_back(to_info(plugin, device));
    } catch (const Error& error) {
      info.unavailable = error.what();
    }
  }
  return all;
}

Device open(std::string_view name, DType dtype) {
  if (name == "auto") return open_best(dtype);

  const std::size_t colon = name.find(':');
  const int index = colon == std::string_view::npos ? -1 : parse_index(name.substr(colon + 1));
  const Plugin& plugin = Plugin::load(name.substr(0, colon));
  std::vector<DeviceDescription> devices;
  try {
    devices = devices_of(plugin);
  } catch (const Error& error) {
    fail(error.status(), "backend '{}' is unavailable: {}", plugin.name(), error.what());
  }
  if (index >= std::ssize(devices) || devices.empty()) {
    fail(Status::unavailable, "there is no device '{}': the backend has {}, numbered from 0", name,
         devices.size());
  }
  return open_device(plugin, index >= 0 ? index : own_device(std::move(devices), dtype).index);
}

Device adopt(std::string_view backend, void* context, void* device) {
  if (context == nullptr) reject("cannot adopt a null context");
  const Plugin& plugin = Plugin::load(backend);
  const auto adopted = to_device(plugin, plugin.create(&kiln_abi_plugin::adopt, context, device));
  adopted->is_adopted = true;
  return Device(adopted);
}

}  // namespace kiln
