// The cpu plugin as a guest in a process: its compiler, its threads and the host's own memory.
#include <gmock/gmock.h>
#include <sched.h>
#include <unistd.h>

#include <cfenv>
#include <cmath>
#include <csignal>
#include <thread>

#include "cpu/host.hpp"
#include "support/disks.hpp"
#include "support/environment.hpp"
#include "support/guarded_product.hpp"
#include "support/operators.hpp"

namespace kiln::test {
namespace {

namespace fs = std::filesystem;
using testing::EndsWith;

/// No test holds the device, so each opens it afresh, in its own environment.
class Cpu : public testing::Test {
 protected:
  void SetUp() override {
    if (fails(Status::unavailable, "", [] { open("cpu"); })) GTEST_SKIP() << "cpu is unavailable";
  }

  static bool multiplies(const Device& device) {
    const Matmul matmul{.a = {from_rows({{1, 2}, {3, 4}})}};
    return GuardedProduct(device, matmul, Placement::aligned(100'000)).check(device.plan(matmul));
  }

  /// Makes a script the compiler.
  void compile_with(const std::string& name, const std::string& commands) {
    folder_.write(name, "#!/bin/sh\n" + commands + "\n");
    permissions(folder_.path() / name, fs::perms::owner_all);
    compiler_.emplace("KILN_CC", folder_.path() / name);
  }

  static void expect_unavailable(const std::string& cause) {
    EXPECT_TRUE(fails(Status::unavailable, cause, [] { open("cpu"); }));
    EXPECT_FALSE(generate(Matmul{.a = {from_rows({{2}})}}, {"cpu"}).at(0).source.empty());
    const ScopedVariable example("KILN_PLUGIN_PATH", KILN_EXAMPLE_FOLDER);
    EXPECT_NE(open("auto").info().backend, "cpu");
  }

  const ScopedFolder folder_{"KILN_TEST_FOLDER"};
  const ScopedVariable any_threads_{"OMP_NUM_THREADS", ""};
  std::optional<ScopedVariable> compiler_;
};

TEST_F(Cpu, IsUnavailableWithoutACompilerThatWorks) {
  compiler_.emplace("KILN_CC", "absent-compiler");
  expect_unavailable("cannot run the C compiler 'absent-compiler'");
  compile_with("fails", "echo 'no licence' >&2; exit 1");
  expect_unavailable("no licence");
  compile_with("silent", "exit 0");
  expect_unavailable("the C compiler does not work");
  compile_with("garbles", R"(until [ "$1" = -o ]; do shift; done; echo garbage > "$2")");
  expect_unavailable("cannot load a kernel");
}

TEST_F(Cpu, IsUnavailableWithoutAFolderForTheCompiler) {
  compile_with("another", R"(exec cc "$@")");
  const ScopedVariable nowhere("TMPDIR", folder_.path() / "absent");
  EXPECT_TRUE(fails(Status::unavailable, "Set TMPDIR", [] { open("cpu"); }));
}

TEST_F(Cpu, WorksInFoldersThatAreMountedNoexec) {
  const ScopedFolder cache("KILN_CACHE_DIR");
  const SmallDisk disk(cache.path());
  if (!disk.is_mounted()) GTEST_SKIP() << SmallDisk::why_not;
  disk.forbid_execution();
  const ScopedVariable temporary("TMPDIR", cache.path());
  EXPECT_TRUE(multiplies(open("cpu")));
  EXPECT_FALSE(fs::is_empty(cache.path() / "binaries"));
  EXPECT_TRUE(multiplies(open("cpu")));  // From the cache.
}

TEST_F(Cpu, PathsMeetNoShellAndKeepNoFiles) {
  const ScopedFolder cache("KILN_CACHE_DIR");
  const std::string odd = "a b;'$(c)\"";
  compile_with(odd + "cc", R"(exec cc "$@")");
  create_directory(folder_.path() / odd);
  const ScopedVariable temporary("TMPDIR", folder_.path() / odd);
  EXPECT_TRUE(multiplies(open("cpu")));
  EXPECT_TRUE(is_empty(folder_.path() / odd));
}

TEST_F(Cpu, CompilesInAHostThatReapsAllChildren) {
  const ScopedFolder cache("KILN_CACHE_DIR");
  const auto before = std::signal(SIGCHLD, SIG_IGN);
  compile_with("own-signals", R"(exec env --default-signal=CHLD cc "$@")");
  EXPECT_TRUE(multiplies(open("cpu")));
  EXPECT_TRUE(fails(Status::failed, "mistake", [] { open("cpu").compile("mistake mistake;"); }));
  std::signal(SIGCHLD, before);
}

TEST_F(Cpu, CachesForEachCompilerAndArchitecture) {
  const ScopedFolder cache("KILN_CACHE_DIR");
  const auto binaries = [&] {
    open("cpu").compile("int x;");
    return std::ranges::count(fs::directory_iterator(cache.path() / "binaries"), ".bin",
                              [](const fs::path& file) { return file.extension(); });
  };
  EXPECT_EQ(binaries(), 1);
  EXPECT_EQ(binaries(), 1);
  compile_with("newer", R"(exec cc -w -D__VERSION__='"99"' -D__clang_version__='"99"' "$@")");
  EXPECT_EQ(binaries(), 2);
  if (open("cpu").info().architecture != "avx512") GTEST_SKIP() << "it has only one architecture";
  const ScopedVariable narrower("KILN_CPU_ARCH", "avx2");
  EXPECT_EQ(binaries(), 3);
}

TEST_F(Cpu, RefusesAnArchitectureThatItLacks) {
  const ScopedVariable other("KILN_CPU_ARCH",
                             open("cpu").info().architecture == "neon" ? "avx2" : "neon");
  EXPECT_TRUE(fails(Status::unavailable, "KILN_CPU_ARCH", [] { open("cpu"); }));
}

TEST_F(Cpu, TellsKernelsOfOneNameApart) {
  const Device device = open("cpu");
  std::vector<Module> modules;
  for (const std::string value : {"0", "1", "2"})
    modules.push_back(
        device.compile("void f(int*** arguments) { **arguments[0] = " + value + "; }"));
  for (std::int32_t i = 0; i < 3; ++i) {
    std::int32_t written = -1;
    device.create_stream().launch(modules[i].kernel("f"), LaunchConfig(),
                                  device.borrow(&written, 1, 1, 1));
    EXPECT_EQ(written, i);
  }
  const Module printing = device.compile("int puts(const char*); void f(void) { puts(\"\"); }");
  EXPECT_TRUE(
      fails(Status::invalid_argument, "no kernel 'puts'", [&] { printing.kernel("puts"); }));
}

TEST_F(Cpu, TakesNoMoreThreadsThanItIsGiven) {
  const std::string all = open("cpu").info().driver;
  for (const auto& [given, driver] : {std::pair<std::string, std::string>{"1", ", 1 thread"},
                                      {" 1,4", ", 1 thread"},
                                      {"100000", all},
                                      {"0", all},
                                      {"many", all}}) {
    const ScopedVariable threads("OMP_NUM_THREADS", given);
    EXPECT_THAT(open("cpu").info().driver, EndsWith(driver)) << given;
  }
  std::thread([] {
    cpu_set_t one{};
    CPU_SET(sched_getcpu(), &one);
    ASSERT_EQ(sched_setaffinity(0, sizeof one, &one), 0);
    EXPECT_THAT(open("cpu").info().driver, EndsWith(", 1 thread"));
  }).join();
}

TEST(CpuQuota, IsTheLeastOfTheGroupsAndTheirAncestors) {
  const ScopedFolder root("KILN_TEST_FOLDER");
  const auto quota = [&](const std::string& memberships) {
    root.write("memberships", memberships);
    return cpu::core_quota(root.path() / "memberships", root.path());
  };
  root.write("free/cpu.max", "max 100000\n");
  root.write("job/cpu.max", "350000 100000\n");
  root.write("job/step/cpu.max", "800000 100000\n");
  root.write("job/task/cpu.max", "5000 100000\n");
  root.write("cpu,cpuacct/cpu.cfs_quota_us", "-1\n");
  root.write("cpu,cpuacct/cpu.cfs_period_us", "100000\n");
  root.write("cpu,cpuacct/old/cpu.cfs_quota_us", "200000\n");
  root.write("cpu,cpuacct/old/cpu.cfs_period_us", "100000\n");
  EXPECT_EQ(quota("0::/free\n"), std::nullopt);
  EXPECT_EQ(quota("0::/job/step\n"), 3);
  EXPECT_EQ(quota("0::/job/task\n"), 1);
  EXPECT_EQ(quota("4:cpu,cpuacct:/\n"), std::nullopt);
  EXPECT_EQ(quota("5:cpuset:/job\n4:cpu,cpuacct:/old\n0::/\n"), 2);
  root.write("cpu.max", "600000 100000\n");  // A container's own group.
  EXPECT_EQ(quota("0::/unseen/path\n"), 6);
}

/// Of a product and then a sum, in place on the host's own arrays.
std::vector<double> results_with(const std::string& threads, int rounding) {
  const ScopedVariable given("OMP_NUM_THREADS", threads);
  constexpr std::int64_t n = 50'001;
  std::vector<double> b(5 * n);
  std::vector<double> c(7 * n + 1);
  std::ranges::generate(b, [i = 0]() mutable { return std::sin(++i); });
  const Device device = open("cpu");
  const Matrix product = device.borrow(c.data(), 7, n, n);
  const std::array launches{device.plan(Matmul{.a = {random_operator(7, 5, 0.8)}})
                                .bind(device.borrow(b.data(), 5, n, n), product),
                            device.plan(Reduce{.op = Reduction::sum, .all = true})
                                .bind(product, device.borrow(&c.back(), 1, 1, 1))};
  std::fesetround(rounding);
  for (const Launch& launch : launches) device.borrow_stream(nullptr).launch(launch);
  EXPECT_EQ(std::fegetround(), rounding);
  std::fesetround(FE_TONEAREST);
  return c;
}

TEST_F(Cpu, GivesTheSameBitsWhateverItsThreadsAndTheHostsRounding) {
  const std::vector<double> alone = results_with("1", FE_TONEAREST);
  EXPECT_NE(alone.back(), 0);
  EXPECT_TRUE(results_with("", FE_TONEAREST) == alone);
  EXPECT_TRUE(results_with("", FE_UPWARD) == alone);
}

TEST_F(Cpu, StreamsAtEveryAlignment) {
  const Device device = open("cpu");
  const Matmul matmul{.a = {random_operator(11, 13, 0.4)}};
  const MatmulPlan plan = device.plan(matmul, {.variant = "packed:streaming=2"});
  for (std::int64_t shift = 0; shift < 8; ++shift) {
    for (const std::int64_t n : {3, 9'001}) {
      for (const std::int64_t ld : {9'008, 9'009})
        EXPECT_TRUE(GuardedProduct(device, matmul, {n, ld, shift}).check(plan));
    }
  }
}

using CpuDeathTest = Cpu;

TEST_F(CpuDeathTest, AForkedChildGoesOnWithItsParentsDevice) {
  std::optional<Device> device = open("cpu");
  ASSERT_TRUE(multiplies(*device));
  const auto child = [&] {
    alarm(60);
    const ScopedFolder cache("KILN_CACHE_DIR");
    const bool is_right = multiplies(*device);
    device.reset();
    return is_right && multiplies(open("cpu")) ? 0 : 1;
  };
  GTEST_FLAG_SET(death_test_style, "fast");  // A plain fork.
  EXPECT_EXIT(std::_Exit(child()), testing::ExitedWithCode(0), "");
  EXPECT_TRUE(multiplies(*device));
}

}  // namespace
}  // namespace kiln::test
