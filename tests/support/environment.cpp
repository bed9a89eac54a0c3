#include "support/environment.hpp"

#include <cstdlib>
#include <fstream>
#include <sstream>

namespace kiln::test {
namespace {

std::filesystem::path make_folder() {
  std::string name = (std::filesystem::temp_directory_path() / "kiln-test-XXXXXX").string();
  if (mkdtemp(name.data()) == nullptr) throw std::runtime_error("cannot make " + name);
  return name;
}

}  // namespace

ScopedVariable::ScopedVariable(std::string name, const std::string& value)
    : name_(std::move(name)) {
  if (const char* before = std::getenv(name_.c_str())) before_ = before;
  setenv(name_.c_str(), value.c_str(), 1);
}

ScopedVariable::~ScopedVariable() {
  before_ ? setenv(name_.c_str(), before_->c_str(), 1) : unsetenv(name_.c_str());
}

ScopedFolder::ScopedFolder(const std::string& variable)
    : path_(make_folder()), variable_(variable, path_.string()) {}

ScopedFolder::~ScopedFolder() {
  std::error_code ignored;
  remove_all(path_, ignored);
}

void ScopedFolder::write(const std::filesystem::path& name, const std::string& text) const {
  create_directories((path_ / name).parent_path());
  std::ofstream(path_ / name, std::ios::binary) << text;
}

std::string read_text(const std::filesystem::path& path) {
  std::ostringstream text;
  text << std::ifstream(path, std::ios::binary).rdbuf();
  return text.str();
}

testing::AssertionResult fails(Status status, const std::string& part,
                               const std::function<void()>& action) {
  try {
    action();
  } catch (const Error& error) {
    const std::string message = error.what();
    if (error.status() == status && message.find(part) != std::string::npos)
      return testing::AssertionSuccess();
    return testing::AssertionFailure()
           << "it threw status " << static_cast<int>(error.status()) << ": " << message;
  }
  return testing::AssertionFailure() << "it did not throw";
}

void DeviceTest::SetUp() {
  try {
    device_ = open(backend_);
  } catch (const Error& error) {
    if (error.status() != Status::unavailable) throw;
    GTEST_SKIP() << error.what();
  }
}

}  // namespace kiln::test
