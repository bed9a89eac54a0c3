#pragma once

#include <string>
#include <string_view>

#include "kiln/device.hpp"

namespace kiln::cli {

/// As `kiln::open`, and tells the user what "auto" chose.
Device open_device(std::string_view name, DType dtype);

/// How reports name a device: "ptx" for a backend's first, and then "ptx:1".
std::string label_of(const DeviceInfo& device);

/// How many cases to keep in flight when the user does not say.
int default_jobs(const DeviceInfo& device);

}  // namespace kiln::cli
