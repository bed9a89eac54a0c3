// Finding backends and opening their devices.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <functional>
#include <optional>
#include <tuple>

#include "fail.hpp"
#include "runtime/environment.hpp"
#include "runtime/state.hpp"

namespace kiln {
namespace {

using backend::DeviceDescription;

DeviceInfo to_info(const Plugin& plugin, const DeviceDescription& d) {
  return {plugin.name(),      d.index,       d.name, d.architecture, d.driver, d.is_cpu, d.has_f64,
          d.uses_host_memory, d.memory_bytes};
}

std::vector<DeviceDescription> devices_of(const Plugin& plugin) {
  const Plugin::VendorCall call(plugin);
  const Reply reply = plugin.call(&kiln_abi_plugin::devices);
  call.driver_has_started();
  return reply.as<std::vector<DeviceDescription>>();
}

/// Calls the plugin's `open` or `adopt`.
std::shared_ptr<detail::DeviceState> make_device(const Plugin& plugin, auto function,
                                                 auto... arguments) {
  const Plugin::VendorCall call(plugin);
  Plugin::Created made = plugin.create(function, arguments...);
  call.driver_has_started();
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
  if (!device) known = device = make_device(plugin, &kiln_abi_plugin::open, index);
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
    return std::tuple(d.rank != backend::unusable_rank, offers(d, dtype), d.rank);
  };
  const DeviceDescription best = std::ranges::max(devices, {}, merit);
  std::erase_if(devices, [&](const DeviceDescription& d) {
    return merit(d) != merit(best) || d.driver != best.driver;
  });
  return devices[local_rank() % devices.size()];
}

/// The search behind `auto`. Listing a backend's devices starts its driver, so a backend waits in
/// the queue under the best rank that it could offer, and is asked only when that rank's turn
/// comes.
class DeviceSearch {
 public:
  explicit DeviceSearch(DType dtype) : dtype_(dtype) {
    for (const auto& [name, path] : Plugin::find_all()) {
      try {
        const Plugin& plugin = Plugin::load(name);
        queue_.emplace(plugin.manifest().max_rank, Offer{&plugin});
      } catch (const Error& error) {
        reasons_.push_back(fmt::format("{}: {}", name, error.what()));
      }
    }
  }

  Device open_best() {
    while (!queue_.empty()) {
      const Offer offer = std::move(queue_.extract(queue_.begin()).mapped());
      offer.plugin->check_not_inherited();  // Or a child would quietly take a slower device.
      if (offer.devices.empty()) {
        list(*offer.plugin);
      } else if (std::optional<Device> device = open(offer)) {
        return *device;
      }
    }
    if (reasons_.empty()) reasons_.emplace_back("no plugin was found; see KILN_PLUGIN_PATH");
    fail(Status::unavailable, "no backend has a device ({})", fmt::join(reasons_, "; "));
  }

 private:
  struct Offer {
    const Plugin* plugin;
    std::vector<DeviceDescription> devices{};  ///< Empty until they are listed.
  };

  void enqueue(Offer offer) {
    if (offer.devices.empty()) return;
    const int rank = std::ranges::max(offer.devices, {}, &DeviceDescription::rank).rank;
    queue_.emplace_hint(queue_.lower_bound(rank), rank, std::move(offer));  // Ahead of its equals.
  }

  void list(const Plugin& plugin) {
    Offer offer{&plugin};
    try {
      for (const DeviceDescription& device : devices_of(plugin)) {
        if (offers(device, dtype_)) {
          offer.devices.push_back(device);
        } else {
          reasons_.push_back(
              fmt::format("{}:{} has no {}", plugin.name(), device.index, name_of(dtype_)));
        }
      }
    } catch (const Error& error) {
      reasons_.push_back(fmt::format("{}: {}", plugin.name(), error.what()));
    }
    enqueue(std::move(offer));
  }

  std::optional<Device> open(Offer offer) {
    const int index = own_device(offer.devices, dtype_).index;
    const std::string name = fmt::format("{}:{}", offer.plugin->name(), index);
    try {
      Device device = open_device(*offer.plugin, index);
      log("auto chose " + name);
      return device;
    } catch (const Error& error) {
      if (error.status() == Status::invalid_argument) throw;
      reasons_.push_back(fmt::format("{}: {}", name, error.what()));
      warn("auto passes over " + reasons_.back());
    }
    std::erase_if(offer.devices, [&](const DeviceDescription& d) { return d.index == index; });
    enqueue(std::move(offer));
    return std::nullopt;
  }

  DType dtype_;
  std::multimap<int, Offer, std::greater<>> queue_;
  std::vector<std::string> reasons_;
};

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
  if (name == "auto") return DeviceSearch(dtype).open_best();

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
  const auto adopted = make_device(plugin, &kiln_abi_plugin::adopt, context, device);
  adopted->is_adopted = true;
  return Device(adopted);
}

}  // namespace kiln
