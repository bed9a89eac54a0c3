// What differs between HIP's two platforms, besides how api.hpp finds its functions and makes a
// device current. The plugin is built with either amd/ or nvidia/.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "hip/api.hpp"
#include "kiln/sdk/backend.hpp"

namespace kiln::hip::platform {

extern const int rank;
extern const std::uint64_t max_grid_threads;
extern const bool compiles_in_parallel;

std::string architecture_of(const hipDeviceProp_t& device);
/// Such as "HIP 5.2".
std::string driver();

/// For a name that a user gave, which may be empty or wrong.
Target named_target(const std::string& architecture);
/// For a device's own architecture. The caller fills in the device's limits.
Target device_target(const std::string& architecture);

/// For a block, once its kernel is allowed them.
int most_shared_bytes(const hipDeviceProp_t& device);
void allow_shared_bytes(hipFunction_t function, int bytes);

/// Whether this hiprtc knows the architecture.
bool compiles_for(const std::string& architecture);
std::vector<std::string> compiler_variables();
std::vector<std::string> compiler_options(const std::string& architecture);
Resources resources_in(const std::string& log);

/// Whether a stream that is being captured records the launches of a module's kernels.
bool captures_launches();
/// Whether a stream belongs to the device, which is current.
bool owns(int device, hipStream_t stream);
/// As `backend::Stream` has them, for a stream of the current device.
std::uint64_t id_of(hipStream_t stream);
void give_to_capture(hipStream_t stream, const std::shared_ptr<void>& needed);

}  // namespace kiln::hip::platform
