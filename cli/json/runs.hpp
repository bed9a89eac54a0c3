#pragma once

#include <filesystem>
#include <string>

#include "report/run.hpp"

namespace kiln::cli {

/// Reads the JSON of `kiln bench` or of the scripts in bench/. Unknown fields are skipped.
Run read_run(const std::filesystem::path& path);

/// The same for a document that this process has made.
Run parse_run(const std::string& name, const std::string& json);

}  // namespace kiln::cli
