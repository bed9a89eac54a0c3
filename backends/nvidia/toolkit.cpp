#include "nvidia/toolkit.hpp"

#include <algorithm>

#include "fail.hpp"
#include "nvidia/driver.hpp"
#include "runtime/environment.hpp"

namespace kiln::nvidia {
namespace {

constexpr int oldest_major = 12;
constexpr int newest_major = 13;

/// A driver cannot load what a later major version has compiled.
int newest_usable_major() {
  try {
    return std::clamp(driver().version / 1000, oldest_major, newest_major);
  } catch (const Error&) {
    return newest_major;
  }
}

}  // namespace

VendorLibrary open_toolkit_library(const std::string& name, const char* override_variable) {
  if (const std::string file = environment(override_variable); !file.empty())
    return VendorLibrary({file});

  std::vector<std::string> folders{""};
  for (const char* variable : {"CUDA_HOME", "CUDA_PATH"}) {
    if (const std::string root = environment(variable); root.starts_with('/'))
      folders.push_back(root + "/lib64/");
  }
  folders.emplace_back(KILN_CUDA_LIBRARY_DIR "/");
  folders.emplace_back("/usr/local/cuda/lib64/");

  std::vector<std::string> files;
  for (int major = newest_usable_major(); major >= oldest_major; --major) {
    for (const std::string& folder : folders)
      files.push_back(fmt::format("{}lib{}.so.{}", folder, name, major));
  }
  return VendorLibrary(files);
}

}  // namespace kiln::nvidia
