#include "recorder_test.hpp"

namespace kiln::test {
namespace {

using Kind = backend::Parameter::Kind;

constexpr LaunchConfig plain(Blocks{{8}}, {32});
constexpr Status invalid = Status::invalid_argument;
constexpr Status unsupported = Status::unsupported;

class BadLaunch : public RecorderTest {
 protected:
  /// Bound or not, a launch fails before anything runs.
  template <class... Arguments>
  void expect_failure(Status status, const std::string& message, const LaunchConfig& config,
                      const Arguments&... arguments) {
    const Kernel kernel = make_kernel();
    EXPECT_TRUE(fails(status, message, [&] { kernel.bind(config, arguments...); }));
    EXPECT_TRUE(fails(status, message, [&] { stream_.launch(kernel, config, arguments...); }));
    EXPECT_EQ(machine_.launches, 0);
  }
};

TEST_F(BadLaunch, ZeroDimension) {
  expect_failure(invalid, "the grid is 8 x 0 x 1, but each side must be at least 1",
                 {Blocks{{8, 0}}, {32}});
  expect_failure(invalid, "the block is 0 x 1 x 1", {Blocks{{8}}, {0}});
  expect_failure(invalid, "the cluster is 2 x 1 x 0", plain.with_cluster({2, 1, 0}));
  expect_failure(invalid, "the cluster is 0 x 1 x 1", {Clusters{{4}, {0}}, {32}});
}

TEST_F(BadLaunch, OversizedDimension) {
  expect_failure(unsupported,
                 "the grid is 1 x 65536 x 1, but the limit for 'step' on Recorder is 2147483647 x "
                 "65535 x 65535",
                 {Blocks{{1, 65'536}}, {32}});
  expect_failure(unsupported, "the grid is 2147483648 x", {Clusters{{1U << 30}, {2}}, {32}});
  expect_failure(unsupported,
                 "is 1 x 1 x 65, but the limit for 'step' on Recorder is 1024 x 1024 x 64",
                 {Blocks{}, {1, 1, 65}});
  expect_failure(unsupported, "1056 threads, but the limit for 'step' on Recorder is 1024",
                 {Blocks{}, {33, 32}});
  expect_failure(unsupported, "32 blocks, but the limit for 'step' on Recorder is 16",
                 {Clusters{{1}, {8, 4}}, {32}});
  expect_failure(
      unsupported,
      "232449 bytes of dynamic shared memory, but the limit for 'step' on Recorder is 232448",
      plain.with_shared_bytes(232'449));
}

TEST_F(BadLaunch, ThreadCountThatWrapsRound) {
  machine_.kernel = {.max_threads = 1024};
  expect_failure(unsupported, "threads", {Blocks{}, {1U << 31, 1U << 31, 4}});
}

TEST_F(BadLaunch, TheLimitsThemselvesAreAllowed) {
  const LaunchConfig largest = LaunchConfig(Blocks{{16, 65'535, 65'535}}, {16, 1, 64})
                                   .with_cluster({16})
                                   .with_shared_bytes(232'448)
                                   .with_dependent_launch();
  const LaunchConfig full = LaunchConfig(Clusters{{132}, {2}}, {32}).with_cooperative();
  for (const LaunchConfig& config : {largest, full}) {
    stream_.launch(make_kernel(), config);
    EXPECT_EQ(machine_.submissions.back().config, config);
  }
}

TEST_F(BadLaunch, GridThatTheClusterDoesNotDivide) {
  expect_failure(invalid, "a grid of 8 x 1 x 1 blocks does not divide into clusters of 3 x 1 x 1",
                 plain.with_cluster({3}));
  expect_failure(invalid, "clusters of 2 x 2 x 1", plain.with_cluster({2, 2}));
}

TEST_F(BadLaunch, DeviceWithoutClusters) {
  machine_.kernel.max_cluster_blocks = 0;
  expect_failure(unsupported, "clusters of 2 x 1 x 1, but Recorder has no clusters",
                 plain.with_cluster({2}));
}

TEST_F(BadLaunch, DeviceWithoutCooperativeLaunches) {
  machine_.kernel.cooperative = false;
  expect_failure(unsupported, "Recorder has no cooperative launches", plain.with_cooperative());
  EXPECT_TRUE(
      fails(unsupported, "no cooperative", [&] { make_kernel().max_cooperative_blocks(plain); }));
}

TEST_F(BadLaunch, MoreCooperativeBlocksThanFit) {
  EXPECT_EQ(make_kernel().max_cooperative_blocks(plain), 264U);
  expect_failure(unsupported, "has 265 blocks, but only 264 blocks",
                 LaunchConfig(Blocks{{5, 53}}, {32}).with_cooperative());
}

// Comparing clusters with blocks would let this through, to hang at its first grid barrier.
TEST_F(BadLaunch, AsManyCooperativeClustersAsBlocksFit) {
  expect_failure(unsupported, "has 528 blocks (264 clusters of 2), but only 264 blocks",
                 LaunchConfig(Clusters{{264}, {2}}, {32}).with_cooperative());
}

TEST_F(BadLaunch, ClusterThatDoesNotFit) {
  machine_.resident_blocks = 0;
  expect_failure(unsupported, "a cluster has 8 blocks, but in such clusters 0",
                 plain.with_cluster({8}));
}

TEST_F(BadLaunch, ShapeThatTheKernelWasNotCompiledFor) {
  machine_.kernel.required_block = Dim3{32};
  machine_.kernel.required_cluster = Dim3{4};
  expect_failure(invalid, "the block is 16 x 1 x 1, but 'step' was compiled for 32 x 1 x 1",
                 {Blocks{{8}}, {16}});
  expect_failure(invalid, "the cluster is 2 x 1 x 1, but 'step' was compiled for 4 x 1 x 1",
                 plain.with_cluster({2}));
  expect_failure(invalid, "does not divide into clusters of 4", {Blocks{{6}}, {32}});
}

TEST_F(BadLaunch, WrongArguments) {
  machine_.parameters = {{Kind::pointer}, {Kind::value, 8}, {Kind::unknown, 4}};
  const Buffer x = device_.allocate(8);
  expect_failure(invalid, "'step' takes 3 arguments, but was given 2", plain, x, 1.0);
  expect_failure(invalid, "takes 3 arguments, but was given 4", plain, x, 1.0, 1, 1);
  expect_failure(invalid, "argument 2 of 'step' is a value of 4 bytes, but its parameter has 8",
                 plain, x, 1.0F, 1);
  expect_failure(invalid, "argument 1 of 'step' is a value, but must be a buffer", plain, 1.0, 1.0,
                 1);
  expect_failure(invalid, "argument 2 of 'step' is a buffer, but must be a value", plain, x, x, 1);
  expect_failure(invalid, "argument 3 of 'step' is a pointer of 8 bytes, but its parameter has 4",
                 plain, x, 1.0, x);
  static_assert(!Passable<double*> && !Passable<std::vector<double>>);
}

TEST_F(BadLaunch, MoreArgumentsThanKilnPasses) {
  const int value = 0;
  expect_failure(invalid, "argument 257, but the limit is 256", plain,
                 std::vector<KernelArgument>(257, value));
}

TEST_F(BadLaunch, ObjectsOfAnotherDevice) {
  Machine other_machine;
  const Device other = adopt("recorder", &other_machine);
  const Stream foreign = other.create_stream();
  const Kernel kernel = make_kernel();
  const std::vector launches{kernel.bind(plain, device_.allocate(8))};

  const std::string message = "the stream belongs to another device";
  EXPECT_TRUE(fails(invalid, message, [&] { foreign.launch(launches[0]); }));
  EXPECT_TRUE(fails(invalid, message, [&] { foreign.launch(kernel, plain); }));
  EXPECT_TRUE(fails(invalid, message, [&] { foreign.launch(device_.create_graph(launches)); }));
  EXPECT_TRUE(fails(invalid, "a launch belongs to another", [&] { other.create_graph(launches); }));
  EXPECT_TRUE(
      fails(invalid, "the event belongs to another", [&] { foreign.wait(stream_.record()); }));
  EXPECT_TRUE(fails(invalid, "argument 1 belongs to another",
                    [&] { return launches[0].rebind(other.allocate(8)); }));
  expect_failure(invalid, "argument 2 belongs to another", plain, 1.0, other.allocate(8));
  EXPECT_EQ(other_machine.launches, 0);
}

TEST_F(BadLaunch, EmptyModuleOrEvent) {
  EXPECT_TRUE(fails(invalid, "0 bytes", [&] { device_.load({}); }));
  EXPECT_TRUE(fails(invalid, "null event", [&] { device_.borrow_event(nullptr); }));
}

TEST_F(BadLaunch, WhatTheBackendLeavesOut) {
  EXPECT_TRUE(fails(unsupported, "cannot borrow events", [&] { device_.borrow_event(&machine_); }));
}

}  // namespace
}  // namespace kiln::test
