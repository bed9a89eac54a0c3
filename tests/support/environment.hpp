#pragma once

#include <gtest/gtest.h>

#include <filesystem>
#include <functional>
#include <optional>
#include <string>

#include "kiln/kiln.hpp"

namespace kiln::test {

/// Sets an environment variable for a scope.
class ScopedVariable {
 public:
  ScopedVariable(std::string name, const std::string& value);
  ScopedVariable(const ScopedVariable&) = delete;
  ScopedVariable& operator=(const ScopedVariable&) = delete;
  ~ScopedVariable();

 private:
  std::string name_;
  std::optional<std::string> before_;
};

/// An empty folder that an environment variable names, for a scope.
class ScopedFolder {
 public:
  explicit ScopedFolder(const std::string& variable);
  ScopedFolder(const ScopedFolder&) = delete;
  ScopedFolder& operator=(const ScopedFolder&) = delete;
  ~ScopedFolder();

  const std::filesystem::path& path() const { return path_; }
  void write(const std::filesystem::path& name, const std::string& text) const;

 private:
  std::filesystem::path path_;
  ScopedVariable variable_;
};

std::string read_text(const std::filesystem::path& path);

/// Whether `action` throws a kiln::Error of this status, with `part` in its message.
testing::AssertionResult fails(Status status, const std::string& part,
                               const std::function<void()>& action);

/// A test on one backend's device, which is skipped, with the reason, where there is none.
class DeviceTest : public testing::Test {
 protected:
  explicit DeviceTest(std::string backend) : backend_(std::move(backend)) {}
  void SetUp() override;

  const Device& device() const { return device_.value(); }

 private:
  std::string backend_;
  std::optional<Device> device_;
};

struct OpenclTest : DeviceTest {
  OpenclTest() : DeviceTest("opencl") {}
};

}  // namespace kiln::test
