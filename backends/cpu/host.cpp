#include "cpu/host.hpp"

#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <boost/algorithm/string/trim.hpp>
#include <fstream>
#include <limits>

#include "fail.hpp"
#include "runtime/environment.hpp"

namespace kiln::cpu {
namespace {

/// What follows the colon in the first line of a file that starts with `label`.
std::string labelled(const char* path, std::string_view label) {
  std::ifstream file(path);
  for (std::string line; std::getline(file, line);) {
    if (line.starts_with(label)) return boost::trim_copy(line.substr(line.find(':') + 1));
  }
  return {};
}

/// In either version of cgroups. No quota is "max" in the second, and -1 in the first.
std::optional<int> quota_of(const std::filesystem::path& group) {
  std::int64_t time = 0;
  std::int64_t period = 0;
  if (!(std::ifstream(group / "cpu.max") >> time >> period)) {
    std::ifstream(group / "cpu.cfs_quota_us") >> time;
    std::ifstream(group / "cpu.cfs_period_us") >> period;
  }
  if (time <= 0 || period <= 0) return std::nullopt;
  return std::clamp<std::int64_t>(time / period, 1, std::numeric_limits<int>::max());
}

int cores_in_mask() {
  std::array<cpu_set_t, 8> mask{};  // Linux is built for at most 8,192 cores.
  if (sched_getaffinity(0, sizeof mask, mask.data()) != 0) return 1;
  return CPU_COUNT_S(sizeof mask, mask.data());
}

/// A list has a count for each level of nesting, and the first is the outermost's.
std::optional<int> threads_asked_for() {
  const std::string given = environment("OMP_NUM_THREADS");
  const std::optional<int> count = parse_count(boost::trim_copy(given.substr(0, given.find(','))));
  if (count > 0) return count;
  if (!given.empty())
    warn(fmt::format("ignoring OMP_NUM_THREADS, which is '{}' but must be a count from 1", given));
  return std::nullopt;
}

}  // namespace

std::string processor_name() {
  if (std::string name = labelled("/proc/cpuinfo", "model name"); !name.empty()) return name;
  return "CPU " + labelled("/proc/cpuinfo", "CPU part");  // Arm's have only a number.
}

std::uint64_t memory_bytes() { return sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE); }

std::uint64_t available_bytes() {
  const std::string kilobytes = labelled("/proc/meminfo", "MemAvailable");
  return kilobytes.empty() ? memory_bytes() : std::stoull(kilobytes) * 1024;
}

std::optional<std::int64_t> cache_bytes(int level) {
  for (int index = 0;; ++index) {
    const std::string cache = fmt::format("/sys/devices/system/cpu/cpu0/cache/index{}/", index);
    int found = 0;
    std::int64_t kilobytes = 0;
    if (!(std::ifstream(cache + "level") >> found)) return std::nullopt;
    if (found == level && std::ifstream(cache + "size") >> kilobytes) return kilobytes * 1024;
  }
}

std::optional<int> core_quota(const std::filesystem::path& memberships,
                              const std::filesystem::path& groups) {
  std::optional<int> least;
  std::ifstream file(memberships);
  // A line is "number:controllers:path". The second version names no controllers, and the first
  // mounts each set of them apart.
  for (std::string number, controllers, path; std::getline(file, number, ':') &&
                                              std::getline(file, controllers, ':') &&
                                              std::getline(file, path);) {
    if (!controllers.empty() && ("," + controllers + ",").find(",cpu,") == std::string::npos)
      continue;
    // Every ancestor's quota holds too. A container may see only its own group, as the root.
    std::filesystem::path group = groups / controllers;
    for (const std::filesystem::path& step : "." / std::filesystem::path(path).relative_path()) {
      if (const auto quota = quota_of(group /= step))
        least = std::min(*quota, least.value_or(*quota));
    }
  }
  return least;
}

int usable_threads() {
  const int cores = cores_in_mask();
  return std::min({cores, core_quota().value_or(cores), threads_asked_for().value_or(cores)});
}

}  // namespace kiln::cpu
