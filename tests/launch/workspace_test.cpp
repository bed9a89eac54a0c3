// Work that can run at the same time shares no workspace.
#include <gmock/gmock.h>

#include <set>
#include <thread>

#include "recorder_test.hpp"
#include "support/operators.hpp"

namespace kiln::test {
namespace {

using testing::Each;

class Workspace : public RecorderTest {
 protected:
  Bytes workspace_on(const Stream& stream, const auto& launch_or_graph) {
    stream.launch(launch_or_graph);
    return machine_.submissions.back().arguments.at(2);
  }

  Matrix b_ = device_.allocate(DType::f64, 1, 64);
  Matrix c_ = device_.allocate(DType::f64, 1, 64);
  Launch launch_ =
      device_.plan({.a = {from_rows({{1}})}}, {.variant = "with-workspace"}).bind(b_, c_);
};

TEST_F(Workspace, BelongsToOneStream) {
  const Stream other = device_.create_stream();
  const Launch rebound = launch_.rebind(c_, b_);
  const Graph graph = device_.create_graph(std::vector{launch_, rebound});
  std::set<Bytes> here;
  std::set<Bytes> there;
  for (int round = 0; round < 2; ++round) {
    here.insert({workspace_on(stream_, launch_), workspace_on(stream_, rebound),
                 workspace_on(stream_, graph)});
    there.insert(
        {workspace_on(other, launch_), workspace_on(other, rebound), workspace_on(other, graph)});
  }
  EXPECT_EQ(here.size(), 2);  // One for the launches, and one for the graph.
  here.merge(there);
  EXPECT_EQ(here.size(), 4);
}

TEST_F(Workspace, DoesNotPileUpWithStreamsThatAreGone) {
  const int before = machine_.live_buffers;
  for (int i = 0; i < 200; ++i) device_.create_stream().launch(launch_);
  EXPECT_EQ(machine_.live_buffers - before, 64);
}

/// Sums of 2^20 ones and twos, on a real device.
class SharedSum : public DeviceTest, public testing::WithParamInterface<const char*> {
 protected:
  static constexpr int n = 1 << 20;
  static constexpr int rounds = 50;

  SharedSum() : DeviceTest(GetParam()) {}

  Matrix filled(int columns, float value) const {
    const Matrix matrix = device().allocate(DType::f32, 1, columns);
    device().create_stream().upload<float>(matrix, std::vector(columns, value));
    return matrix;
  }

  /// Has `run` launch a sum and its rebind, again and again, and checks each result.
  void expect_right_sums(const std::function<void(const Launch&, const Launch&)>& run) const {
    const Matrix ones = filled(n, 1), twos = filled(n, 2);
    const Matrix small = filled(rounds, 0), large = filled(rounds, 0);
    const Launch first =
        device()
            .plan(Reduce{Reduction::sum, DType::f32, true, 1, n}, {.tune = Tune::model})
            .bind(ones, filled(1, 0));
    for (int round = 0; round < rounds; ++round) {
      run(first.rebind(ones, small.slice_columns(round, 1)),
          first.rebind(twos, large.slice_columns(round, 1)));
    }
    EXPECT_THAT(device().create_stream().download<float>(small), Each(n));
    EXPECT_THAT(device().create_stream().download<float>(large), Each(2 * n));
  }
};

TEST_P(SharedSum, OnTwoStreams) {
  const Stream first = device().create_stream(), second = device().create_stream();
  expect_right_sums([&](const Launch& a, const Launch& b) {
    first.launch(a);
    second.launch(b);
    first.synchronize();
    second.synchronize();
  });
}

TEST_P(SharedSum, InGraphsOnTwoStreams) {
  const Stream first = device().create_stream(), second = device().create_stream();
  expect_right_sums([&](const Launch& a, const Launch& b) {
    const Graph of_a = device().create_graph(std::vector(4, a));
    const Graph of_b = device().create_graph(std::vector(4, b));
    first.launch(of_a);
    second.launch(of_b);
    first.synchronize();
    second.synchronize();
  });
}

TEST_P(SharedSum, FromTwoThreadsOnOneStream) {
  const Stream stream = device().create_stream();
  expect_right_sums([&](const Launch& a, const Launch& b) {
    std::jthread other([&] { stream.launch(a); });
    stream.launch(b);
    other.join();
    stream.synchronize();
  });
}

INSTANTIATE_TEST_SUITE_P(, SharedSum, testing::Values("opencl", "ptx", "cuda", "hip"),
                         [](const auto& info) { return std::string(info.param); });

}  // namespace
}  // namespace kiln::test
