// What a launch asks of the heap and of the backend.
#include "heap.hpp"
#include "recorder_test.hpp"
#include "support/operators.hpp"

namespace kiln::test {
namespace {

LaunchConfig cooperative(std::uint32_t blocks) {
  return LaunchConfig(Blocks{{blocks}}, {32}).with_cooperative();
}

class HotPath : public RecorderTest {
 protected:
  HotPath() { machine_.keeps_submissions = false; }

  void expect_one_call_and_no_allocation(const auto& launch) {
    const int calls = machine_.calls;
    const int launches = machine_.launches;
    const std::int64_t before = heap_allocations();
    launch();
    EXPECT_EQ(heap_allocations() - before, 0);
    EXPECT_EQ(machine_.calls - calls, 1);
    EXPECT_EQ(machine_.launches - launches, 1);
  }
};

TEST_F(HotPath, TheHeapCountSeesIntoThePlugin) {
  const Launch launch = make_kernel().bind({}, 1.0);
  machine_.keeps_submissions = true;
  const std::int64_t before = heap_allocations();
  stream_.launch(launch);
  EXPECT_GT(heap_allocations(), before);
}

TEST_F(HotPath, BoundKernel) {
  const Launch launch =
      make_kernel().bind(cooperative(8).with_cluster({2}), device_.allocate(8), 1.0);
  expect_one_call_and_no_allocation([&] { stream_.launch(launch); });
}

TEST_F(HotPath, BoundProduct) {
  const MatmulPlan plan = device_.plan({.a = {from_rows({{1, 2}})}});
  const Launch launch =
      plan.bind(device_.allocate(DType::f64, 2, 64), device_.allocate(DType::f64, 1, 64));
  expect_one_call_and_no_allocation([&] { stream_.launch(launch); });
}

TEST_F(HotPath, BoundProductWithAWorkspaceOnAStreamThatItKnows) {
  const MatmulPlan plan = device_.plan({.a = {from_rows({{1, 2}})}}, {.variant = "with-workspace"});
  const Launch launch =
      plan.bind(device_.allocate(DType::f64, 2, 64), device_.allocate(DType::f64, 1, 64));
  stream_.launch(launch);
  expect_one_call_and_no_allocation([&] { stream_.launch(launch); });
}

TEST_F(HotPath, UnboundKernelWithAFreshButEqualConfig) {
  const Kernel kernel = make_kernel();
  const Buffer x = device_.allocate(8);
  stream_.launch(kernel, cooperative(8), x, 1.0);
  expect_one_call_and_no_allocation([&] { stream_.launch(kernel, cooperative(8), x, 2.0); });
}

using ConfigCache = RecorderTest;

TEST_F(ConfigCache, ChecksOnceForEachKernelAndConfig) {
  const Module module = device_.compile("source");
  for (int i = 0; i < 3; ++i) {
    stream_.launch(module.kernel("a"), cooperative(8));
    stream_.launch(module.kernel("a").bind(cooperative(8)));
    stream_.launch(module.kernel("a"), cooperative(9));
    stream_.launch(module.kernel("b"), cooperative(8));
  }
  EXPECT_EQ(machine_.prepares, 3);
  EXPECT_EQ(machine_.occupancy_queries, 3);
}

TEST_F(ConfigCache, IsBoundedAndKeepsWhatIsInUse) {
  const Kernel kernel = make_kernel();
  const Launch bound = kernel.bind(cooperative(1));
  for (std::uint32_t blocks = 3; blocks < 103; ++blocks) {
    stream_.launch(kernel, cooperative(2));
    stream_.launch(kernel, cooperative(blocks));
    EXPECT_EQ(machine_.submissions.back().config, cooperative(blocks));
  }
  EXPECT_EQ(machine_.prepares, 102);
  EXPECT_EQ(machine_.live_configs, 32 + 1);
  stream_.launch(bound);
  EXPECT_EQ(machine_.submissions.back().config, cooperative(1));
}

}  // namespace
}  // namespace kiln::test
