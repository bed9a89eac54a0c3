// The files that kiln keeps for a user. They need no locks: each is replaced whole or not at all.
#pragma once

#include <filesystem>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace kiln {

/// Empty if the environment names no place for it.
std::filesystem::path cache_folder();

std::optional<std::string> read_file(const std::filesystem::path& path);

/// Writes `name` under the cache folder, by way of a unique name. A failure is only a warning.
void write_to_cache(const std::filesystem::path& name, std::span<const std::byte> contents);
std::optional<std::string> read_from_cache(const std::filesystem::path& name);
/// The files with this extension in one of the cache's folders.
std::vector<std::filesystem::path> list_cache(const std::filesystem::path& folder,
                                              std::string_view extension);

/// A file name that stands for these bytes, and in practice for no others.
std::string digest(std::span<const std::byte> bytes);

}  // namespace kiln
