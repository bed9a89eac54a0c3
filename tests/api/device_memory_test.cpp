#include "api/recorded_plan_test.hpp"

namespace kiln::test {
namespace {

class DeviceMemory : public RecordedPlanTest {
 protected:
  /// Runs `step` with its first allocation failing, then its second, and so on until none is left
  /// to fail. Each failure must be reported and leak nothing. Returns how many there were.
  int starve(
      const std::function<void()>& step, const std::function<void()>& after_failure = [] {}) {
    const int buffers = machine_.live_buffers, modules = machine_.live_modules;
    for (int failures = 0;; ++failures) {
      machine_.failing_allocation = machine_.allocations + failures + 1;
      try {
        step();
        EXPECT_LT(machine_.allocations, machine_.failing_allocation) << "a failure went unreported";
        machine_.failing_allocation = 0;
        return failures;
      } catch (const Error& error) {
        EXPECT_EQ(error.status(), Status::out_of_memory) << error.what();
      }
      EXPECT_EQ(machine_.live_buffers, buffers);
      EXPECT_EQ(machine_.live_modules, modules);
      after_failure();
    }
  }
};

TEST_F(DeviceMemory, RunsOutForABufferATableAWorkspaceOrAMeasurement) {
  EXPECT_EQ(starve([&] { device_.allocate(8); }), 1);
  EXPECT_EQ(starve([&] { plan(Tune::model); }), 1);  // For the fallback's tables.

  const MatmulPlan planned = plan(Tune::model);
  const Matrix b = device_.allocate(DType::f64, 2, 64), c = device_.allocate(DType::f64, 1, 64);
  EXPECT_EQ(starve([&] { stream_.launch(planned.bind(b, c)); }), 1);
  EXPECT_EQ(machine_.launches, 1);
  // For the scratch data, and the workspaces of two streams and a graph.
  EXPECT_EQ(starve([&] { planned.measure(); }), 4);
}

// The first candidate wins, since all take equally long. If it were dropped for want of memory, the
// second would be stored.
TEST_F(DeviceMemory, RunsOutWhileTuningAndNoOtherWinnerIsStored) {
  const auto check_store = [&] {
    machine_.failing_allocation = 0;
    EXPECT_EQ(plan(Tune::stored).explain().variant, "with-workspace:default");
  };
  EXPECT_GE(starve([&] { plan(Tune::fresh); }, check_store), 3);
  check_store();
  EXPECT_EQ(origin(Tune::stored), Explanation::Origin::stored);
}

TEST_F(DeviceMemory, ThatIsNearlyFullTunesButStoresNothing) {
  machine_.free_bytes = 100'000'000;
  EXPECT_THAT(said_during([&] { EXPECT_EQ(origin(Tune::fresh), Explanation::Origin::tuned); }),
              testing::HasSubstr("not stored, since the device had too little free memory"));
  EXPECT_EQ(cache_info().tuning_records, 0);
}

}  // namespace
}  // namespace kiln::test
