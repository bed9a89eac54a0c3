#include <gmock/gmock.h>

#include <thread>

#include "support/environment.hpp"
#include "support/operators.hpp"

namespace kiln::test {
namespace {

using Origin = Explanation::Origin;
using testing::HasSubstr;

class Tuning : public OpenclTest {
 protected:
  Tuning() {
    configs_.write("opencl/default.yaml", "matmul: [{family: stream-c}, {family: looped}]");
  }

  Explanation plan(Tune tune, Matmul matmul, std::int64_t columns = 1000) const {
    matmul.columns = columns;
    return device().plan(matmul, {.tune = tune}).explain();
  }
  Explanation plan(Tune tune) const { return plan(tune, matmul_); }

  std::filesystem::path only_record() const {
    EXPECT_EQ(cache_info().tuning_records, 1);
    return *std::filesystem::directory_iterator(cache_.path() / "tuning");
  }

  const Matmul matmul_{.a = {from_rows({{1, 0, 2}, {0, 3, 0}})}, .columns = 1000};
  const ScopedFolder cache_{"KILN_CACHE_DIR"};
  const ScopedFolder configs_{"KILN_CONFIG_PATH"};
};

TEST_F(Tuning, KeepsTheFastestAndRemembersIt) {
  EXPECT_EQ(plan(Tune::stored).origin, Origin::model);
  EXPECT_EQ(cache_info().tuning_records, 0);

  const Explanation tuned = plan(Tune::cached);
  EXPECT_EQ(tuned.origin, Origin::tuned);
  ASSERT_EQ(tuned.trials.size(), 2);
  const auto seconds = [](const Trial& trial) { return trial.seconds.value(); };
  EXPECT_EQ(std::ranges::min(tuned.trials, {}, seconds).variant, tuned.variant);

  for (const Tune tune : {Tune::stored, Tune::cached}) {
    EXPECT_EQ(plan(tune).origin, Origin::stored);
    EXPECT_EQ(plan(tune).variant, tuned.variant);
  }
  EXPECT_EQ(plan(Tune::model).origin, Origin::model);
  EXPECT_EQ(plan(Tune::fresh).origin, Origin::tuned);
}

TEST_F(Tuning, RecordServesOnlyItsOwnProblem) {
  plan(Tune::fresh);
  EXPECT_EQ(plan(Tune::stored, matmul_, 900).origin, Origin::stored);
  EXPECT_EQ(plan(Tune::stored, {.a = matmul_.a, .alpha = -0.1}).origin, Origin::stored);
  EXPECT_EQ(plan(Tune::stored, matmul_, 9000).origin, Origin::model);
  EXPECT_EQ(plan(Tune::stored, {.a = matmul_.a, .beta = 1}).origin, Origin::model);
  EXPECT_EQ(plan(Tune::stored, {.a = matmul_.a, .dtype = DType::f32}).origin, Origin::model);
  EXPECT_EQ(plan(Tune::stored, {.a = {from_rows({{1, 0, 2}, {3, 0, 0}})}}).origin, Origin::model);
  EXPECT_EQ(device().plan(matmul_, {.alignment = 8}).explain().origin, Origin::model);
}

TEST_F(Tuning, OverflowOnTheScratchDataIsNotAWrongResult) {
  const Explanation tuned =
      plan(Tune::fresh, {.a = {from_rows({{1, 1, 1}})}, .dtype = DType::f32, .alpha = 3e38});
  for (const Trial& trial : tuned.trials) EXPECT_NE(trial.outcome, Trial::Outcome::wrong);
}

TEST_F(Tuning, OperatorThatSuitsNoCandidateGetsTheLoopedKernel) {
  configs_.write("opencl/default.yaml", "matmul: [{family: stream-c}]");
  for (const Tune tune : {Tune::model, Tune::fresh}) {
    const Explanation tall = plan(tune, {.a = {Operator(4096, 1, {{0, 0, 1}})}}, 16);
    EXPECT_EQ(tall.variant, "looped:default");
    EXPECT_THAT(tall.trials.at(0).reason, HasSubstr("at most 1280 rows"));
  }
}

TEST_F(Tuning, WhatAnyCheckpointThrowsEndsThePlanningAndStoresNoChoice) {
  const std::thread::id planning_thread = std::this_thread::get_id();
  // The planner takes each of these, from a candidate, for a reason to try the next.
  for (const Status status : {Status::invalid_argument, Status::unsupported, Status::failed}) {
    clear_binaries();
    clear_tuning_records();
    for (int allowed = 0;; ++allowed) {
      int passed = 0;
      const auto checkpoint = [&] {
        EXPECT_EQ(std::this_thread::get_id(), planning_thread);
        if (passed++ == allowed) throw Error(status, "stop");
      };
      try {
        device().plan(matmul_, {.tune = Tune::fresh, .checkpoint = checkpoint});
      } catch (const Error& error) {
        ASSERT_STREQ(error.what(), "stop");
        ASSERT_EQ(passed, allowed + 1);
        ASSERT_EQ(cache_info().tuning_records, 0);
        if (allowed < 2) {
          EXPECT_EQ(cache_info().binaries, 0) << "generating comes first";
        }
        continue;
      }
      ASSERT_LE(passed, allowed) << "the exception was swallowed";
      EXPECT_GE(passed, 5) << "generating, compiling, two timings and storing";
      break;
    }
  }

  const auto stop = [] { throw Error(Status::invalid_argument, "stop"); };
  for (const Tune tune : {Tune::model, Tune::stored})
    EXPECT_THROW(device().plan(matmul_, {.tune = tune, .checkpoint = stop}), Error);
}

TEST_F(Tuning, PinComesBeforeTheRecord) {
  plan(Tune::fresh);
  const Explanation pinned = device().plan(matmul_, {.variant = "stream-b:lanes=32"}).explain();
  EXPECT_EQ(pinned.origin, Origin::pinned);
  EXPECT_EQ(pinned.variant, "stream-b:lanes=32");
}

TEST_F(Tuning, ChoiceThatIsNoLongerAcceptedIsSkippedAndKept) {
  plan(Tune::fresh);
  cache_.write(only_record(),
               "version: 1\nvariants: ['retired:x=1', 'looped:gone=1', 'stream-b:default']");
  EXPECT_EQ(plan(Tune::stored).variant, "stream-b:default");
  plan(Tune::fresh);
  EXPECT_THAT(read_text(only_record()), HasSubstr("retired:x=1"));
}

}  // namespace
}  // namespace kiln::test
