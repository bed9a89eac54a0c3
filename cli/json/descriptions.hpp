#pragma once

#include <span>
#include <string>
#include <vector>

#include "harness/cases.hpp"
#include "kiln/cache.hpp"
#include "kiln/device.hpp"
#include "kiln/generate.hpp"

namespace kiln::cli {

std::string backends_json(std::span<const BackendInfo> backends);

std::string cache_json(const CacheInfo& cache);

/// The names of the files that hold a generated kernel.
struct KernelFiles {
  std::string source;
  std::vector<std::string> tables;
  std::string binary;  ///< Empty if it was not compiled.
};

std::string launch_data_json(const Case& item, const GenerateOptions& options,
                             const GeneratedKernel& kernel, const KernelFiles& files);

}  // namespace kiln::cli
