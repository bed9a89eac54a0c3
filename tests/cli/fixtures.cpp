#include "fixtures.hpp"

#include <sys/wait.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <fstream>
#include <sstream>
#include <system_error>

namespace kiln::cli {
namespace {

namespace fs = std::filesystem;

std::string shell_word(std::string_view text) {
  std::string word = " '";
  for (const char c : text) word += c == '\'' ? std::string("'\\''") : std::string(1, c);
  return word + '\'';
}

}  // namespace

FolderTest::FolderTest() {
  std::string name = fs::temp_directory_path() / "kiln-test-XXXXXX";
  if (mkdtemp(name.data()) == nullptr) throw std::system_error(errno, std::generic_category());
  root_ = name;
  fs::create_directory(path(""));
}

FolderTest::~FolderTest() {
  std::error_code ignored;
  fs::remove_all(root_, ignored);
}

fs::path FolderTest::write(const std::string& name, std::string_view text) const {
  fs::create_directories(path(name).parent_path());
  std::ofstream(path(name), std::ios::binary) << text;
  return path(name);
}

std::string FolderTest::read(const std::string& name) const {
  std::ostringstream text;
  text << std::ifstream(path(name), std::ios::binary).rdbuf();
  return text.str();
}

std::set<std::string> FolderTest::files() const {
  std::set<std::string> names;
  for (const fs::directory_entry& file : fs::recursive_directory_iterator(path(""))) {
    names.insert(file.path().lexically_relative(path("")));
  }
  return names;
}

CommandTest::CommandTest()
    : environment_{{"KILN_CACHE_DIR", path("../cache")},
                   {"POCL_CACHE_DIR", path("../pocl")},
                   {"KILN_CONFIG_PATH", ""},
                   {"KILN_LOG", ""}} {
  write("a.mtx", array(2, 3, "1 0 2 0 0 3"));
  write("b.mtx", array(3, 2, "1 3 5 2 4 6"));
}

Reply CommandTest::kiln(const std::vector<std::string>& arguments) const {
  std::string line = "cd" + shell_word(path("").string()) + " &&";
  for (const auto& [name, value] : environment_) {
    line += " export " + name + '=' + shell_word(value).substr(1) + " &&";
  }
  line += " exec" + shell_word(KILN_COMMAND);
  for (const std::string& argument : arguments) line += shell_word(argument);
  // NOLINTNEXTLINE(bugprone-command-processor): the tests use the command as a shell does.
  const int status = std::system((line + " </dev/null >../out 2>../err").c_str());
  return {WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status), read("../out"),
          read("../err")};
}

std::string CommandTest::output_of(const std::vector<std::string>& arguments) const {
  const Reply reply = kiln(arguments);
  EXPECT_EQ(reply.status, 0) << reply.err;
  return reply.out;
}

void CommandTest::expect_refusal(const std::vector<std::string>& arguments, int status,
                                 const std::string& cause) const {
  SCOPED_TRACE(testing::PrintToString(arguments));
  const std::set<std::string> before = files();
  const Reply reply = kiln(arguments);
  EXPECT_EQ(reply.status, status);
  EXPECT_THAT(reply.err, testing::StartsWith("kiln: "));
  EXPECT_THAT(reply.err, testing::HasSubstr(cause));
  EXPECT_EQ(std::ranges::count(reply.err, '\n'), 1) << reply.err;
  EXPECT_EQ(reply.out, "");
  EXPECT_EQ(files(), before);
}

void DeviceTest::SetUp() {
  if (output_of({"backends"}).find("\n  opencl:0 ") == std::string::npos) {
    GTEST_SKIP() << "the opencl backend has no device";
  }
}

bool DeviceTest::run_only_the_first_block() {
  environment_["POCL_EXTRA_BUILD_FLAGS"] = "-Dget_group_id=get_global_offset";
  return testing::Value(output_of({"backends"}),
                        testing::ContainsRegex("opencl:0  (pthread|cpu)-"));
}

std::string array(int rows, int columns, std::string values) {
  std::ranges::replace(values, ' ', '\n');
  return "%%MatrixMarket matrix array real general\n" + std::to_string(rows) + ' ' +
         std::to_string(columns) + '\n' + (values.empty() ? "" : values + '\n');
}

}  // namespace kiln::cli
