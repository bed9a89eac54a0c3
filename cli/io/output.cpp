#include "io/output.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <list>
#include <set>
#include <system_error>
#include <utility>

#include "fail.hpp"
#include "io/claims.hpp"
#include "io/held_signals.hpp"
#include "staged_file.hpp"

namespace kiln::cli {
namespace {

namespace fs = std::filesystem;

/// Such as /proc/7/fd/2, to which /dev/stderr leads. The shell has opened what lies behind it.
bool is_descriptor(const fs::path& link) {
  return link.string().starts_with("/proc/") && link.parent_path().filename() == "fd";
}

/// Where `path` leads, even if nothing is there yet: a link stays, and its target is replaced.
fs::path follow_links(const fs::path& path) {
  constexpr int most_links = 40;  // As in Linux.
  try {
    fs::path target = fs::absolute(path);
    for (int link = 0; link <= most_links; ++link) {
      target = fs::weakly_canonical(target.parent_path()) / target.filename();
      if (is_descriptor(target) || !fs::is_symlink(target)) return target;
      target = target.parent_path() / fs::read_symlink(target);
    }
  } catch (const fs::filesystem_error& error) {
    cannot_write(Status::invalid_argument, path, error.code().value());
  }
  cannot_write(Status::invalid_argument, path, ELOOP);
}

fs::path writable_target(const fs::path& path) {
  fs::path target = follow_links(path);
  if (fs::is_directory(target)) cannot_write(Status::invalid_argument, path, EISDIR);
  if (fs::is_other(target)) {
    reject("cannot replace {}, which is a pipe or a device", path.string());
  }
  if (access((target.parent_path() / ".").c_str(), W_OK) != 0 ||
      (access(target.c_str(), W_OK) != 0 && errno != ENOENT)) {
    cannot_write(Status::invalid_argument, path, errno);
  }
  return target;
}

void while_writing(const fs::path& path, const auto& action) {
  try {
    action();
  } catch (const std::system_error& error) {
    cannot_write(Status::failed, path, error.code().value());
  }
}

/// Two outputs in one place would replace each other, or mix.
void require_unused(const fs::path& path) {
  static std::set<fs::path> used;
  if (path == "/dev/null") return;
  if (!used.insert(is_standard_output(path) ? "-" : follow_links(path)).second)
    reject("'{}' is named twice; give each output a file of its own", path.string());
}

bool put(std::FILE* stream, std::string_view text) {
  return std::fwrite(text.data(), 1, text.size(), stream) == text.size() &&
         std::fflush(stream) == 0;
}

}  // namespace

void guard_streams() {
  // The next file to be opened would take a closed stream's number, and be written in its place.
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    if (fcntl(stream, F_GETFD) < 0)
      ::open("/dev/null", stream == STDIN_FILENO ? O_WRONLY : O_RDONLY);
  }
  std::signal(SIGXFSZ, SIG_IGN);
}

void cannot_write(Status status, const fs::path& path, int code) {
  fail(status, "cannot write {}: {}", path.string(), std::generic_category().message(code));
}

void replace_files(const std::map<fs::path, std::string>& files) {
  const HeldSignals held;
  std::list<StagedFile> staged;
  for (const auto& file : files) {
    while_writing(file.first, [&] {
      staged.emplace_back(writable_target(file.first), file.second, StagedFile::Access::as_before);
    });
  }
  for (const auto& file : files) {
    while_writing(file.first, [&] { staged.front().commit(); });
    staged.pop_front();
  }
}

Output::Output(const fs::path& path, Contents contents) : path_(path) {
  require_unused(path);
  std::error_code absent;
  if (is_standard_output(path)) {
    path_ = "standard output";
    stream_.reset(stdout, [](std::FILE*) {});
  } else if (fs::is_other(path, absent) || is_descriptor(follow_links(path))) {
    std::FILE* const stream = std::fopen(path.c_str(), "ab");
    if (stream == nullptr) cannot_write(Status::invalid_argument, path, errno);
    stream_.reset(stream, [](std::FILE* file) { std::fclose(file); });
  } else {
    writable_target(path);
    claim_output(path);
    require_replaceable(path, contents);
  }
}

void Output::write(std::string_view text) {
  if (is_file()) {
    pending_ += text;
  } else if (!put(stream_.get(), text)) {
    cannot_write(Status::failed, path_, errno);
  }
}

void Output::commit(std::span<Output> outputs) {
  std::map<fs::path, std::string> files;
  for (Output& output : outputs) {
    if (output.is_file()) files[output.path_].swap(output.pending_);
  }
  replace_files(files);
}

void Output::save(std::string_view text) {
  write(text);
  commit();
}

bool is_standard_output(const fs::path& path) {
  return path == "-" || path == "/dev/stdout" || path == "/dev/fd/1" || path == "/proc/self/fd/1";
}

}  // namespace kiln::cli
