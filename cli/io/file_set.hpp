#pragma once

#include <cstddef>
#include <filesystem>
#include <map>
#include <span>
#include <string>

namespace kiln::cli {

/// Files that appear in a folder together or not at all. So does the folder, if it is new. Nothing
/// is written before `commit`.
class FileSet {
 public:
  /// Fails at once if `folder` cannot be made or written.
  explicit FileSet(std::filesystem::path folder);

  /// Returns `name`.
  std::string add(const std::string& name, std::string contents);
  std::string add(const std::string& name, std::span<const std::byte> bytes);

  void commit() const;

 private:
  std::filesystem::path folder_;
  std::map<std::filesystem::path, std::string> files_;
};

}  // namespace kiln::cli
