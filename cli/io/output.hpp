#pragma once

#include <cstdio>
#include <filesystem>
#include <memory>
#include <string>
#include <string_view>

namespace kiln::cli {

/// A file's new contents, written beside it under a hidden name. They replace it in one step on
/// `commit`, and vanish otherwise.
class StagedFile {
 public:
  StagedFile(const std::filesystem::path& path, std::string_view contents);
  StagedFile(const StagedFile&) = delete;
  StagedFile& operator=(const StagedFile&) = delete;
  ~StagedFile();

  void commit();

 private:
  std::filesystem::path target_;
  std::filesystem::path staged_;
};

/// Where a command's text goes. Standard output ("-"), a pipe or a device gets it as it comes; a
/// file gets it all at once, on `commit`.
class Output {
 public:
  /// Fails at once if `path` cannot be written, so that no long run is wasted.
  explicit Output(const std::filesystem::path& path = "-");

  bool is_file() const { return !stream_; }

  void write(std::string_view text);
  /// Replaces a file with all that was written since the last commit.
  void commit();
  /// Writes and commits.
  void save(std::string_view text);

 private:
  std::filesystem::path path_;
  std::shared_ptr<std::FILE> stream_;
  std::string pending_;
};

bool is_standard_output(const std::filesystem::path& path);

/// Fails if writing `output` would replace `other`, or mix with it. An empty path is no file.
void require_distinct(const std::filesystem::path& output, const std::filesystem::path& other);

}  // namespace kiln::cli
