#include "support/disks.hpp"

#include <fcntl.h>
#include <gtest/gtest.h>
#include <sched.h>
#include <sys/mount.h>

#include <fstream>

#include "descriptor.hpp"

namespace kiln::test {

SmallDisk::SmallDisk(std::filesystem::path folder)
    : folder_(std::move(folder)),
      is_mounted_(unshare(CLONE_NEWNS) == 0 &&
                  mount(nullptr, "/", nullptr, MS_REC | MS_PRIVATE, nullptr) == 0 &&
                  mount("tmpfs", folder_.c_str(), "tmpfs", 0, "size=1m") == 0) {}

SmallDisk::~SmallDisk() {
  if (is_mounted_) umount2(folder_.c_str(), MNT_DETACH);
}

void SmallDisk::fill(std::uintmax_t spare) const {
  std::ofstream(folder_ / "filler") << std::string(space(folder_).available - spare, 'x');
}

void SmallDisk::make_read_only() const {
  ASSERT_EQ(mount(nullptr, folder_.c_str(), nullptr, MS_REMOUNT | MS_RDONLY, nullptr), 0);
}

void SmallDisk::forbid_execution() const {
  ASSERT_EQ(mount(nullptr, folder_.c_str(), nullptr, MS_REMOUNT | MS_NOEXEC, nullptr), 0);
}

bool has_unnamed_files(const std::filesystem::path& folder) {
  return Descriptor(open(folder.c_str(), O_WRONLY | O_TMPFILE, S_IRUSR)).is_open();
}

}  // namespace kiln::test
