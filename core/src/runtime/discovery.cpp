// Finding backends and opening their devices.
#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <functional>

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
  static std::map<std::pair<const Plugin*, int>, std::weak_ptr<detail::DeviceState>> open_devices;
  const std::scoped_lock lock(mutex);
  auto& known = open_devices[{&plugin, index}];
  auto device = known.lock();
  if (!device) known = device = to_device(plugin, plugin.create(&kiln_abi_plugin::open, index));
  return Device(std::move(device));
}

bool offers(const DeviceDescription& device, DType dtype) {
  return dtype != DType::f64 || device.has_f64;
}

Device open_best(DType dtype) {
  std::multimap<int, std::pair<const Plugin*, int>, std::greater<>> by_rank;
  std::vector<std::string> reasons;
  for (const auto& [name, path] : Plugin::find_all()) {
    try {
      const Plugin& plugin = Plugin::load(name);
      for (const DeviceDescription& device : devices_of(plugin)) {
        if (offers(device, dtype)) {
          by_rank.emplace(device.rank, std::pair(&plugin, device.index));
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
  const auto [plugin, index] = by_rank.begin()->second;
  log(fmt::format("auto chose {}:{}", plugin->name(), index));
  return open_device(*plugin, index);
}

int parse_index(std::string_view text) {
  int index = -1;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), index);
  if (error != std::errc() || end != text.data() + text.size() || index < 0) {
    reject("'{}' is not a device number: write the backend as NAME or NAME:0", text);
  }
  return index;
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
  const auto merit = [&](const DeviceDescription& d) {
    return std::pair(offers(d, dtype), d.rank);
  };
  return open_device(plugin, index >= 0 ? index : std::ranges::max(devices, {}, merit).index);
}

Device adopt(std::string_view backend, void* context, void* device) {
  if (context == nullptr) reject("cannot adopt a null context");
  const Plugin& plugin = Plugin::load(backend);
  return Device(to_device(plugin, plugin.create(&kiln_abi_plugin::adopt, context, device)));
}

}  // namespace kiln
