#pragma once

#include <filesystem>
#include <string_view>

namespace kiln {

/// A file's new contents, written beside it under a hidden name. They replace it in one step on
/// `commit`, and vanish otherwise. A failure is a `std::system_error`.
class StagedFile {
 public:
  enum class Access {
    as_before,  ///< The old file's owner and permissions, or else what the umask leaves.
    owner_only,
  };

  /// Of the hidden names.
  static constexpr std::string_view prefix = ".kiln-";

  StagedFile(std::filesystem::path target, std::string_view contents, Access access);
  StagedFile(const StagedFile&) = delete;
  StagedFile& operator=(const StagedFile&) = delete;
  ~StagedFile();

  void commit();

 private:
  std::filesystem::path target_;
  std::filesystem::path staged_;
};

}  // namespace kiln
