#include "harness/devices.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <thread>

#include "fail.hpp"
#include "io/messages.hpp"

namespace kiln::cli {

Device open_device(std::string_view name, DType dtype) {
  Device device = open(name, dtype);
  if (name == "auto")
    say(fmt::format("using {} on {}", label_of(device.info()), device.info().name));
  return device;
}

std::vector<Entrant> open_entrants(const std::vector<std::string>& names, DType dtype) {
  std::vector<Entrant> entrants;
  std::vector<std::string> reasons;
  for (const std::string& name : names) {
    try {
      entrants.push_back({name, open_device(name, dtype)});
    } catch (const Error& error) {
      if (error.status() != Status::unavailable) throw;
      entrants.push_back({name, std::nullopt, error.what()});
      reasons.emplace_back(error.what());
    }
  }
  if (reasons.size() == names.size()) {
    fail(Status::unavailable, "{}", fmt::join(reasons, "\n"));
  }
  return entrants;
}

std::string label_of(const DeviceInfo& device) {
  return device.index == 0 ? device.backend : fmt::format("{}:{}", device.backend, device.index);
}

int default_jobs(const DeviceInfo& device) {
  // On a CPU, a compiler would take cores from the kernel that is being timed.
  if (device.is_cpu) return 1;
  // Each case compiles its candidates in parallel, so a few cases keep every core busy.
  return std::clamp(static_cast<int>(std::thread::hardware_concurrency()) / 2, 2, 8);
}

}  // namespace kiln::cli
