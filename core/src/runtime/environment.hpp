#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace kiln {

/// An environment variable's value; empty if it is not set.
std::string environment(const char* name);
/// The folders in a colon-separated variable, made absolute. Empty items are dropped, so that none
/// stands for the working directory.
std::vector<std::filesystem::path> search_path(const char* name);

/// Empty unless the whole text is an `int` that is not negative.
std::optional<int> parse_count(std::string_view text);

/// Writes a line to standard error if `KILN_LOG` is set.
void log(std::string_view message);
/// Writes a line to standard error, the first time that it is given.
void warn(const std::string& message);

}  // namespace kiln
