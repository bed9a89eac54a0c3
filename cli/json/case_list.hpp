#pragma once

#include <filesystem>
#include <vector>

#include "harness/cases.hpp"

namespace kiln::cli {

/// Reads a list of `{"a": [paths], "dtype", "alpha", "beta", "n"}`, where only "a" is required.
/// Relative paths start from the list's own folder.
std::vector<CaseSpec> read_case_list(const std::filesystem::path& path);

}  // namespace kiln::cli
