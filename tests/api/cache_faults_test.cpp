// What the cache survives. The recorder has no driver, so a test can fork.
#include <fcntl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <csignal>

#include "api/recorded_plan_test.hpp"
#include "support/disks.hpp"

namespace kiln::test {
namespace {

namespace fs = std::filesystem;
using testing::HasSubstr;

class CacheFaults : public RecordedPlanTest {
 protected:
  CacheFaults() { GTEST_FLAG_SET(death_test_style, "fast"); }  // The child must see this folder.

  /// Each value has an entry of its own. Returns whether it was a miss.
  static bool compiles(double value, const std::string& backend = "recorder") {
    const ScopedVariable log("KILN_LOG", "1");
    return testing::Value(said_during([&] { compile(value, backend); }), HasSubstr("compiling"));
  }

  static void compile(double value, const std::string& backend = "recorder") {
    const auto kernels =
        generate(Matmul{.a = {from_rows({{value}})}},
                 {.backend = backend, .variant = "stream-c:default", .compile = true});
    const std::string& source = kernels.at(0).source;
    EXPECT_EQ(kernels.at(0).binary, bytes_of(std::span(source)));  // As the recorder compiles.
  }

  fs::path only_entry() const {
    compile(1);
    return files_in("binaries").at(0);
  }

  void plant(const std::string& name, std::size_t kilobytes, time_t last_use) const {
    cache_.write(name, std::string(kilobytes << 10, 'x'));
    const std::array times{timespec{last_use, 0}, timespec{1, 0}};
    ASSERT_EQ(utimensat(AT_FDCWD, (cache_.path() / name).c_str(), times.data(), 0), 0);
  }
  bool has(const std::string& name) const { return exists(cache_.path() / name); }
};

TEST_F(CacheFaults, AProcessThatIsKilledWhileWritingLeavesNoEntry) {
  const auto die_after_100_bytes = [] {
    const rlimit hundred{100, 100}, none{0, 0};
    std::signal(SIGXFSZ, SIG_DFL);
    setrlimit(RLIMIT_FSIZE, &hundred);
    setrlimit(RLIMIT_CORE, &none);
    compile(2);
  };
  EXPECT_EXIT(die_after_100_bytes(), testing::KilledBySignal(SIGXFSZ), "");
  EXPECT_EQ(files_in("binaries").size(), has_unnamed_files(cache_.path()) ? 0 : 1);
  EXPECT_TRUE(compiles(2));
  EXPECT_FALSE(compiles(2));
}

TEST_F(CacheFaults, WhatAWriterLeftLongAgoIsRemoved) {
  const ScopedVariable limit("KILN_CACHE_LIMIT_MB", "0");
  for (const std::string folder : {"binaries", "tuning"}) {
    plant(folder + "/.kiln-dead", 1, 1);
    cache_.write(folder + "/.kiln-alive", "");
  }
  plan(Tune::fresh);
  EXPECT_FALSE(has("binaries/.kiln-dead") || has("tuning/.kiln-dead"));
  EXPECT_TRUE(has("binaries/.kiln-alive") && has("tuning/.kiln-alive"));
}

TEST_F(CacheFaults, AFullOrReadOnlyDiskIsAWarningAndKeepsWhatItHas) {
  const SmallDisk disk(cache_.path());
  if (!disk.is_mounted()) GTEST_SKIP() << SmallDisk::why_not;
  plan(Tune::fresh);
  const auto binaries = files_in("binaries"), records = files_in("tuning");
  const auto use_it = [&] {
    compile(2);
    EXPECT_EQ(origin(Tune::fresh), Explanation::Origin::tuned);
    EXPECT_EQ(origin(Tune::stored), Explanation::Origin::stored);
    EXPECT_EQ(files_in("binaries"), binaries);
    EXPECT_EQ(files_in("tuning"), records);
  };
  disk.fill();
  EXPECT_THAT(said_during(use_it), HasSubstr("No space left on device"));
  disk.make_read_only();
  EXPECT_THAT(said_during(use_it), HasSubstr("Read-only file system"));
  EXPECT_TRUE(fails(Status::failed, "Read-only file system", clear_binaries));
}

TEST_F(CacheFaults, ADamagedEntryIsAMissAndIsReplaced) {
  const fs::path entry = only_entry();
  const std::string whole = read_text(entry);
  std::string flipped = whole;
  flipped[whole.size() / 2] ^= 1;
  const std::string nonsense(4, '\xff');
  const std::size_t checksum = std::hash<std::string>()(nonsense);
  const std::string right_sum(reinterpret_cast<const char*>(&checksum), sizeof checksum);
  const std::vector<std::function<void()>> damages{
      [&] { cache_.write(entry, ""); },
      [&] { cache_.write(entry, whole.substr(0, whole.size() / 2)); },
      [&] { cache_.write(entry, flipped); },
      [&] { cache_.write(entry, right_sum + nonsense); },
      [&] { fs::remove(entry), fs::create_directory(entry); },
      [&] { fs::remove(entry), mkfifo(entry.c_str(), S_IRWXU); }};
  for (const auto& damage : damages) {
    damage();
    EXPECT_TRUE(compiles(1));
    EXPECT_EQ(read_text(entry), whole);
  }
}

TEST_F(CacheFaults, AnotherBackendMissesThoughItsSourceAndTargetAreTheSame) {
  const ScopedFolder plugins("KILN_PLUGIN_PATH");
  for (const std::string name : {"left", "right"}) {
    fs::copy_file(KILN_RECORDER_FOLDER "/libkiln_recorder.so",
                  plugins.path() / ("libkiln_" + name + ".so"));
    EXPECT_TRUE(compiles(1, name));
    EXPECT_FALSE(compiles(1, name));
  }
}

TEST_F(CacheFaults, ItIsPrivateWhateverTheUmask) {
  for (const mode_t mask : {0, 0277}) {
    const fs::path parent = cache_.path() / std::to_string(mask);
    const ScopedVariable folder("KILN_CACHE_DIR", parent / "kiln/");
    const mode_t before = umask(mask);
    plan(Tune::fresh);
    umask(before);
    EXPECT_EQ(fs::status(parent).permissions(), fs::perms::owner_all);
    for (const auto& item : fs::recursive_directory_iterator(parent)) {
      EXPECT_EQ(item.status().permissions(), fs::perms(item.is_directory() ? 0700 : 0600)) << item;
    }
  }
}

TEST_F(CacheFaults, WhatOthersCouldHaveWrittenIsNotRun) {
  const fs::path entry = only_entry();
  for (const fs::path& path : {cache_.path(), entry.parent_path(), entry})
    fs::permissions(path, fs::perms::all);
  EXPECT_TRUE(compiles(1));
  EXPECT_FALSE(compiles(1));
  EXPECT_EQ(fs::status(entry.parent_path()).permissions(), fs::perms::owner_all);
  EXPECT_EQ(fs::status(cache_.path()).permissions(), fs::perms::all);
}

TEST_F(CacheFaults, AnotherUsersFilesAreNotRunAndTheirFolderIsNotTouched) {
  const fs::path entry = only_entry();
  const uid_t other = geteuid() + 1;
  if (chown(entry.c_str(), other, -1) != 0) GTEST_SKIP() << "only root can give a file away";
  EXPECT_TRUE(compiles(1));

  ASSERT_EQ(chown(entry.parent_path().c_str(), other, -1), 0);
  EXPECT_THAT(said_during([] { compile(2); }), HasSubstr("which is another user's"));
  EXPECT_TRUE(compiles(1));
  clear_binaries();
  EXPECT_THAT(files_in("binaries"), testing::ElementsAre(entry));
}

TEST_F(CacheFaults, TheLeastRecentlyUsedBinariesMakeRoom) {
  plant("binaries/old.bin", 400, 2000);
  plant("binaries/recent.bin", 400, 3000);
  plant("binaries/latest.bin", 400, 4000);
  plant("binaries/notes.txt", 2000, 1);
  const ScopedVariable limit("KILN_CACHE_LIMIT_MB", "1");
  // The limit is checked after each 64 KB.
  for (int value = 2; value < 100 && has("binaries/old.bin"); ++value) compile(value);
  EXPECT_FALSE(has("binaries/old.bin"));
  EXPECT_TRUE(has("binaries/recent.bin") && has("binaries/latest.bin") &&
              has("binaries/notes.txt"));
}

TEST_F(CacheFaults, ALimitThatIsNoNumberIsRejected) {
  const ScopedVariable limit("KILN_CACHE_LIMIT_MB", "2GB");
  EXPECT_TRUE(fails(Status::invalid_argument, "KILN_CACHE_LIMIT_MB is '2GB'", [] { compile(2); }));
}

}  // namespace
}  // namespace kiln::test
