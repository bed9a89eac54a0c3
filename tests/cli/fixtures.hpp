#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cstdint>
#include <filesystem>
#include <functional>
#include <map>
#include <set>
#include <string>
#include <string_view>
#include <vector>

namespace kiln::cli {

/// A test with an empty folder of its own, from which all names start.
class FolderTest : public testing::Test {
 protected:
  FolderTest();
  ~FolderTest() override;

  std::filesystem::path path(const std::string& name) const { return root_ / "files" / name; }
  std::filesystem::path write(const std::string& name, std::string_view text) const;
  std::string read(const std::string& name) const;
  /// Everything in the folder, at any depth.
  std::set<std::string> files() const;

 private:
  std::filesystem::path root_;
};

struct Reply {
  int status;
  std::string out;
  std::string err;
};

/// Runs the command in the test's folder, with a cache of its own. The folder starts with
/// a.mtx = [1 2 0; 0 0 3] and b.mtx = [1 2; 3 4; 5 6].
class CommandTest : public FolderTest {
 protected:
  CommandTest();

  Reply kiln(const std::vector<std::string>& arguments) const;
  /// Expects a run to succeed, and returns its standard output.
  std::string output_of(const std::vector<std::string>& arguments) const;
  /// Expects a run to print one error that has `cause` in it, and to write nothing.
  void expect_refusal(const std::vector<std::string>& arguments, int status,
                      const std::string& cause) const;

  std::map<std::string, std::string> environment_;
  /// Runs in the command's process, once its folder and its streams are set.
  std::function<void()> before_start_ = [] {};
};

/// Skipped where the opencl backend has no device. If PoCL is there, the command sees no other
/// driver.
class DeviceTest : public CommandTest {
 protected:
  void SetUp() override;

  bool is_on_pocl() const;
  /// Has the compiler spoil every kernel, so that all blocks do the first one's work. False unless
  /// the device is PoCL's.
  bool run_only_the_first_block();
};

void set_limit(int resource, std::uint64_t most);

/// A Matrix Market array whose values are given column by column, with spaces between.
std::string array(int rows, int columns, std::string values);

}  // namespace kiln::cli
