#include "hip/platform.hpp"

#include <limits>

#include "cuda/dialect.hpp"
#include "cuda/nvrtc.hpp"
#include "fail.hpp"
#include "nvidia/architecture.hpp"
#include "nvidia/driver.hpp"
#include "nvidia/matrix_cores.hpp"
#include "nvidia/ptxas_report.hpp"

namespace kiln::hip::platform {

const int rank = 30;
const std::uint64_t max_grid_threads = std::numeric_limits<std::uint64_t>::max();
const bool compiles_in_parallel = true;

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
  const int sm = nvidia::parse_sm(architecture);
  Target target = nvidia::target_for(sm);
  target.language = Language::c_family;
  target.dialect = cuda::nvidia_dialect("hip");
  target.architecture = architecture;
  target.compiler = fmt::format("hiprtc on NVRTC {}", cuda::nvrtc_version());
  target.matrix_cores = nvidia::matrix_cores(sm, target.language);
  target.dependent_launch = false;  // HIP's module API has none.
  return target;
}

int most_shared_bytes(const hipDeviceProp_t& device) {
  return nvidia::target_for(10 * device.major + device.minor).max_shared_bytes;
}

// HIP has no call for it, but its function is the driver's own.
void allow_shared_bytes(hipFunction_t function, int bytes) {
  nvidia::check(nvidia::driver().cuFuncSetAttribute(
                    function, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, bytes),
                "opt into more shared memory");
}

Target named_target(const std::string& architecture) {
  const int sm = architecture.empty() ? 90 : nvidia::parse_sm(architecture);
  return device_target(fmt::format("sm_{}", sm));
}

bool compiles_for(const std::string& architecture) {
  return cuda::nvrtc_compiles_for(nvidia::parse_sm(architecture));
}

std::vector<std::string> compiler_variables() { return cuda::nvrtc_variables(); }

std::vector<std::string> compiler_options(const std::string& architecture) {
  return cuda::nvrtc_options(architecture);
}

Resources resources_in(const std::string& log) { return nvidia::read_ptxas_report(log); }

bool captures_launches() { return true; }

}  // namespace kiln::hip::platform
