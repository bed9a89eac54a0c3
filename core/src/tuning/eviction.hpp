#pragma once

#include <cstdint>
#include <filesystem>
#include <string_view>

namespace kiln {

/// Accounts for `bytes` that were written to one of the cache's folders, and now and then removes
/// the least recently used files with this extension until they fit `KILN_CACHE_LIMIT_MB`.
void keep_within_limit(const std::filesystem::path& folder, std::string_view extension,
                       std::uint64_t bytes);

}  // namespace kiln
