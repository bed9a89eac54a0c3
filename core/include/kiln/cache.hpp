#pragma once

#include <cstdint>
#include <string>

#include "kiln/export.hpp"

namespace kiln {

struct CacheInfo {
  std::string folder;  ///< `KILN_CACHE_DIR`, or `kiln` in the XDG cache folder.
  std::uint64_t binaries = 0;
  std::uint64_t binary_bytes = 0;
  std::uint64_t tuning_records = 0;
};

KILN_API CacheInfo cache_info();

/// Removes the compiled kernels, and has the drivers compile afresh, whatever their own caches
/// hold. Safe while other processes use the cache.
KILN_API void clear_binaries();
/// Forgets every tuned choice.
KILN_API void clear_tuning_records();
/// Does both, and returns what there was.
KILN_API CacheInfo clear_cache();

}  // namespace kiln
