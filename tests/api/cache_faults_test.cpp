// What the cache survives. Compiling for an architecture needs no device, so it can fork.
#include <gmock/gmock.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include <fcntl.h>

#include <array>
#include <csignal>
#include <cstdlib>

#include "support/environment.hpp"
#include "support/operators.hpp"

namespace kiln::test {
namespace {

class CacheFaults : public testing::Test {
 protected:
  void SetUp() override {
    GTEST_FLAG_SET(death_test_style, "fast");  // The child must see this test's folder.
    try {
      compile(1);
    } catch (const Error& error) {
      ASSERT_EQ(error.status(), Status::unavailable) << error.what();
      GTEST_SKIP() << error.what();
    }
  }

  /// Each value has an entry of its own.
  static std::vector<std::byte> compile(double value) {
    return generate(Matmul{.a = {from_rows({{value}})}},
                    {.backend = "ptx", .variant = "stream-c:default", .compile = true})
        .at(0)
        .binary;
  }

  /// No file can grow past a hundred bytes. A write that tries raises SIGXFSZ, and fails.
  static void fill_the_disk(void (*on_signal)(int)) {
    std::signal(SIGXFSZ, on_signal);
    const rlimit hundred{100, 100};
    const rlimit none{0, 0};
    setrlimit(RLIMIT_FSIZE, &hundred);
    setrlimit(RLIMIT_CORE, &none);
  }

  std::vector<std::filesystem::path> files() const {
    return {std::filesystem::directory_iterator(cache_.path() / "binaries"), {}};
  }

  void plant(const std::string& name, std::size_t kilobytes, time_t last_use) const {
    cache_.write("binaries/" + name, std::string(kilobytes << 10, 'x'));
    const std::array times{timespec{last_use, 0}, timespec{1, 0}};
    ASSERT_EQ(utimensat(AT_FDCWD, (cache_.path() / "binaries" / name).c_str(), times.data(), 0), 0);
  }
  bool has(const std::string& name) const { return exists(cache_.path() / "binaries" / name); }

  const ScopedFolder cache_{"KILN_CACHE_DIR"};
};

TEST_F(CacheFaults, AProcessThatIsKilledWhileWritingLeavesNoEntry) {
  EXPECT_EXIT((fill_the_disk(SIG_DFL), compile(2)), testing::KilledBySignal(SIGXFSZ), "");
  EXPECT_EQ(files().size(), 2);
  EXPECT_EQ(cache_info().binaries, 1);
  EXPECT_GT(compile(2).size(), 100);
  EXPECT_EQ(cache_info().binaries, 2);
}

TEST_F(CacheFaults, AFullDiskIsAWarningAndLeavesNothing) {
  const auto compile_on_a_full_disk = [] {
    fill_the_disk(SIG_IGN);
    std::_Exit(compile(2).size() > 100 ? 0 : 1);
  };
  EXPECT_EXIT(compile_on_a_full_disk(), testing::ExitedWithCode(0), "cannot write to the cache");
  EXPECT_EQ(files().size(), 1);
}

TEST_F(CacheFaults, TheLeastRecentlyUsedBinariesMakeRoom) {
  plant("half-written.bin.a1B2c3", 400, 1000);
  plant("old.bin", 400, 2000);
  plant("recent.bin", 400, 3000);
  plant("latest.bin", 400, 4000);
  plant("notes.txt", 2000, 1);
  const ScopedVariable limit("KILN_CACHE_LIMIT_MB", "1");
  // The limit is checked after each 64 KB.
  for (int value = 2; value < 100 && has("old.bin"); ++value) compile(value);
  EXPECT_FALSE(has("half-written.bin.a1B2c3") || has("old.bin"));
  EXPECT_TRUE(has("recent.bin") && has("latest.bin") && has("notes.txt"));
}

TEST_F(CacheFaults, ALimitThatIsNoNumberIsRejected) {
  const ScopedVariable limit("KILN_CACHE_LIMIT_MB", "2GB");
  EXPECT_TRUE(fails(Status::invalid_argument, "KILN_CACHE_LIMIT_MB is '2GB'", [] { compile(2); }));
}

}  // namespace
}  // namespace kiln::test
