#include "opencl/pocl_cache.hpp"

#include <unistd.h>

#include <cstdlib>
#include <filesystem>
#include <string>

#include "runtime/environment.hpp"

namespace kiln::opencl {
namespace {

namespace fs = std::filesystem;

/// Where PoCL will look, unless POCL_CACHE_DIR says otherwise.
fs::path pocl_folder() {
  if (const fs::path xdg = environment("XDG_CACHE_HOME"); !xdg.empty()) return xdg / "pocl/kcache";
  if (const fs::path home = environment("HOME"); !home.empty()) return home / ".cache/pocl/kcache";
  return "/tmp/pocl/kcache";
}

/// Whether the folder can be written, or else made, on a disk with room for a full tuning.
bool has_room(const fs::path& wanted) {
  constexpr std::uintmax_t enough_bytes = 64 << 20;
  std::error_code error;
  fs::path folder = fs::absolute(wanted, error);
  while (folder.has_relative_path() && !fs::exists(folder, error)) folder = folder.parent_path();
  return fs::is_directory(folder, error) && ::access(folder.c_str(), W_OK | X_OK) == 0 &&
         fs::space(folder, error).available >= enough_bytes;
}

class TemporaryCache {
 public:
  TemporaryCache() {
    std::error_code none;
    std::string name = fs::temp_directory_path(none) / "kiln-pocl-XXXXXX";
    if (none || ::mkdtemp(name.data()) == nullptr) return;
    folder_ = name;
    ::setenv("POCL_CACHE_DIR", name.c_str(), 1);
    log("PoCL's cache is full or read-only, so it gets " + name);
  }
  TemporaryCache(const TemporaryCache&) = delete;
  TemporaryCache& operator=(const TemporaryCache&) = delete;

  ~TemporaryCache() {
    std::error_code ignored;
    if (::getpid() == maker_) fs::remove_all(folder_, ignored);
  }

 private:
  fs::path folder_;
  pid_t maker_ = ::getpid();  // A forked child leaves the folder to its parent.
};

}  // namespace

void give_pocl_room() {
  if (environment("POCL_CACHE_DIR").empty() && !has_room(pocl_folder())) {
    static const TemporaryCache until_exit;
  }
}

}  // namespace kiln::opencl
