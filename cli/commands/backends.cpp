#include <fmt/format.h>

#include "commands/commands.hpp"
#include "io/messages.hpp"
#include "json/descriptions.hpp"

namespace kiln::cli {
namespace {

std::string describe(const DeviceInfo& device) {
  return fmt::format("{}:{}  {} ({}, {}, {:.1f} GiB, {}, driver {})", device.backend, device.index,
                     device.name, device.is_cpu ? "CPU" : "GPU", device.architecture,
                     static_cast<double>(device.memory_bytes) / (1 << 30),
                     device.has_f64 ? "f64 and f32" : "f32 only", device.driver);
}

std::string describe(const std::vector<BackendInfo>& found) {
  std::string text;
  for (const BackendInfo& backend : found) {
    text += fmt::format("{}  {}\n", printable(backend.name), printable(backend.path));
    for (const DeviceInfo& device : backend.devices) {
      text += fmt::format("  {}\n", printable(describe(device)));
    }
    if (backend.devices.empty()) {
      text += fmt::format("  unavailable: {}\n", printable(backend.unavailable));
    }
  }
  return text;
}

}  // namespace

Exit execute(const ListBackends& command) {
  Output output(command.output, command.json ? Contents::backends : Contents::text);
  const std::vector<BackendInfo> found = backends();
  if (found.empty()) say("found no plugins; set KILN_PLUGIN_PATH to the folder that holds them");
  output.save(command.json ? backends_json(found) : describe(found));
  return Exit::done;
}

}  // namespace kiln::cli
