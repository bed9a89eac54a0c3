#include "conformance/subject.hpp"

#include <gmock/gmock.h>
#include <sched.h>

#include <algorithm>
#include <atomic>
#include <future>
#include <set>

namespace kiln::test {
namespace {

const std::set<std::string> portable_variants{
    "stream-c:columns=1,early_c=0",
    "stream-c:columns=2,rows=3",
    "stream-b:columns=1,early_c=0",
    "stream-b:columns=2,prefetch_mb=1,rows=3",
    "split-rows:columns=2,parts=3",
    "split-rows:parts=2,staged=0,stream_b=1",
    "split-k:batch=4,columns=2,parts=3",
    "split-k:early_c=0",
    "looped:columns=2,rows=2,slab=8,teams=2,vectors=2",
    "panel-async:default",
    "panel-direct:default",
};

/// So that `taskset` makes the suite serial, for a driver that needs it.
std::size_t usable_cores() {
  cpu_set_t allowed;
  return sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed) : 1;
}

}  // namespace

Subject& subject() {
  static Subject given;
  return given;
}

void in_parallel(std::size_t count, const std::function<void(std::size_t)>& task) {
  std::atomic<std::size_t> next = 0;
  std::vector<std::future<void>> workers(std::min(count, usable_cores()));
  for (auto& worker : workers) {
    worker = std::async(std::launch::async, [&] {
      for (std::size_t i = next++; i < count; i = next++) task(i);
    });
  }
  for (auto& worker : workers) worker.get();
}

std::vector<MatmulPlan> Conformance::every_plan(const Matmul& matmul) const {
  // A CPU compiles slowly, so of another architecture's config only what it would try.
  std::set<std::string> variants = candidates(matmul);
  variants.insert(portable_variants.begin(), portable_variants.end());
  const DeviceInfo& info = device().info();
  for (const GeneratedKernel& kernel : generate(matmul, {info.backend, info.architecture}))
    variants.insert(kernel.variant);

  std::vector<MatmulPlan> plans = plans_among(matmul, variants);
  EXPECT_FALSE(plans.empty()) << "no variant accepts the product";
  return plans;
}

void Conformance::expect_right(const Matmul& matmul,
                               const std::vector<Placement>& placements) const {
  const std::vector<MatmulPlan> plans = every_plan(matmul);
  for (const Placement& placement : placements) {
    const GuardedProduct product(device(), matmul, placement);
    for (const MatmulPlan& plan : plans) EXPECT_TRUE(product.check(plan));
  }
}

void Conformance::expect_exactly(const Matmul& matmul, const std::vector<double>& b_column,
                                 const std::vector<double>& c_column,
                                 const std::vector<double>& expected) const {
  constexpr int n = 32;
  const auto across = [](const std::vector<double>& column) {
    std::vector<double> values;
    for (const double value : column) values.insert(values.end(), n, value);
    return values;
  };
  const Stream stream = device().create_stream();
  const Matrix b = device().allocate(matmul.dtype, std::ssize(b_column), n);
  const Matrix c = device().allocate(matmul.dtype, std::ssize(c_column), n);
  write(stream, b, across(b_column));
  for (const MatmulPlan& plan : every_plan(matmul)) {
    write(stream, c, across(c_column));
    stream.launch(plan.bind(b, c));
    EXPECT_EQ(read(stream, c), across(expected)) << plan.explain().variant;
  }
}

}  // namespace kiln::test
