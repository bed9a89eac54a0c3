#include "fixtures.hpp"

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <fstream>
#include <sstream>
#include <system_error>

namespace kiln::cli {
namespace {

namespace fs = std::filesystem;

void redirect(int stream, const char* file, int flags) {
  const int opened = ::open(file, flags | O_CLOEXEC, S_IRUSR | S_IWUSR);
  if (opened < 0 || dup2(opened, stream) < 0) std::_Exit(EXIT_FAILURE);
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
  std::vector<const char*> words{KILN_COMMAND};
  for (const std::string& argument : arguments) words.push_back(argument.c_str());
  words.push_back(nullptr);
  const pid_t child = fork();
  if (child == 0) {
    fs::current_path(path(""));
    for (const auto& [name, value] : environment_) setenv(name.c_str(), value.c_str(), 1);
    // A test runner in the background, or under nohup, ignores these.
    for (const int signal : {SIGINT, SIGHUP}) std::signal(signal, SIG_DFL);
    redirect(STDIN_FILENO, "/dev/null", O_RDONLY);
    redirect(STDOUT_FILENO, "../out", O_WRONLY | O_CREAT | O_TRUNC);
    redirect(STDERR_FILENO, "../err", O_WRONLY | O_CREAT | O_TRUNC);
    before_start_();
    execv(words[0], const_cast<char* const*>(words.data()));
    std::_Exit(EXIT_FAILURE);
  }
  int status = 0;
  if (child < 0 || waitpid(child, &status, 0) < 0)
    throw std::system_error(errno, std::generic_category());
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
  const char* vendors = std::getenv("OCL_ICD_VENDORS");
  std::error_code none;
  for (const fs::path& icd :
       fs::directory_iterator(vendors != nullptr ? vendors : "/etc/OpenCL/vendors", none)) {
    const std::string driver = read(icd);
    if (driver.find("pocl") == std::string::npos) continue;
    write("../vendors/pocl.icd", driver);
    environment_["OCL_ICD_VENDORS"] = path("../vendors/");  // CUDA's loader needs the last slash.
    environment_["OCL_ICD_FILENAMES"] = "";
  }
  if (output_of({"backends"}).find("\n  opencl:0 ") == std::string::npos) {
    GTEST_SKIP() << "the opencl backend has no device";
  }
}

bool DeviceTest::is_on_pocl() const {
  return testing::Value(output_of({"backends"}),
                        testing::ContainsRegex("opencl:0  (pthread|cpu)-"));
}

bool DeviceTest::run_only_the_first_block() {
  environment_["POCL_EXTRA_BUILD_FLAGS"] = "-Dget_group_id=get_global_offset";
  return is_on_pocl();
}

void set_limit(int resource, std::uint64_t most) {
  const rlimit limit{most, most};
  setrlimit(resource, &limit);
}

std::string array(int rows, int columns, std::string values) {
  std::ranges::replace(values, ' ', '\n');
  return "%%MatrixMarket matrix array real general\n" + std::to_string(rows) + ' ' +
         std::to_string(columns) + '\n' + (values.empty() ? "" : values + '\n');
}

}  // namespace kiln::cli
