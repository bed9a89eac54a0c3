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

CacheInfo describe_cache(const std::vector<std::filesystem::path>& binaries,
                         const TuningRecords& records) {
  CacheInfo info{.folder = cache_folder().string(), .tuning_records = records.files.size()};
  for (const auto& file : binaries) {
    std::error_code vanished;
    const std::uintmax_t bytes = std::filesystem::file_size(file, vanished);
    if (vanished) continue;
    info.binaries += 1;
    info.binary_bytes += bytes;
  }
  return info;
}

void remove_records(const TuningRecords& records) {
  remove_all(records.files);
  if (records.newer == 0) return;
  warn(fmt::format("kept {} tuning record(s) of a newer kiln, which only it can clear",
                   records.newer));
}

}  // namespace

CacheInfo cache_info() { return describe_cache(cached_binaries(), tuning_records()); }

void clear_binaries() {
  remove_all(cached_binaries());
  outdate_driver_caches();
}

void clear_tuning_records() { remove_records(tuning_records()); }

CacheInfo clear_cache() {
  const TuningRecords records = tuning_records();
  CacheInfo removed = describe_cache(cached_binaries(), records);
  clear_binaries();
  remove_records(records);
  return removed;
}

}  // namespace kiln
