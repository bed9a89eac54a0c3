// What Linux tells of the machine, and of this process's share in it.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>

namespace kiln::cpu {

std::string processor_name();
std::uint64_t memory_bytes();
/// What can be had without swapping.
std::uint64_t available_bytes();
/// Of the cache at this level that one core can use. `sysconf` would add up a whole socket's on
/// AMD.
std::optional<std::int64_t> cache_bytes(int level);

/// The whole cores, at least 1, that the process's cgroups allow; nothing if they set no quota. The
/// defaults are where Linux has the list of those groups, and the groups themselves.
std::optional<int> core_quota(const std::filesystem::path& memberships = "/proc/self/cgroup",
                              const std::filesystem::path& groups = "/sys/fs/cgroup");

/// The least of the cores in the affinity mask, the quota and OMP_NUM_THREADS.
int usable_threads();

}  // namespace kiln::cpu
