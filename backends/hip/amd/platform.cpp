#include "hip/platform.hpp"

#include <dlfcn.h>

#include <algorithm>
#include <array>
#include <limits>

#include "cuda/dialect.hpp"
#include "fail.hpp"
#include "hip/amd/libraries.hpp"
#include "hip/amd/matrix_cores.hpp"
#include "suggest.hpp"

namespace kiln::hip::platform {
namespace {

struct Architecture {
  std::string_view name;
  int subgroup_width;
};

// For targets without a device.
constexpr std::array<Architecture, 9> architectures{{
    {"gfx900", 64},
    {"gfx906", 64},
    {"gfx908", 64},
    {"gfx90a", 64},
    {"gfx942", 64},
    {"gfx950", 64},
    {"gfx1030", 32},
    {"gfx1100", 32},
    {"gfx1201", 32},
}};

const Architecture& find(std::string_view name) {
  const auto* found = std::ranges::find(architectures, name, &Architecture::name);
  if (found != architectures.end()) return *found;
  std::vector<std::string> names;
  names.reserve(architectures.size());
  for (const Architecture& known : architectures) names.emplace_back(known.name);
  reject("unknown AMD architecture '{}': {}", name, suggest(name, names));
}

/// In the form of HIP_VERSION; 0 if the library is missing or, with no GPU, will not say.
int full_version() {
  try {
    int version = 0;
    return runtime().hipRuntimeGetVersion(&version) == hipSuccess ? version : 0;
  } catch (const Error&) {
    return 0;
  }
}

int version() { return full_version() / 100'000; }

Dialect amd_dialect() {
  Dialect dialect = cuda::common_dialect("hip");
  // The second bound counts waves on a SIMD. A compute unit has four SIMDs, and a wave 64 threads.
  dialect.capped_entry = R"(extern "C" __global__ void )"
                         "__launch_bounds__({threads}, ({blocks} * {threads} + 255) / 256) {name}";
  dialect.widen_f16 = "{result} = __builtin_bit_cast(_Float16, {bits})";
  dialect.shuffle = "__shfl({value}, {lane}, {width})";
  dialect.shuffle_xor = "__shfl_xor({value}, {lane}, {width})";
  // A wave runs in lockstep, so only the compiler has to be held back.
  dialect.subgroup_barrier =
      R"(__builtin_amdgcn_fence(__ATOMIC_RELEASE, "wavefront"); __builtin_amdgcn_wave_barrier(); )"
      R"(__builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "wavefront"))";
  dialect.no_contraction = "#pragma clang fp contract(off)";
  return dialect;
}

}  // namespace

const int rank = 50;
// A dispatch packet counts threads, in 32 bits.
const std::uint64_t max_grid_threads = std::numeric_limits<std::uint32_t>::max();
// hiprtc 5.2 crashes when a second thread calls it during a compile.
const bool compiles_in_parallel = false;

std::string architecture_of(const hipDeviceProp_t& device) {
  // Features follow, as in "gfx90a:sramecc+:xnack-". Code that names none runs with any.
  const std::string name = device.gcnArchName;
  return name.substr(0, name.find(':'));
}

std::string driver() { return fmt::format("HIP {}.{}", version() / 100, version() % 100); }

Target device_target(const std::string& architecture) {
  std::vector<std::string> configs{architecture};
  if (!matrix_cores(architecture).empty()) configs.emplace_back("matrix-cores");
  return {.dialect = amd_dialect(),
          .architecture = architecture,
          .compiler = fmt::format("{} on HIP {}", compiler_file(), full_version()),
          .config_names = std::move(configs),
          .max_threads = 1024,
          .max_shared_bytes = 64 * 1024,
          .has_f64 = true,
          .has_shuffles = true,
          .has_device_fence = true,
          .matrix_cores = matrix_cores(architecture)};
}

Target named_target(const std::string& architecture) {
  const Architecture& known = find(architecture.empty() ? "gfx90a" : architecture);
  Target target = device_target(std::string(known.name));
  target.subgroup_width = known.subgroup_width;
  return target;
}

// hiprtc 5.2 aborts the process on a name that is not in the table of comgr, which compiles for it.
bool compiles_for(const std::string& architecture) {
  compiler();
  void* comgr = dlopen("libamd_comgr.so.3", RTLD_NOW | RTLD_NOLOAD);  // From ROCm 6.4 on.
  if (comgr == nullptr) comgr = dlopen("libamd_comgr.so.2", RTLD_NOW | RTLD_NOLOAD);
  if (comgr == nullptr) return true;  // Only later releases lack both, and they report an error.
  auto* count_names =
      reinterpret_cast<int (*)(std::size_t*)>(dlsym(comgr, "amd_comgr_get_isa_count"));
  auto* get_name =
      reinterpret_cast<int (*)(std::size_t, const char**)>(dlsym(comgr, "amd_comgr_get_isa_name"));
  std::size_t count = 0;
  count_names(&count);
  for (std::size_t i = 0; i < count; ++i) {
    const char* name = nullptr;
    if (get_name(i, &name) == 0 && name == "amdgcn-amd-amdhsa--" + architecture) return true;
  }
  return false;
}

std::vector<std::string> compiler_variables() {
  return {"HIPRTC_COMPILE_OPTIONS_APPEND", "HIPRTC_LINK_OPTIONS_APPEND",
          "AMD_COMGR_DRIVER_OPTIONS_APPEND"};
}

std::vector<std::string> compiler_options(const std::string& architecture) {
  return {"--offload-arch=" + architecture, "-O3"};
}

// A kernel can have all of a compute unit's LDS without asking.
int most_shared_bytes(const hipDeviceProp_t& device) {
  return static_cast<int>(device.sharedMemPerBlock);
}
void allow_shared_bytes(hipFunction_t /*function*/, int /*bytes*/) {}

Resources resources_in(const std::string& /*log*/) { return {}; }  // hiprtc reports none.

// HIP 5.2 captures only the kernels that were compiled into the program.
bool captures_launches() { return version() >= 600; }

}  // namespace kiln::hip::platform
