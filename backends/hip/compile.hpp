#pragma once

#include <string>

#include "kiln/sdk/backend.hpp"

namespace kiln::hip {

/// Needs no GPU. hiprtc must know the architecture.
backend::Binary compile(const std::string& source, const std::string& architecture);

}  // namespace kiln::hip
