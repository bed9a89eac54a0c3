#include "nvidia/toolkit.hpp"

#include <dlfcn.h>

#include <algorithm>
#include <filesystem>
#include <iterator>
#include <vector>

#include "fail.hpp"
#include "nvidia/driver.hpp"
#include "runtime/environment.hpp"

namespace kiln::nvidia {
namespace {

namespace fs = std::filesystem;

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

/// Where NVIDIA's wheels would have the library, if this plugin is in kiln's Python package.
fs::path wheel_folder(const std::string& name, int major) {
  Dl_info plugin{};
  if (dladdr(reinterpret_cast<void*>(&wheel_folder), &plugin) == 0) return {};
  const std::string wheel = major > 12        ? fmt::format("cu{}", major)
                            : name == "nvrtc" ? "cuda_nvrtc"
                                              : "nvjitlink";
  for (fs::path up = plugin.dli_fname; up.has_relative_path(); up = up.parent_path()) {
    if (std::error_code unreadable;
        up.filename() == "kiln" && exists(up / "__init__.py", unreadable))
      return up.parent_path() / "nvidia" / wheel / "lib";
  }
  return {};
}

/// The bare name comes first: it finds a copy that is loaded already, or on the loader's path.
std::vector<std::string> places_of(const std::string& name, int major) {
  std::vector<fs::path> folders{wheel_folder(name, major)};
  for (const char* variable : {"CUDA_HOME", "CUDA_PATH", "CONDA_PREFIX"}) {
    const fs::path root = environment(variable);
    folders.insert(folders.end(), {root / "lib64", root / "lib"});
  }
  folders.insert(folders.end(), {KILN_CUDA_LIBRARY_DIR, "/usr/local/cuda/lib64"});

  const std::string file = fmt::format("lib{}.so.{}", name, major);
  std::vector<std::string> places{file};
  for (const fs::path& folder : folders) {
    if (folder.is_absolute()) places.push_back(folder / file);
  }
  return places;
}

}  // namespace

VendorLibrary open_toolkit_library(const std::string& name, const char* override_variable) {
  if (const std::string file = environment(override_variable); !file.empty())
    return VendorLibrary({file});

  const int newest = newest_usable_major();
  std::vector<std::string> files;
  for (int major = newest; major >= oldest_major; --major)
    std::ranges::move(places_of(name, major), std::back_inserter(files));
  try {
    return VendorLibrary(files);
  } catch (const Error& error) {
    fail(Status::unavailable,
         "found no lib{} of CUDA {}{}: set CUDA_HOME to a toolkit, or {} to the file ({})", name,
         oldest_major, newest > oldest_major ? fmt::format(" to {}", newest) : "",
         override_variable, error.what());
  }
}

}  // namespace kiln::nvidia
