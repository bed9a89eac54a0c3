// The files that kiln keeps for a user. They need no locks: each is replaced whole or not at all.
// Compiled kernels are run, so a folder of the cache is used only if it is the user's own.
#pragma once

#include <filesystem>
#include <optional>
#include <span>
#include <string>
#include <system_error>
#include <vector>

namespace kiln {

/// Empty if the environment names no place for it.
std::filesystem::path cache_folder();

/// Writes `name`, which is a folder of the cache and a file in it. A failure is only a warning.
void write_to_cache(const std::filesystem::path& name, std::span<const std::byte> contents);

struct CacheEntry {
  std::string contents;
  bool is_private = false;  ///< Whether nobody but the user can have written it.
  std::error_code error{};  ///< Why a file that may be sound could not be read.
};

std::optional<CacheEntry> read_from_cache(const std::filesystem::path& name);

/// The files with this extension in one of the cache's folders.
std::vector<std::filesystem::path> list_cache(const std::filesystem::path& folder,
                                              std::string_view extension);

/// Removes from one of the cache's folders what writers were killed before they could rename.
void remove_leftovers(const std::filesystem::path& folder);

/// A file name that stands for these bytes, and in practice for no others: their version 5 UUID in
/// the nil namespace. It names tuning records, so it can never change.
std::string digest(std::span<const std::byte> bytes);

}  // namespace kiln
