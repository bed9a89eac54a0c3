#pragma once

#include <string>

#include "runtime/vendor_library.hpp"

namespace kiln::nvidia {

/// Opens `lib<name>` of the CUDA Toolkit: the file that `override_variable` names, if it is set;
/// else the newest major version that the driver can use, from the loader's path, NVIDIA's
/// wheels, a conda environment or an installation.
VendorLibrary open_toolkit_library(const std::string& name, const char* override_variable);

}  // namespace kiln::nvidia
