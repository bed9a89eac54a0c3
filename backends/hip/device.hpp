#pragma once

#include "kiln/sdk/backend.hpp"

namespace kiln::hip {

/// The GPUs of this machine. Throws `Status::unavailable` if there are none.
std::vector<backend::DeviceDescription> describe_devices();

std::unique_ptr<backend::Device> open_device(int index);

}  // namespace kiln::hip
