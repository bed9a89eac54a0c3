// Which device `auto` takes among the mock driver's GPUs.
#include <dlfcn.h>

#include "support/environment.hpp"

namespace kiln::test {
namespace {

std::string chosen_among(const std::string& gpus) {
  const ScopedVariable present("KILN_TEST_GPUS", gpus);
  const DeviceInfo info = open("auto").info();
  return info.backend + ":" + std::to_string(info.index);
}

TEST(Auto, StartsNoDriverThatItDoesNotNeed) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");  // A process that has loaded nothing.
  const auto loads_others = [] {
    if (chosen_among("H") != "ptx:0") return 1;
    return dlopen("libOpenCL.so.1", RTLD_LAZY | RTLD_NOLOAD) != nullptr ? 2 : 0;
  };
  EXPECT_EXIT(std::_Exit(loads_others()), testing::ExitedWithCode(0), "");
}

TEST(Auto, PassesOverAGpuThatIsTooOldOrBusy) {
  EXPECT_EQ(chosen_among("VH"), "ptx:1");
  EXPECT_EQ(chosen_among("BVH"), "ptx:2");
}

TEST(Auto, DealsOnlyUsableGpusToRanks) {
  const ScopedVariable rank("OMPI_COMM_WORLD_LOCAL_RANK", "1");
  EXPECT_EQ(chosen_among("VHH"), "ptx:2");
}

TEST(Auto, GoesOnToAnotherBackend) {
  const ScopedVariable example("KILN_PLUGIN_PATH", KILN_EXAMPLE_FOLDER);
  for (const std::string gpus : {"V", "B"}) {
    const std::string chosen = chosen_among(gpus);
    EXPECT_TRUE(chosen.starts_with("opencl") || chosen == "cpu:0" || chosen == "example:0")
        << chosen;
  }
  const ScopedVariable only_old("KILN_TEST_GPUS", "V");
  EXPECT_TRUE(fails(Status::unsupported, "sm_70 is not supported", [] { open("ptx"); }));
}

}  // namespace
}  // namespace kiln::test
