#include "tuning/files.hpp"

#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <boost/uuid/name_generator_sha1.hpp>
#include <boost/uuid/nil_generator.hpp>
#include <boost/uuid/uuid_io.hpp>
#include <cerrno>
#include <cstdio>
#include <fstream>
#include <sstream>

#include "runtime/environment.hpp"

namespace kiln {
namespace {

namespace fs = std::filesystem;

void throw_errno() { throw std::system_error(errno, std::generic_category()); }

/// Other users must not be able to plant a kernel.
void make_private_folder(const fs::path& folder) {
  if (::mkdir(folder.c_str(), S_IRWXU) != 0 && errno != EEXIST) throw_errno();
}

void replace_file(const fs::path& path, std::span<const std::byte> contents) {
  std::string temporary = path.string() + ".XXXXXX";
  const int file = ::mkstemp(temporary.data());
  if (file < 0) throw_errno();
  while (!contents.empty()) {
    const ssize_t written = ::write(file, contents.data(), contents.size());
    if (written < 0 && errno != EINTR) break;
    if (written > 0) contents = contents.subspan(written);
  }
  if (::close(file) != 0 || !contents.empty() ||
      std::rename(temporary.c_str(), path.c_str()) != 0) {
    const int cause = errno;
    ::unlink(temporary.c_str());
    throw std::system_error(cause, std::generic_category());
  }
}

}  // namespace

fs::path cache_folder() {
  if (const auto own = environment("KILN_CACHE_DIR"); !own.empty()) return fs::absolute(own);
  if (const fs::path xdg = environment("XDG_CACHE_HOME"); xdg.is_absolute()) return xdg / "kiln";
  if (const fs::path home = environment("HOME"); !home.empty()) return home / ".cache" / "kiln";
  return {};
}

std::optional<std::string> read_file(const fs::path& path) {
  const std::ifstream file(path, std::ios::binary);
  if (!file) return std::nullopt;
  std::ostringstream contents;
  contents << file.rdbuf();
  return std::move(contents).str();
}

void write_to_cache(const fs::path& name, std::span<const std::byte> contents) {
  const fs::path root = cache_folder();
  if (root.empty()) return warn("nothing is cached, since neither KILN_CACHE_DIR nor HOME is set");
  try {
    fs::create_directories(root.parent_path());
    make_private_folder(root);
    make_private_folder(root / name.parent_path());
    replace_file(root / name, contents);
  } catch (const std::system_error& error) {
    warn(fmt::format("cannot write to the cache in {}: {}", root.string(), error.code().message()));
  }
}

std::optional<std::string> read_from_cache(const fs::path& name) {
  const fs::path root = cache_folder();
  return root.empty() ? std::nullopt : read_file(root / name);
}

std::vector<fs::path> list_cache(const fs::path& folder, std::string_view extension) {
  std::vector<fs::path> files;
  const fs::path root = cache_folder();
  if (root.empty()) return files;
  std::error_code absent;
  for (const fs::path& file : fs::directory_iterator(root / folder, absent)) {
    if (file.extension() == extension) files.push_back(file);
  }
  return files;
}

std::string digest(std::span<const std::byte> bytes) {
  const boost::uuids::name_generator_sha1 sha1(boost::uuids::nil_uuid());
  return to_string(sha1(bytes.data(), bytes.size()));
}

}  // namespace kiln
