#pragma once

#include <filesystem>

namespace kiln::test {

/// A file system of 1 MB over a folder, which only this process and its children see. Permissions
/// could not stand in for it, since they do not stop root.
class SmallDisk {
 public:
  static constexpr const char* why_not = "this process may not mount a file system";

  explicit SmallDisk(std::filesystem::path folder);
  SmallDisk(const SmallDisk&) = delete;
  SmallDisk& operator=(const SmallDisk&) = delete;
  ~SmallDisk();

  bool is_mounted() const { return is_mounted_; }

  /// Takes all the free space but `spare` bytes, with a file called "filler".
  void fill(std::uintmax_t spare = 0) const;
  void make_read_only() const;
  void forbid_execution() const;

 private:
  std::filesystem::path folder_;
  bool is_mounted_;
};

/// Whether a file in this folder can be written before it has a name.
bool has_unnamed_files(const std::filesystem::path& folder);

}  // namespace kiln::test
