// What a caller's graph owns of kiln's.
#include <gmock/gmock.h>
#include <sys/mman.h>

#include <set>

#include "recorder_test.hpp"
#include "runtime/borrowed_pointer.hpp"
#include "support/operators.hpp"

namespace kiln::test {
namespace {

class Capture : public RecorderTest {
 protected:
  using CallersGraph = std::vector<std::shared_ptr<void>>;

  CallersGraph capture(const std::function<void()>& work) {
    stream_.native();
    CallersGraph graph;
    machine_.capture = &graph;
    work();
    machine_.capture = nullptr;
    return graph;
  }

  int live_objects() const { return machine_.live_buffers + machine_.live_modules; }
};

TEST_F(Capture, KeepsWhatEachKindOfWorkNeedsUntilTheGraphIsGone) {
  const auto bound = [&] { return make_kernel().bind({}, device_.allocate(8)); };
  const auto matrix = [&] { return device_.allocate(DType::f32, 1, 1); };
  for (const auto& work : std::vector<std::function<void()>>{
           [&] { stream_.launch(bound()); },
           [&] { stream_.launch(device_.create_graph(std::vector{bound()})); },
           [&] { stream_.launch(make_kernel(), {}, device_.allocate(8)); },
           [&] { stream_.copy(matrix(), matrix()); }}) {
    CallersGraph graph = capture(work);
    stream_.synchronize();
    EXPECT_EQ(live_objects(), 2);
    graph.clear();
    EXPECT_EQ(live_objects(), 2) << "a graph's destructor must not call the driver";
    stream_.synchronize();
    EXPECT_EQ(live_objects(), 0);
  }
}

TEST_F(Capture, SharesAWorkspaceWithNoStreamAndNoOtherCapture) {
  const Launch launch =
      device_.plan({.a = {from_rows({{1}})}}, {.variant = "with-workspace"})
          .bind(device_.allocate(DType::f64, 1, 64), device_.allocate(DType::f64, 1, 64));
  {
    stream_.launch(launch);
    const CallersGraph first = capture([&] { stream_.launch(launch); });
    const CallersGraph second = capture([&] { stream_.launch(launch); });
    std::set<Bytes> workspaces;
    for (const auto& submission : machine_.submissions)
      workspaces.insert(submission.arguments.at(2));
    EXPECT_EQ(workspaces.size(), 3);
  }
  stream_.synchronize();
}

TEST_F(Capture, AloneCanUseAnAddressWithNoMemoryYet) {
  double target = 0;
  machine_.borrowed_memory_is_mapped = false;
  const Buffer buffer = device_.borrow_buffer(&target, 0, sizeof target);
  const Launch launch = make_kernel().bind({}, buffer);
  for (const auto& work : std::vector<std::function<void()>>{
           [&] { stream_.launch(launch); },
           [&] { stream_.launch(device_.create_graph(std::vector{launch})); },
           [&] { stream_.launch(make_kernel(), {}, buffer); }}) {
    machine_.launches = 0;
    machine_.borrowed_memory_is_mapped = false;
    capture(work);
    EXPECT_TRUE(fails(Status::invalid_argument, "has no device memory", work));
    machine_.borrowed_memory_is_mapped = true;
    work();
    EXPECT_EQ(machine_.launches, 2);
  }
  stream_.synchronize();
}

TEST(UnmappedExtent, IsOfAReservedAddressOnly) {
  void* reserved = mmap(nullptr, 4096, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  EXPECT_TRUE(backend::unmapped_extent(reserved));
  EXPECT_FALSE(backend::unmapped_extent(static_cast<void*>(&reserved)));
  EXPECT_FALSE(backend::unmapped_extent(nullptr));
  munmap(reserved, 4096);
}

}  // namespace
}  // namespace kiln::test
