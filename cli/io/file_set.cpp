#include "io/file_set.hpp"

#include <unistd.h>

#include <cerrno>
#include <system_error>
#include <utility>
#include <vector>

#include "fail.hpp"
#include "io/claims.hpp"
#include "io/held_signals.hpp"
#include "io/output.hpp"

namespace kiln::cli {
namespace {

namespace fs = std::filesystem;

/// `folder` and those round it, as far as they do not exist. Innermost first.
std::vector<fs::path> missing_folders(const fs::path& folder) {
  std::vector<fs::path> missing;
  std::error_code unknown;
  for (fs::path path = folder; !path.empty() && !fs::exists(path, unknown);
       path = path.parent_path()) {
    missing.push_back(path);
  }
  return missing;
}

[[noreturn]] void cannot_create(Status status, const fs::path& folder, int code) {
  fail(status, "cannot create the folder {}: {}", folder.string(),
       std::generic_category().message(code));
}

}  // namespace

FileSet::FileSet(fs::path folder) : folder_(std::move(folder)) {
  const std::vector<fs::path> missing = missing_folders(folder_);
  const fs::path nearest = missing.empty() ? folder_ : missing.back().parent_path();
  if (access((nearest / ".").c_str(), W_OK) == 0) return;
  if (missing.empty() && errno != ENOTDIR) cannot_write(Status::invalid_argument, folder_, errno);
  cannot_create(Status::invalid_argument, folder_, errno);
}

std::string FileSet::add(const std::string& name, std::string contents) {
  claim_output(folder_ / name);
  if (!files_.emplace(folder_ / name, std::move(contents)).second) {
    reject(
        "two kernels would be saved as {}; generate cases that share a name into separate folders",
        (folder_ / name).string());
  }
  return name;
}

std::string FileSet::add(const std::string& name, std::span<const std::byte> bytes) {
  return add(name, std::string(reinterpret_cast<const char*>(bytes.data()), bytes.size()));
}

void FileSet::commit() const {
  const HeldSignals held;
  const std::vector<fs::path> new_folders = missing_folders(folder_);
  std::error_code error;
  try {
    fs::create_directories(folder_, error);
    if (error) cannot_create(Status::failed, folder_, error.value());
    replace_files(files_);
  } catch (...) {
    for (const fs::path& folder : new_folders) fs::remove(folder, error);
    throw;
  }
}

}  // namespace kiln::cli
