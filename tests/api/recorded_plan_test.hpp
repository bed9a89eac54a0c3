#pragma once

#include <gmock/gmock.h>

#include "launch/recorder_test.hpp"
#include "support/operators.hpp"

namespace kiln::test {

/// Plans on the recorder, which compiles nothing, with a cache of its own.
class RecordedPlanTest : public RecorderTest {
 protected:
  RecordedPlanTest() {
    configs_.write("recorder/default.yaml", "matmul: [{family: with-workspace}, {family: looped}]");
  }

  MatmulPlan plan(Tune tune) const { return device_.plan(matmul_, {.tune = tune}); }
  Explanation::Origin origin(Tune tune) const { return plan(tune).explain().origin; }

  std::vector<std::filesystem::path> files_in(const std::string& folder) const {
    return {std::filesystem::directory_iterator(cache_.path() / folder), {}};
  }

  /// What kiln writes to standard error meanwhile.
  static std::string said_during(const std::function<void()>& action) {
    testing::internal::CaptureStderr();
    EXPECT_NO_THROW(action());
    return testing::internal::GetCapturedStderr();
  }

  /// The recorder's results are zeros, and this product is near enough to pass the tuner's check.
  const Matmul matmul_{.a = {from_rows({{0, 0x1p-1030}})}, .columns = 1000};
  const ScopedFolder cache_{"KILN_CACHE_DIR"};
  const ScopedFolder configs_{"KILN_CONFIG_PATH"};
};

}  // namespace kiln::test
