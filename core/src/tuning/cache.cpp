#include "kiln/cache.hpp"

#include "fail.hpp"
#include "runtime/environment.hpp"
#include "tuning/binary_cache.hpp"
#include "tuning/files.hpp"
#include "tuning/store.hpp"

namespace kiln {
namespace {

void remove_all(const std::vector<std::filesystem::path>& files) {
  for (const auto& file : files) {
    std::error_code error;
    std::filesystem::remove(file, error);
    if (error) fail(Status::failed, "cannot remove {}: {}", file.string(), error.message());
  }
}

}  // namespace

CacheInfo cache_info() {
  CacheInfo info{.folder = cache_folder().string(), .tuning_records = tuning_records().size()};
  for (const auto& file : cached_binaries()) {
    std::error_code vanished;
    const std::uintmax_t bytes = std::filesystem::file_size(file, vanished);
    if (vanished) continue;
    info.binaries += 1;
    info.binary_bytes += bytes;
  }
  return info;
}

void clear_binaries() { remove_all(cached_binaries()); }

void clear_tuning_records() {
  remove_all(tuning_records());
  if (const std::size_t newer = count_newer_records(); newer > 0)
    warn(fmt::format("kept {} tuning record(s) of a newer kiln, which only it can clear", newer));
}

}  // namespace kiln
