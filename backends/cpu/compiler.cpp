#include "cpu/compiler.hpp"

#include <fcntl.h>
#include <fmt/ranges.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <map>
#include <mutex>
#include <sstream>

#include "cpu/library.hpp"
#include "fail.hpp"
#include "runtime/environment.hpp"

namespace kiln::cpu {
namespace {

namespace fs = std::filesystem;

/// A private folder for the compiler's files, removed with this object.
class WorkFolder {
 public:
  WorkFolder() {
    const std::string given = environment("TMPDIR");
    const fs::path parent = fs::absolute(given.empty() ? "/tmp" : given);
    path_ = parent / "kiln-XXXXXX";
    if (mkdtemp(path_.data()) == nullptr) fail_to_write(parent);
  }
  WorkFolder(const WorkFolder&) = delete;
  WorkFolder& operator=(const WorkFolder&) = delete;
  ~WorkFolder() {
    std::error_code ignored;
    fs::remove_all(path_, ignored);
  }

  std::string operator/(const std::string& name) const { return path_ + "/" + name; }

  void write(const std::string& name, const std::string& text) const {
    if (!(std::ofstream(*this / name) << text << std::flush)) fail_to_write(path_);
  }

  /// Empty if there is no such file.
  std::string read(const std::string& name) const {
    return (std::ostringstream() << std::ifstream(*this / name).rdbuf()).str();
  }

 private:
  [[noreturn]] static void fail_to_write(const std::string& folder) {
    fail(Status::unavailable,
         "cannot write the C compiler's files in {}: {}. Set TMPDIR to another folder", folder,
         std::strerror(errno));
  }

  std::string path_;
};

/// Runs the compiler, with no shell. A host that reaps all children leaves no status to read, and
/// then this returns true.
bool run(std::vector<std::string> command, const std::string& input, const std::string& log) {
  std::vector<char*> words(command.size() + 1);
  for (std::size_t i = 0; i < command.size(); ++i) words[i] = command[i].data();
  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  posix_spawn_file_actions_addopen(&files, STDIN_FILENO, input.c_str(), O_RDONLY, 0);
  posix_spawn_file_actions_addopen(&files, STDERR_FILENO, log.c_str(), O_WRONLY | O_CREAT, 0600);
  posix_spawn_file_actions_adddup2(&files, STDERR_FILENO, STDOUT_FILENO);
  pid_t child = 0;
  const int error = posix_spawnp(&child, words[0], &files, nullptr, words.data(), environ);
  posix_spawn_file_actions_destroy(&files);
  if (error != 0) {
    fail(Status::unavailable,
         "cannot run the C compiler '{}': {}. Install GCC or Clang, or name one in KILN_CC",
         command[0], std::strerror(error));
  }
  int status = 0;
  while (waitpid(child, &status, 0) < 0 && errno == EINTR) {
  }
  return status == 0;
}

std::vector<std::string> command_for(const Architecture& architecture) {
  const std::string given = environment("KILN_CC");
  // The printer has already fused the products that may be.
  std::vector<std::string> command{given.empty() ? "cc" : given,
                                   "-std=gnu11",
                                   "-O2",
                                   "-ffp-contract=off",
                                   "-fno-math-errno",
                                   "-fno-strict-aliasing",
                                   "-Wno-psabi",
                                   "-pipe",
                                   "-fPIC",
                                   "-shared"};
  command.insert(command.end(), architecture.options.begin(), architecture.options.end());
  return command;
}

constexpr const char* version_probe = R"(
#ifdef __clang__
const char version[] = "Clang " __clang_version__;
#else
const char version[] = "GCC " __VERSION__;
#endif
)";

}  // namespace

Compiler::Compiler(const Architecture& architecture) : command_(command_for(architecture)) {
  static std::mutex mutex;
  static auto* const versions = new std::map<std::vector<std::string>, std::string>;
  const std::scoped_lock lock(mutex);
  if (!versions->contains(command_)) versions->emplace(command_, ask_version());
  version_ = versions->at(command_);
}

std::string Compiler::ask_version() const {
  try {
    const Library probe(compile(version_probe));
    const void* version = probe.find("version");
    if (version == nullptr) fail(Status::failed, "it did not build the source that it was given");
    return static_cast<const char*>(version);
  } catch (const Error& error) {
    if (error.status() == Status::unavailable) throw;
    fail(Status::unavailable, "the C compiler does not work, so name GCC or Clang in KILN_CC: {}",
         error.what());
  }
}

std::string Compiler::identity() const {
  return fmt::format("{} {}", version_, fmt::join(std::span(command_).subspan(1), " "));
}

Bytes Compiler::compile(const std::string& source) const {
  const WorkFolder folder;
  folder.write("kernel.c", source);
  std::vector<std::string> command = command_;
  command.insert(command.end(), {"-o", folder / "kernel.so", "-x", "c", "-"});
  const bool has_passed = run(std::move(command), folder / "kernel.c", folder / "log");
  const std::string library = folder.read("kernel.so");
  if (!has_passed || library.empty())
    fail(Status::failed, "'{}' failed: {}", command_[0], folder.read("log"));
  return bytes_of(std::span(library));
}

}  // namespace kiln::cpu
