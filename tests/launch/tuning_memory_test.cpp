#include "recorder_test.hpp"
#include "support/operators.hpp"

namespace kiln::test {
namespace {

class TuningMemory : public RecorderTest {
 protected:
  /// All that tuning allocates, for as many columns as a plan can have.
  std::uint64_t bytes_taken(std::uint64_t free_bytes) {
    machine_.free_bytes = free_bytes;
    // The recorder runs nothing, so in the end every candidate is found wrong.
    EXPECT_THROW(device_.plan({.a = {random_operator(12, 20, 0.2)}, .columns = Matmul::max_columns},
                              {.tune = Tune::fresh}),
                 Error);
    return machine_.allocated_bytes;
  }
};

TEST_F(TuningMemory, StaysUnderAGigabyte) {
  const std::uint64_t bytes = bytes_taken(std::uint64_t{80} << 30);
  EXPECT_GT(bytes, 100'000'000U);
  EXPECT_LT(bytes, 1'000'000'000U);
}

TEST_F(TuningMemory, ShrinksToWhatIsFree) {
  const std::uint64_t bytes = bytes_taken(20'000'000);
  EXPECT_GT(bytes, 1'000'000U);
  EXPECT_LT(bytes, 20'000'000U);
}

TEST_F(TuningMemory, CountsThePaddingOfShortRows) {
  machine_.free_bytes = 20'000'000;
  const Reduce reduce{.dtype = DType::f16, .rows = 1 << 30, .columns = 1};
  EXPECT_THROW(device_.plan(reduce, {.tune = Tune::fresh}), Error);
  EXPECT_GT(machine_.allocated_bytes, 1'000'000U);
  EXPECT_LT(machine_.allocated_bytes, 20'000'000U);
}

}  // namespace
}  // namespace kiln::test
