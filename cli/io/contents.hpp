#pragma once

// The kinds of file that the command writes. An output replaces only a file of its own kind, so
// a name that was meant for an input, as in `--json a.txt b.txt`, costs nobody their data.

#include <filesystem>

namespace kiln::cli {

enum class Contents { text, results, page, market_array, npy, backends, cache_info, launch_data };

/// Whether replacing a file loses nothing: it is absent or empty.
bool is_vacant(const std::filesystem::path& path);

/// Fails unless the file is vacant or of this kind.
void require_replaceable(const std::filesystem::path& path, Contents contents);

}  // namespace kiln::cli
