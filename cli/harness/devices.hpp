#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "kiln/device.hpp"

namespace kiln::cli {

/// As `kiln::open`, and tells the user what "auto" chose.
Device open_device(std::string_view name, DType dtype);

/// A backend that was asked for, with its device or the reason that it has none.
struct Entrant {
  std::string name;
  std::optional<Device> device;
  std::string reason;
};

/// Fails only if none of the backends is available.
std::vector<Entrant> open_entrants(const std::vector<std::string>& names, DType dtype);

/// How reports name a device: "ptx" for a backend's first, and then "ptx:1".
std::string label_of(const DeviceInfo& device);

/// How many cases to keep in flight when the user does not say.
int default_jobs(const DeviceInfo& device);

}  // namespace kiln::cli
