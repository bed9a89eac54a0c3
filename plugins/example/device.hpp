#pragma once

#include "kiln/sdk/backend.hpp"

namespace example {

kiln::backend::DeviceDescription describe_host();
std::unique_ptr<kiln::backend::Device> open_host();

}  // namespace example
