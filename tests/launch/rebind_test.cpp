#include <gmock/gmock.h>

#include "recorder_test.hpp"
#include "support/operators.hpp"

namespace kiln::test {
namespace {

using testing::ElementsAre;

class Rebind : public RecorderTest {
 protected:
  Matrix matrix(int rows, int columns) const { return device_.allocate(DType::f64, rows, columns); }

  MatmulPlan plan() const {
    return device_.plan({.a = {from_rows({{1, 2}})}}, {.variant = "with-workspace"});
  }

  std::vector<Bytes> arguments_of(const auto& launch_or_graph) {
    stream_.launch(launch_or_graph);
    return machine_.submissions.back().arguments;
  }

  static void expect_rejection(const std::string& message, const Launch& launch,
                               const auto&... buffers) {
    EXPECT_TRUE(
        fails(Status::invalid_argument, message, [&] { return launch.rebind(buffers...); }));
  }
};

TEST_F(Rebind, ReplacesBuffersAndLeavesTheOriginalAndItsGraph) {
  const Buffer x = device_.allocate(64);
  const Buffer y = device_.allocate(128).slice(16, 64);
  double factor = 2;
  const std::vector launches{make_kernel().bind({}, x, factor, y)};
  const Graph graph = device_.create_graph(launches);
  factor = 3;

  const Launch swapped = launches[0].rebind(y, x);
  EXPECT_THAT(arguments_of(swapped), ElementsAre(seen(y), seen(2), seen(x)));
  EXPECT_THAT(arguments_of(swapped.rebind(y, y)), ElementsAre(seen(y), seen(2), seen(y)));
  EXPECT_THAT(arguments_of(launches[0]), ElementsAre(seen(x), seen(2), seen(y)));
  EXPECT_THAT(arguments_of(graph), ElementsAre(seen(x), seen(2), seen(y)));
  EXPECT_EQ(machine_.prepares, 1);
}

TEST_F(Rebind, TakesOnlyTheSameShapeAndAlignment) {
  const Buffer x = device_.allocate(64);
  const Matrix m = matrix(2, 3);
  const Launch launch = make_kernel().bind({}, x, 1.0, m);
  expect_rejection("has 2 buffers, but was given 1", launch, x);
  expect_rejection("number 2 is a value", launch, x, 1.0);
  expect_rejection("buffer 1 is 32 bytes, but the launch was bound for 64 bytes", launch,
                   x.slice(0, 32), m);
  expect_rejection("buffer 2 is 3 x 2 f64", launch, x, matrix(3, 2));
  expect_rejection("aligned to 8 bytes, but the launch was bound for 16", launch,
                   device_.allocate(72).slice(8, 64), m);
}

TEST_F(Rebind, TakesOnlyTheSameBatch) {
  const Buffer x = device_.allocate(256);
  const Launch launch = make_kernel().bind({}, MatrixBatch(x, DType::f64, 4, 2, 2, 2, 4));
  const Buffer y = device_.allocate(256);
  EXPECT_THAT(arguments_of(launch.rebind(MatrixBatch(y, DType::f64, 4, 2, 2, 2, 4))),
              ElementsAre(seen(y)));
  expect_rejection("a batch of 3, 4 apart", launch, MatrixBatch(y, DType::f64, 3, 2, 2, 2, 4));
  expect_rejection("a batch of 4, 8 apart", launch, MatrixBatch(y, DType::f64, 4, 2, 2, 2, 8));
  expect_rejection("2 x 2 f32", launch, MatrixBatch(y, DType::f32, 4, 2, 2, 2, 4));
}

TEST_F(Rebind, AProductKeepsItsWorkspaceAndAllocatesNone) {
  const Launch launch = plan().bind(matrix(2, 64), matrix(1, 64));
  const Bytes workspace = arguments_of(launch).at(2);
  const Matrix b = matrix(2, 64);
  const Matrix c = matrix(1, 64);
  const int allocations = machine_.allocations;
  const int prepares = machine_.prepares;
  EXPECT_THAT(arguments_of(launch.rebind(b, c)), ElementsAre(seen(b), seen(c), workspace));
  EXPECT_EQ(machine_.allocations, allocations);
  EXPECT_EQ(machine_.prepares, prepares);
}

TEST_F(Rebind, AProductChecksItsOperands) {
  const Matrix b = matrix(2, 64);
  const Matrix c = matrix(1, 64);
  const Launch launch = plan().bind(b, c);
  expect_rejection("takes B and then C, but was given 1", launch, b);
  expect_rejection("C must be a matrix", launch, b, c.buffer());
  expect_rejection("C is 2 x 64, but must be 1 x 64", launch, b, matrix(2, 64));
  expect_rejection("n is 32, but the launch was bound for 64", launch, matrix(2, 32),
                   matrix(1, 32));
  expect_rejection("aligned to 64 bytes", launch, matrix(2, 65).slice_columns(1, 64), c);
  expect_rejection("B overlaps C", launch, b, b.slice_rows(1, 1));
}

TEST_F(Rebind, ALaunchKeepsAliveWhatItNeedsAndNoMore) {
  std::optional<Launch> launch = make_kernel().bind({}, device_.allocate(8));
  EXPECT_EQ(machine_.live_buffers, 1);
  launch = launch->rebind(device_.allocate(8));
  EXPECT_EQ(machine_.live_buffers, 1);

  std::optional<Graph> graph = device_.create_graph(std::span(&*launch, 1));
  launch.reset();
  stream_.launch(*graph);
  EXPECT_EQ(machine_.live_buffers + machine_.live_configs + machine_.live_modules, 3);
  graph.reset();
  EXPECT_EQ(machine_.live_buffers + machine_.live_configs + machine_.live_modules, 0);
}

}  // namespace
}  // namespace kiln::test
