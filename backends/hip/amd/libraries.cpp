#include "hip/amd/libraries.hpp"

#include <dlfcn.h>
#include <fmt/ranges.h>

#include <filesystem>
#include <optional>

#include "fail.hpp"
#include "runtime/environment.hpp"

namespace kiln::hip {
namespace {

namespace fs = std::filesystem;

/// Where to look, in order. An empty folder is the loader's path.
struct Search {
  std::vector<fs::path> folders;
  std::vector<int> releases{7, 6, 5};
};

std::string soname(std::string_view name, int release) {
  return fmt::format("lib{}.so.{}", name, release);
}

fs::path file_of(const VendorLibrary& library, const char* symbol) {
  void (*function)() = nullptr;
  library.find(function, symbol);
  Dl_info info{};
  return dladdr(reinterpret_cast<void*>(function), &info) != 0 ? info.dli_fname : "";
}

std::optional<int> loaded_release() {
  for (const int release : Search().releases) {
    if (dlopen(soname("amdhip64", release).c_str(), RTLD_NOW | RTLD_NOLOAD) != nullptr)
      return release;
  }
  return std::nullopt;
}

Search usual_search() {
  Search search{{"", "/opt/rocm/lib"}};
  if (const fs::path root = environment("ROCM_PATH"); root.is_absolute())
    search.folders.insert(search.folders.begin(), root / "lib");
  return search;
}

[[noreturn]] void report_absence(const std::vector<std::string>& files, const Search& search,
                                 const char* variable, const std::string& faults) {
  std::vector<std::string> places;
  places.reserve(search.folders.size());
  for (const fs::path& folder : search.folders)
    places.push_back(folder.empty() ? "the loader's path" : folder.string());
  fail(Status::unavailable, "found none of {} in {}: set ROCM_PATH, or name the file in {}{}",
       fmt::join(files, ", "), fmt::join(places, ", "), variable, faults);
}

VendorLibrary open_first(std::initializer_list<const char*> names, const Search& search,
                         const char* variable) {
  if (const std::string file = environment(variable); !file.empty()) return VendorLibrary({file});

  std::vector<std::string> files;
  for (const int release : search.releases) {
    for (const char* name : names) files.push_back(soname(name, release));
  }
  std::string faults;
  for (const fs::path& folder : search.folders) {
    for (const std::string& file : files) {
      try {
        return VendorLibrary({folder / file});
      } catch (const Error& error) {
        // A broken installation must not pass for an absent one, nor quietly give way to another.
        std::error_code ignored;
        if (!folder.empty() && fs::exists(folder / file, ignored)) throw;
        if (folder.empty() && !std::string_view(error.what()).starts_with(file))
          faults += fmt::format(" ({})", error.what());
      }
    }
  }
  report_absence(files, search, variable, faults);
}

}  // namespace

const VendorLibrary& runtime_library() {
  static const VendorLibrary library = [] {
    const std::optional<int> loaded = loaded_release();
    return open_first({"amdhip64"}, loaded ? Search{{""}, {*loaded}} : usual_search(),
                      "KILN_HIP_LIBRARY");
  }();
  return library;
}

const VendorLibrary& compiler_library() {
  static const VendorLibrary library = [] {
    Search search = usual_search();
    try {
      const fs::path runtime = file_of(runtime_library(), "hipGetDeviceCount");
      search.folders.insert(search.folders.begin(), runtime.parent_path());
      if (const std::optional<int> loaded = loaded_release()) search.releases = {*loaded};
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch): compiling needs no runtime.
    }
    // HIP 5.2 has hiprtc inside its runtime.
    return open_first({"hiprtc", "amdhip64"}, search, "KILN_HIPRTC_LIBRARY");
  }();
  return library;
}

std::string compiler_file() {
  try {
    std::error_code ignored;
    return fs::canonical(file_of(compiler_library(), "hiprtcCompileProgram"), ignored).filename();
  } catch (const Error&) {
    return {};
  }
}

}  // namespace kiln::hip
