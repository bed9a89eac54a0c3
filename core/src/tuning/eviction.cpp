#include "tuning/eviction.hpp"

#include <sys/stat.h>

#include <algorithm>
#include <functional>
#include <mutex>
#include <utility>
#include <vector>

#include "fail.hpp"
#include "runtime/environment.hpp"
#include "tuning/files.hpp"

namespace kiln {
namespace {

std::uint64_t limit_bytes() {
  constexpr int default_megabytes = 2048;
  const std::string text = environment("KILN_CACHE_LIMIT_MB");
  const auto megabytes = text.empty() ? default_megabytes : parse_count(text);
  if (!megabytes) reject("KILN_CACHE_LIMIT_MB is '{}', but must be a whole number", text);
  return static_cast<std::uint64_t>(*megabytes) << 20;
}

/// Listing a large folder is slow, on a cluster above all. So a process does it when it first
/// writes, and then whenever it has written a sixteenth of the limit.
bool is_due(std::uint64_t bytes, std::uint64_t limit) {
  static std::mutex mutex;
  static std::optional<std::uint64_t> unchecked;
  const std::scoped_lock lock(mutex);
  const bool due = !unchecked || *unchecked + bytes > limit / 16;
  unchecked = due ? 0 : *unchecked + bytes;
  return due;
}

struct CachedFile {
  std::filesystem::path path;
  std::pair<time_t, long> last_use;
  std::uint64_t bytes;
};

std::vector<CachedFile> files_in(const std::filesystem::path& folder, std::string_view extension) {
  std::vector<CachedFile> files;
  for (const std::filesystem::path& path : list_cache(folder, extension)) {
    struct stat file{};
    if (::lstat(path.c_str(), &file) != 0) continue;  // Another process has removed it.
    files.push_back({path,
                     std::max(std::pair(file.st_atim.tv_sec, file.st_atim.tv_nsec),
                              std::pair(file.st_mtim.tv_sec, file.st_mtim.tv_nsec)),
                     static_cast<std::uint64_t>(file.st_size)});
  }
  return files;
}

}  // namespace

void keep_within_limit(const std::filesystem::path& folder, std::string_view extension,
                       std::uint64_t bytes) {
  const std::uint64_t limit = limit_bytes();
  if (!is_due(bytes, limit)) return;

  remove_leftovers(folder);
  std::vector<CachedFile> files = files_in(folder, extension);
  std::ranges::sort(files, std::greater(), &CachedFile::last_use);
  std::uint64_t total = 0;
  for (const CachedFile& file : files) {
    total += file.bytes;
    std::error_code ignored;
    if (total > limit) std::filesystem::remove(file.path, ignored);
  }
}

}  // namespace kiln
