// Built with ThreadSanitizer, which fails the test by the exit status.
#include <latch>
#include <thread>

#include "recorder_test.hpp"

namespace kiln::test {
namespace {

using Threads = RecorderTest;

TEST_F(Threads, EightPlanAndLaunchOnOneDevice) {
  constexpr int thread_count = 8;
  constexpr int steps = 50;  // More configs than a kernel remembers, so that some are evicted.
  const ScopedFolder cold_cache("KILN_CACHE_DIR");
  machine_.keeps_submissions = false;

  const auto matrix = [&](int rows) { return device_.allocate(DType::f64, rows, 64); };
  const auto plan = [&](double value) {
    return device_.plan({.a = {Operator(1, 2, {{0, 0, value}, {0, 1, 1.0}})}});
  };
  const Module module = device_.compile("source");
  const Launch common = module.kernel("first").bind({}, matrix(2));
  const Graph graph = device_.create_graph(std::span(&common, 1));
  const Launch product =
      device_.plan({.a = {Operator(1, 1, {{0, 0, 1.0}})}}, {.variant = "with-workspace"})
          .bind(matrix(1), matrix(1));
  const Graph product_graph = device_.create_graph(std::span(&product, 1));
  std::optional<MatmulPlan> common_plan;

  std::latch start(thread_count);
  std::latch planned(thread_count);
  const auto work = [&](int thread) {
    start.arrive_and_wait();
    const MatmulPlan own_plan = plan(1 + thread % 2);  // Four threads race for each cache entry.
    if (thread == 0) common_plan = own_plan;
    const Stream stream = device_.create_stream();
    const Matrix b = matrix(2);
    const Matrix c = matrix(1);
    const Launch own = own_plan.bind(b, c);
    planned.arrive_and_wait();

    for (std::uint32_t step = 0; step < steps; ++step) {
      const LaunchConfig config(Blocks{{1 + (step + 7 * thread) % steps}}, {32});
      stream.launch(module.kernel("second"), config.with_cooperative(), b);
      stream.launch(own.rebind(b, c));
      stream.launch(common_plan->bind(b, c));
      stream.launch(common.rebind(b));
      stream_.launch(common);
      stream.launch(graph);
      stream.launch(product);
      stream.launch(product_graph);
      stream.wait(stream_.record());
    }
  };
  {
    std::vector<std::jthread> threads;
    for (int thread = 0; thread < thread_count; ++thread) threads.emplace_back(work, thread);
  }
  EXPECT_EQ(machine_.launches, thread_count * steps * 8);
}

}  // namespace
}  // namespace kiln::test
