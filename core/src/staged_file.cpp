// Where the file system allows, the contents get their hidden name only once they are whole, so
// that even a process that is killed while it writes leaves nothing.
#include "staged_file.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>

#include <cerrno>
#include <optional>
#include <random>
#include <system_error>
#include <tuple>

#include "descriptor.hpp"

namespace kiln {
namespace {

void check_call(bool succeeded) {
  if (!succeeded) throw std::system_error(errno, std::generic_category());
}

struct Rights {
  mode_t mode = 0;
  uid_t user = -1;  // To `fchown`, -1 is no change.
  gid_t group = -1;
};

std::optional<Rights> rights_for(const std::filesystem::path& target, StagedFile::Access access) {
  if (access == StagedFile::Access::owner_only) return Rights{S_IRUSR | S_IWUSR};
  struct stat old{};
  if (::stat(target.c_str(), &old) != 0) return std::nullopt;
  return Rights{old.st_mode & ACCESSPERMS, old.st_uid, old.st_gid};
}

void fill(const Descriptor& file, std::string_view contents, const std::optional<Rights>& rights) {
  if (rights) {  // As far as the user may, and the file system can.
    if (::fchown(file.get(), rights->user, rights->group) != 0)
      std::ignore = ::fchown(file.get(), Rights().user, rights->group);
    ::fchmod(file.get(), rights->mode);
  }
  while (!contents.empty()) {
    const ssize_t written = ::write(file.get(), contents.data(), contents.size());
    check_call(written >= 0 || errno == EINTR);
    if (written > 0) contents.remove_prefix(written);
  }
}

bool give_name(const Descriptor& file, const std::filesystem::path& name) {
  const std::string link = fmt::format("/proc/self/fd/{}", file.get());
  return ::linkat(AT_FDCWD, link.c_str(), AT_FDCWD, name.c_str(), AT_SYMLINK_FOLLOW) == 0;
}

void write_new_file(const std::filesystem::path& name, std::string_view contents,
                    const std::optional<Rights>& rights) {
  constexpr int for_writing = O_WRONLY | O_CLOEXEC;
  const mode_t mode = rights ? rights->mode : DEFFILEMODE;
  if (Descriptor unnamed(::open(name.parent_path().c_str(), for_writing | O_TMPFILE, mode));
      unnamed.is_open()) {
    fill(unnamed, contents, rights);
    if (give_name(unnamed, name)) return check_call(unnamed.close());
  }
  Descriptor named(::open(name.c_str(), for_writing | O_CREAT | O_EXCL, mode));
  check_call(named.is_open());
  fill(named, contents, rights);
  check_call(named.close());
}

}  // namespace

StagedFile::StagedFile(std::filesystem::path target, std::string_view contents, Access access)
    : target_(std::move(target)),
      staged_(target_.parent_path() /
              fmt::format("{}{}-{:08x}", prefix, ::getpid(), std::random_device()())) {
  try {
    write_new_file(staged_, contents, rights_for(target_, access));
  } catch (...) {
    ::unlink(staged_.c_str());
    throw;
  }
}

StagedFile::~StagedFile() {
  if (!staged_.empty()) ::unlink(staged_.c_str());
}

void StagedFile::commit() {
  std::filesystem::rename(staged_, target_);
  staged_.clear();
}

}  // namespace kiln
