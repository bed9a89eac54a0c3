#pragma once

#include <cstdio>
#include <filesystem>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "io/contents.hpp"
#include "kiln/error.hpp"

namespace kiln::cli {

/// Has a closed standard stream, or a limit on the size of files, end in an error like any other.
void guard_streams();

[[noreturn]] void cannot_write(Status status, const std::filesystem::path& path, int code);

/// Writes all the files before it replaces any, each in one step. An interrupt waits until then.
void replace_files(const std::map<std::filesystem::path, std::string>& files);

/// Where a command's text goes. Standard output ("-"), any other open descriptor, a pipe or a
/// device gets it as it comes; a file gets it all at once, on `commit`.
class Output {
 public:
  /// Fails at once, so that no long run is wasted, if `path` cannot be written, holds other
  /// contents, or is an input or another output.
  explicit Output(const std::filesystem::path& path = "-", Contents contents = Contents::text);

  bool is_file() const { return !stream_; }

  void write(std::string_view text);
  /// Replaces a file with all that was written since the last commit.
  void commit() { commit({this, 1}); }
  /// The same for several, as by `replace_files`.
  static void commit(std::span<Output> outputs);
  /// Writes and commits.
  void save(std::string_view text);

 private:
  std::filesystem::path path_;
  std::shared_ptr<std::FILE> stream_;
  std::string pending_;
};

bool is_standard_output(const std::filesystem::path& path);

}  // namespace kiln::cli
