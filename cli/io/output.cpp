#include "io/output.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <cerrno>
#include <random>
#include <system_error>

#include "kiln/error.hpp"

namespace kiln::cli {
namespace {

namespace fs = std::filesystem;

[[noreturn]] void cannot_write(Status status, const fs::path& path, int code) {
  throw Error(status, fmt::format("cannot write {}: {}", path.string(),
                                  std::generic_category().message(code)));
}

/// The file that `path` leads to: a link stays, and what it points at is replaced.
fs::path writable_target(const fs::path& path) {
  std::error_code error;
  fs::path target = fs::absolute(path, error);
  if (!error) target = fs::weakly_canonical(target, error);
  if (error) cannot_write(Status::invalid_argument, path, error.value());
  if (fs::is_directory(target)) cannot_write(Status::invalid_argument, path, EISDIR);
  if (access((target.parent_path() / ".").c_str(), W_OK) != 0 ||
      (access(target.c_str(), W_OK) != 0 && errno != ENOENT)) {
    cannot_write(Status::invalid_argument, path, errno);
  }
  return target;
}

bool put(std::FILE* stream, std::string_view text) {
  return std::fwrite(text.data(), 1, text.size(), stream) == text.size() &&
         std::fflush(stream) == 0;
}

}  // namespace

StagedFile::StagedFile(const fs::path& path, std::string_view contents)
    : target_(writable_target(path)),
      staged_(target_.parent_path() /
              fmt::format(".kiln-{}-{:08x}", getpid(), std::random_device()())) {
  std::FILE* const file = std::fopen(staged_.c_str(), "wbx");
  if (file == nullptr) cannot_write(Status::failed, path, errno);
  const bool written = put(file, contents);
  if (std::fclose(file) != 0 || !written) {
    const int code = errno;
    unlink(staged_.c_str());
    cannot_write(Status::failed, path, code);
  }
}

StagedFile::~StagedFile() {
  if (!staged_.empty()) unlink(staged_.c_str());
}

void StagedFile::commit() {
  std::error_code error;
  if (const fs::file_status old = fs::status(target_, error); !error) {
    fs::permissions(staged_, old.permissions(), error);
  }
  fs::rename(staged_, target_, error);
  if (error) cannot_write(Status::failed, target_, error.value());
  staged_.clear();
}

Output::Output(const fs::path& path) : path_(path) {
  std::error_code absent;
  if (is_standard_output(path)) {
    path_ = "standard output";
    stream_.reset(stdout, [](std::FILE*) {});
  } else if (fs::is_other(path, absent)) {
    std::FILE* const stream = std::fopen(path.c_str(), "wb");
    if (stream == nullptr) cannot_write(Status::invalid_argument, path, errno);
    stream_.reset(stream, [](std::FILE* file) { std::fclose(file); });
  } else {
    writable_target(path);
  }
}

void Output::write(std::string_view text) {
  if (is_file()) {
    pending_ += text;
  } else if (!put(stream_.get(), text)) {
    cannot_write(Status::failed, path_, errno);
  }
}

void Output::commit() {
  if (!is_file()) return;
  StagedFile(path_, pending_).commit();
  pending_.clear();
}

void Output::save(std::string_view text) {
  write(text);
  commit();
}

bool is_standard_output(const fs::path& path) { return path == "-" || path == "/dev/stdout"; }

void require_distinct(const fs::path& output, const fs::path& other) {
  if (output.empty() || other.empty() || output == "/dev/null") return;
  const auto resolve = [](const fs::path& path) {
    if (is_standard_output(path)) return fs::path("-");
    std::error_code error;
    const fs::path target = fs::weakly_canonical(fs::absolute(path), error);
    return error ? path : target;
  };
  if (resolve(output) != resolve(other)) return;
  throw Error(
      Status::invalid_argument,
      fmt::format("'{}' is named twice; give each output a file of its own", output.string()));
}

}  // namespace kiln::cli
