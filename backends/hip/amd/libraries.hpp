// Finds the libraries of ROCm 5, 6 or 7. Each stays open, and throws `Status::unavailable` if it
// is not to be had.
#pragma once

#include <string>

#include "runtime/vendor_library.hpp"

namespace kiln::hip {

/// The one that the process has loaded already, so that its pointers and streams are valid.
/// Otherwise the newest in the first place that has any: ROCM_PATH, the loader's path, /opt/rocm.
const VendorLibrary& runtime_library();
/// Of the runtime's release, since an older runtime cannot load a newer compiler's code.
const VendorLibrary& compiler_library();

/// The name of hiprtc's file, which has its release, as `hiprtcVersion` does not. Empty without it.
std::string compiler_file();

}  // namespace kiln::hip
