#include "nvidia/architecture.hpp"

#include <algorithm>
#include <array>

#include "fail.hpp"
#include "numeric.hpp"
#include "nvidia/matrix_cores.hpp"

namespace kiln::nvidia {
namespace {

struct Architecture {
  int sm;
  const char* ptx_version;  // 8.0 brought TMA; newer SMs need the version that introduced them.
  int cuda_version;
  int shared_kb;  // For a block, with the opt-in.
  bool has_fast_f64 = false;
};

// Targets are plain: nothing here needs an `a` suffix, and such PTX compiles for no later GPU.
constexpr std::array<Architecture, 11> architectures{{
    {75, "8.0", 12000, 64},
    {80, "8.0", 12000, 163, true},
    {86, "8.0", 12000, 99},
    {87, "8.0", 12000, 163},
    {89, "8.0", 12000, 99},
    {90, "8.0", 12000, 227, true},
    {100, "8.7", 12080, 227, true},
    {103, "8.8", 12090, 227},
    {110, "9.0", 13000, 227},
    {120, "8.7", 12080, 99},
    {121, "8.8", 12090, 99},
}};

constexpr Architecture unlisted{80, "8.0", 0, 48};

const Architecture& find(int sm) {
  const auto* found = std::ranges::find(architectures, sm, &Architecture::sm);
  return found != architectures.end() ? *found : unlisted;
}

}  // namespace

int parse_sm(std::string_view architecture) {
  const auto sm =
      architecture.starts_with("sm_") ? number_in<int>(architecture.substr(3)) : std::nullopt;
  if (!sm) reject("'{}' is not an NVIDIA architecture: write it as sm_90 is written", architecture);
  return *sm;
}

int first_cuda_version(int sm) { return find(sm).cuda_version; }

bool is_too_old(int sm) { return find(sm).sm > sm; }

Target target_for(int sm) {
  const Architecture& architecture = find(sm);
  if (is_too_old(sm))
    refuse("sm_{} is not supported: the oldest is sm_{}", sm, architectures[0].sm);
  std::vector<std::string> configs{fmt::format("sm_{}", sm)};
  if (architecture.has_fast_f64) configs.emplace_back("matrix-cores");
  return {.language = Language::ptx,
          .ptx_version = architecture.ptx_version,
          .architecture = fmt::format("sm_{}", architecture.sm),
          .config_names = std::move(configs),
          .subgroup_width = 32,
          .max_threads = 1024,
          .max_shared_bytes = architecture.shared_kb * 1024,
          .processor_shared_bytes =
              architecture.cuda_version > 0 ? (architecture.shared_kb + 1) * 1024 : 0,
          .has_f64 = true,
          .dependent_launch = architecture.sm >= 90,
          .has_shuffles = true,
          .has_device_fence = true,
          .has_async_copies = architecture.sm >= 80,
          .matrix_cores = matrix_cores(architecture.sm, Language::ptx)};
}

}  // namespace kiln::nvidia
