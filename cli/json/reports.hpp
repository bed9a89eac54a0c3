#pragma once

#include <filesystem>
#include <span>
#include <string>
#include <vector>

#include "harness/results.hpp"

namespace kiln::cli {

std::string tune_json(const std::string& device, std::span<const TuneResult> results);

std::string bench_json(const BenchReport& report);

std::string launch_json(const LaunchReport& report);

/// The results with the verdict `ok` in a file that `bench_json` wrote.
std::vector<BenchResult> read_ok_results(const std::filesystem::path& path);

}  // namespace kiln::cli
