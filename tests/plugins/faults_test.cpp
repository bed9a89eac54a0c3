// A faulty plugin gets a message that names the file and the cause, and the others keep working.
#include <gmock/gmock.h>

#include <algorithm>
#include <cstdlib>

#include "kiln/plugin_abi.h"
#include "support/environment.hpp"
#include "support/guarded_product.hpp"
#include "support/operators.hpp"

namespace kiln::test {
namespace {

using testing::HasSubstr;

const Matmul product{.a = {from_rows({{1, 2}, {3, 0}})}};

bool is_built(const std::string& name) {
  return std::ranges::count(backends(), name, &BackendInfo::name) > 0;
}

class PluginFaults : public testing::Test {
 protected:
  PluginFaults() { folder_.write("libkiln_example.so", read_text(KILN_EXAMPLE_PLUGIN)); }

  void install(const std::string& content) const { folder_.write(file(), content); }
  std::string file() const { return folder_.path() / "libkiln_faulty.so"; }

  void install(const char* plugin, const std::string& fault) {
    fault_.emplace("KILN_TEST_FAULT", fault);
    install(read_text(plugin));
  }

  static void expect_works(const std::string& backend) {
    const Device device = open(backend);
    const GuardedProduct guarded(device, product, Placement::aligned(8));
    EXPECT_TRUE(guarded.check(device.plan(product, {.variant = "looped:lanes=1,teams=1"})));
  }

  void expect_fault(Status status, const std::string& cause) const {
    EXPECT_TRUE(fails(status, cause, [] { open("faulty"); }));
    EXPECT_TRUE(fails(status, file(), [] { open("faulty"); }));
    expect_only_it_is_unavailable(cause);
  }

  void expect_only_it_is_unavailable(const std::string& cause) const {
    const std::vector<BackendInfo> all = backends();
    const auto faulty = std::ranges::find(all, "faulty", &BackendInfo::name);
    ASSERT_NE(faulty, all.end());
    EXPECT_EQ(faulty->path, file());
    EXPECT_THAT(faulty->unavailable, HasSubstr(cause));
    EXPECT_NE(open("auto").info().backend, "faulty");
    expect_works("example");
  }

 private:
  ScopedFolder folder_{"KILN_PLUGIN_PATH"};
  // Debian's PoCL and hiprtc cannot share a process, and other tests here compile with hiprtc.
  ScopedFolder no_opencl_drivers_{"OCL_ICD_VENDORS"};
  ScopedVariable original_{"KILN_TEST_PLUGIN", KILN_EXAMPLE_PLUGIN};
  std::optional<ScopedVariable> fault_;
};

TEST_F(PluginFaults, NoSuchPlugin) {
  EXPECT_TRUE(fails(Status::unavailable, "did you mean 'example'", [] { open("exampel"); }));
}

TEST_F(PluginFaults, FileThatIsNoLibrary) {
  install(std::string(200, 'x'));
  expect_fault(Status::unavailable, "invalid ELF header");
}

TEST_F(PluginFaults, FileThatIsCutShort) {
  install(read_text(KILN_EXAMPLE_PLUGIN).substr(0, 8192));
  expect_fault(Status::unavailable, "is cut short");
}

TEST_F(PluginFaults, LibraryThatIsNoPlugin) {
  std::filesystem::create_symlink(KILN_LIBRARY, file());
  expect_fault(Status::unavailable, "it has no kiln_plugin_entry");
}

TEST_F(PluginFaults, NoTable) {
  install(KILN_ALTERED_PLUGIN, "no table");
  expect_fault(Status::unavailable, "gave no table");
}

TEST_F(PluginFaults, AnotherVersion) {
  install(KILN_ALTERED_PLUGIN, "next version");
  expect_fault(Status::unavailable,
               "was built for plugin ABI " + std::to_string(KILN_ABI_VERSION + 1));
}

TEST_F(PluginFaults, ShorterTable) {
  install(KILN_ALTERED_PLUGIN, "no functions");
  expect_fault(Status::unavailable, "with a table of 8 bytes");
}

TEST_F(PluginFaults, ThrowsAsItStarts) {
  install(KILN_THROWING_PLUGIN, "throws at once");
  expect_fault(Status::failed, "the flux capacitor is loose");
}

TEST_F(PluginFaults, ThrowsWhatIsNoException) {
  install(KILN_THROWING_PLUGIN, "throws a number");
  expect_fault(Status::failed, "unknown exception");
}

TEST_F(PluginFaults, MissingVendorLibrary) {
  install(KILN_THROWING_PLUGIN, "no vendor library");
  EXPECT_TRUE(fails(Status::unavailable, "libkiln-test-vendor.so.1", [] { open("faulty"); }));
  expect_only_it_is_unavailable("libkiln-test-vendor.so.1");
}

TEST_F(PluginFaults, UnknownArchitecture) {
  for (const std::string backend : {"ptx", "cuda", "hip", "opencl", "cpu", "example"}) {
    if (!is_built(backend)) continue;
    EXPECT_TRUE(fails(Status::invalid_argument, "'z80'", [&] {
      generate(product, {backend, "z80"});
    })) << backend;
    EXPECT_FALSE(generate(product, {backend}).empty());
  }
}

// A library stays open once it is found, so this needs a process that has opened none.
TEST(PluginDeathTest, GeneratesButDoesNotCompileWithoutItsCompiler) {
  const ScopedVariable no_opencl_drivers("OCL_ICD_VENDORS", "libabsent-driver.so");
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  const ScopedVariable nvrtc("KILN_NVRTC_LIBRARY", "libabsent-compiler.so");
  const ScopedVariable hiprtc("KILN_HIPRTC_LIBRARY", "libabsent-compiler.so");
  const auto without_compilers = [] {
    const ScopedFolder cache("KILN_CACHE_DIR");
    for (const std::string backend : {"cuda", "hip"}) {
      if (!is_built(backend)) continue;
      if (generate(product, {backend, "", "looped:rows=4"}).at(0).source.empty()) return 1;
      if (!fails(Status::unavailable, "libabsent-compiler.so",
                 [&] { generate(product, {backend, "", "looped:rows=4", true}); }))
        return 2;
    }
    return 0;
  };
  if (!is_built("cuda") && !is_built("hip")) GTEST_SKIP() << "neither cuda nor hip was built";
  EXPECT_EXIT(std::_Exit(without_compilers()), testing::ExitedWithCode(0), "");
}

TEST(PluginDeathTest, HiprtcBesideOpenclWorksOrIsAnError) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  // Not `is_built`, which would start OpenCL in the children too.
  for (const std::string backend : {"hip", "opencl"}) {
    if (fails(Status::unavailable, "no backend",
              [&] { generate(product, {backend, "", "stream-c"}); }))
      GTEST_SKIP() << backend << " was not built";
  }
  const auto hip = [] { compile(R"(extern "C" __global__ void f() {})", "hip", ""); };
  const auto opencl = [] { open("opencl").compile("kernel void f() {}"); };
  const auto in_turn = [](const auto& first, const auto& second) {
    const ScopedFolder cache("KILN_CACHE_DIR");
    try {
      first();
      second();
    } catch (const Error& error) {
      return error.status() == Status::unavailable ? 0 : 1;
    }
    return 0;
  };
  EXPECT_EXIT(std::_Exit(in_turn(hip, opencl)), testing::ExitedWithCode(0), "");
  EXPECT_EXIT(std::_Exit(in_turn(opencl, hip)), testing::ExitedWithCode(0), "");
}

}  // namespace
}  // namespace kiln::test
