// Processes that share one cache. The example backend needs no driver, and so can be forked.
#include <sys/wait.h>
#include <unistd.h>

#include <cstdlib>
#include <iostream>
#include <set>

#include "support/environment.hpp"
#include "support/guarded_product.hpp"
#include "support/operators.hpp"

namespace kiln::test {
namespace {

/// Tunes, and then plans again and again from whatever the cache holds.
bool plans_rightly() try {
  const Matmul matmul{.a = {from_rows({{1, 2}})}, .columns = 64};
  const Device device = open("example");
  for (int i = 0; i < 3; ++i) {
    const MatmulPlan plan = device.plan(matmul, {.tune = Tune::cached});
    if (!GuardedProduct(device, matmul, Placement::aligned(5)).check(plan)) return false;
  }
  return true;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return false;
}

TEST(SharedCache, ServesSixteenColdProcessesWhileAnotherClearsIt) {
  const ScopedVariable plugins("KILN_PLUGIN_PATH", KILN_EXAMPLE_FOLDER);
  const ScopedFolder configs("KILN_CONFIG_PATH");
  configs.write("example/default.yaml", "matmul: [{family: stream-c, parameters: {lanes: 1}}]");
  const ScopedFolder parent("KILN_CACHE_DIR");
  const ScopedVariable cache("KILN_CACHE_DIR", (parent.path() / "not" / "made").string());

  testing::internal::CaptureStderr();
  std::set<pid_t> running;
  while (running.size() < 16) {
    const pid_t child = fork();
    if (child == 0) std::_Exit(plans_rightly() ? 0 : 1);
    ASSERT_GT(child, 0);
    running.insert(child);
  }
  std::uint64_t cleared = 0;
  while (!running.empty()) {
    if (const std::uint64_t found = cache_info().binaries; found > 0 && cleared < 16) {
      cleared += found;
      clear_binaries();
      clear_tuning_records();
    }
    usleep(2000);
    int status = 0;
    if (running.erase(waitpid(-1, &status, WNOHANG)) > 0) {
      EXPECT_EQ(status, 0);
    }
  }
  EXPECT_EQ(testing::internal::GetCapturedStderr(), "");
  EXPECT_GT(cleared, 0);
}

}  // namespace
}  // namespace kiln::test
