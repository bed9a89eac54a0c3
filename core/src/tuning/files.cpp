#include "tuning/files.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <boost/uuid/name_generator_sha1.hpp>
#include <boost/uuid/nil_generator.hpp>
#include <boost/uuid/uuid_io.hpp>
#include <cerrno>
#include <chrono>

#include "descriptor.hpp"
#include "runtime/environment.hpp"
#include "staged_file.hpp"

namespace kiln {
namespace {

namespace fs = std::filesystem;

bool is_ours(const struct stat& file) { return file.st_uid == ::geteuid(); }
bool others_can_write(const struct stat& file) { return (file.st_mode & (S_IWGRP | S_IWOTH)) != 0; }

/// Makes it and any missing parents, with the same permissions whatever the umask.
void make_private_folder(const fs::path& folder) {
  if (fs::exists(folder)) return;
  make_private_folder(folder.parent_path());
  if (::mkdir(folder.c_str(), S_IRWXU) == 0) {
    ::chmod(folder.c_str(), S_IRWXU);
  } else if (errno != EEXIST) {
    throw std::system_error(errno, std::generic_category());
  }
}

/// One of the cache's folders, closed to others; nothing if it is absent or not the user's. The
/// cache's root is left as it is, since it may be a place such as /tmp.
std::optional<fs::path> own_folder(const fs::path& name) {
  const fs::path root = cache_folder();
  fs::path folder = root / name;
  struct stat link{}, target{};
  if (root.empty() || ::lstat(folder.c_str(), &link) != 0 || ::stat(folder.c_str(), &target) != 0)
    return std::nullopt;
  if (!is_ours(link) || !is_ours(target)) {
    warn(
        fmt::format("not using {}, which is another user's: set KILN_CACHE_DIR to a folder that "
                    "belongs to user {}",
                    folder.string(), ::geteuid()));
    return std::nullopt;
  }
  if (S_ISDIR(target.st_mode) && (target.st_mode & (S_IRWXG | S_IRWXO)) != 0)
    ::chmod(folder.c_str(), target.st_mode & S_IRWXU);
  return folder;
}

/// Everything in one of the cache's folders but other folders.
std::vector<fs::path> files_of(const fs::path& name) {
  std::vector<fs::path> files;
  std::error_code absent;
  for (const auto& file : fs::directory_iterator(own_folder(name).value_or(""), absent)) {
    if (!file.is_directory(absent)) files.push_back(file.path());
  }
  return files;
}

}  // namespace

fs::path cache_folder() {
  if (const auto own = environment("KILN_CACHE_DIR"); !own.empty()) return fs::absolute(own);
  if (const fs::path xdg = environment("XDG_CACHE_HOME"); xdg.is_absolute()) return xdg / "kiln";
  if (const fs::path home = environment("HOME"); !home.empty())
    return fs::absolute(home) / ".cache" / "kiln";
  return {};
}

void write_to_cache(const fs::path& name, std::span<const std::byte> contents) {
  const fs::path root = cache_folder();
  if (root.empty()) return warn("nothing is cached, since neither KILN_CACHE_DIR nor HOME is set");
  const fs::path file = root / name;
  try {
    make_private_folder(file.parent_path());
    if (fs::exists(file.parent_path()) && !own_folder(name.parent_path())) return;
    if (::rmdir(file.c_str()) != 0 && errno == ENOTEMPTY)
      return warn(fmt::format("cannot write {}: remove the folder of that name", file.string()));
    const std::string_view bytes(reinterpret_cast<const char*>(contents.data()), contents.size());
    StagedFile(file, bytes, StagedFile::Access::owner_only).commit();
  } catch (const std::system_error& error) {
    warn(fmt::format("cannot write to the cache in {}: {}", root.string(), error.code().message()));
  }
}

std::optional<CacheEntry> read_from_cache(const fs::path& name) {
  const auto folder = own_folder(name.parent_path());
  if (!folder) return std::nullopt;
  // Opening a pipe would wait for a writer.
  const Descriptor file(
      ::open((*folder / name.filename()).c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC));
  const auto unreadable = [] { return CacheEntry{.error = {errno, std::generic_category()}}; };
  if (!file.is_open() && errno != ENOENT && errno != ENOTDIR) return unreadable();
  struct stat facts{};
  if (!file.is_open() || ::fstat(file.get(), &facts) != 0 || !S_ISREG(facts.st_mode))
    return std::nullopt;

  std::string contents(facts.st_size, '\0');
  for (std::span unread(contents); !unread.empty();) {
    const ssize_t count = ::read(file.get(), unread.data(), unread.size());
    if (count == 0) return std::nullopt;
    if (count < 0 && errno != EINTR) return unreadable();
    if (count > 0) unread = unread.subspan(count);
  }
  return CacheEntry{std::move(contents), is_ours(facts) && !others_can_write(facts)};
}

std::vector<fs::path> list_cache(const fs::path& folder, std::string_view extension) {
  std::vector<fs::path> files = files_of(folder);
  std::erase_if(files, [&](const fs::path& file) { return file.extension() != extension; });
  return files;
}

void remove_leftovers(const fs::path& folder) {
  // A newer one may have a writer that is still alive, perhaps on a node with another clock.
  const auto stale = fs::file_time_type::clock::now() - std::chrono::hours(1);
  for (const fs::path& file : files_of(folder)) {
    if (!file.filename().string().starts_with(StagedFile::prefix)) continue;
    std::error_code vanished;
    if (fs::last_write_time(file, vanished) < stale) fs::remove(file, vanished);
  }
}

std::string digest(std::span<const std::byte> bytes) {
  const boost::uuids::name_generator_sha1 sha1(boost::uuids::nil_uuid());
  return to_string(sha1(bytes.data(), bytes.size()));
}

}  // namespace kiln
