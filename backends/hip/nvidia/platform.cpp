#include "hip/platform.hpp"

#include <limits>

#include "cuda/dialect.hpp"
#include "cuda/nvrtc.hpp"
#include "fail.hpp"
#include "nvidia/architecture.hpp"
#include "nvidia/ptxas_report.hpp"

namespace kiln::hip::platform {

const int rank = 30;
const std::uint64_t max_grid_threads = std::numeric_limits<std::uint64_t>::max();

std::string architecture_of(const hipDeviceProp_t& device) {
  return fmt::format("sm_{}{}", device.major, device.minor);
}

std::string driver() {
  int version = 0;
  check(runtime().hipRuntimeGetVersion(&version), "read the runtime's version");
  return fmt::format("HIP {}.{} on CUDA {}.{}", HIP_VERSION_MAJOR, HIP_VERSION_MINOR,
                     version / 1000, version % 1000 / 10);
}

Target device_target(const std::string& architecture) {
  // HIP's module API has neither dependent launches nor the opt-in to more shared memory.
  return {.dialect = cuda::nvidia_dialect("hip"),
          .architecture = architecture,
          .compiler = fmt::format("hiprtc on NVRTC {}", cuda::nvrtc_version()),
          .config_names = {architecture},
          .subgroup_width = 32,
          .max_threads = 1024,
          .max_shared_bytes = 48 * 1024,
          .has_f64 = true,
          .has_shuffles = true,
          .has_device_fence = true};
}

Target named_target(const std::string& architecture) {
  const int sm = architecture.empty() ? 90 : nvidia::parse_sm(architecture);
  return device_target(fmt::format("sm_{}", sm));
}

// NVRTC itself reports an architecture that it does not know.
void check_compiles_for(const std::string& /*architecture*/) {}

std::vector<std::string> compiler_options(const std::string& architecture) {
  return cuda::nvrtc_options(architecture);
}

Resources resources_in(const std::string& log) { return nvidia::read_ptxas_report(log); }

bool captures_launches() { return true; }

}  // namespace kiln::hip::platform
