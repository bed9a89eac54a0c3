#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <string_view>

namespace kiln::cli {

/// Is shown the start of a file, and told how many more bytes it has.
using Preview = std::function<void(std::string_view start, std::size_t unread)>;

/// All of a file, a pipe or standard input ("-"). `preview` can refuse a large file before memory
/// is taken for it.
std::string read_bytes(const std::filesystem::path& path, const Preview& preview = {});

/// Drops a byte-order mark, and turns UTF-16 into UTF-8.
std::string decode_text(const std::filesystem::path& name, std::string bytes);

/// A piece of a file as a message shows it: quoted, cut short, and with odd bytes escaped.
std::string excerpt(std::string_view text);

/// Whether all of `text`, up to any NUL, fits a shell's pattern.
bool matches(const char* pattern, std::string_view text);

/// Of ASCII's letters only, so it is the same in every locale.
std::string lower_case(std::string_view text);

/// In lower case, with its dot.
inline std::string extension_of(const std::filesystem::path& name) {
  return lower_case(name.extension().string());
}

}  // namespace kiln::cli
