// kiln beside a caller that uses the driver itself.
#include "gpu_test.hpp"
#include "nvidia/driver.hpp"
#include "probes.hpp"
#include "runtime/vendor_library.hpp"
#include "support/operators.hpp"

namespace kiln::test {
namespace {

using nvidia::check;
using nvidia::driver;
using nvidia::Resource;
using testing::ElementsAre;

CUstream handle_of(const Stream& stream) { return static_cast<CUstream>(stream.native()); }

CUcontext context_of(const Stream& stream) {
  CUcontext context = nullptr;
  check(driver().cuStreamGetCtx(handle_of(stream), &context), "find a stream's context");
  return context;
}

CUcontext current_context() {
  CUcontext context = nullptr;
  check(driver().cuCtxGetCurrent(&context), "find the current context");
  return context;
}

/// A context that is not the primary one. It does not become current.
std::shared_ptr<CUctx_st> create_context(CUdevice device) {
  const VendorLibrary library({"libcuda.so.1"});
  CUresult (*create)(CUcontext*, unsigned, CUdevice) = nullptr;
  CUresult (*destroy)(CUcontext) = nullptr;
  library.find(create, "cuCtxCreate_v2");
  library.find(destroy, "cuCtxDestroy_v2");
  CUcontext context = nullptr;
  check(create(&context, 0, device), "create a context");
  check(driver().cuCtxPopCurrent(&context), "leave a context");
  return {context, destroy};
}

/// Captures `work` in the strictest mode, as a caller would, and returns the means to replay it.
std::function<void()> capture(const Stream& stream, const std::function<void()>& work) {
  CUcontext context = context_of(stream);
  const nvidia::CurrentContext scope(context);
  check(driver().cuStreamBeginCapture(handle_of(stream), CU_STREAM_CAPTURE_MODE_GLOBAL), "capture");
  EXPECT_NO_THROW(work());
  CUgraph graph = nullptr;
  check(driver().cuStreamEndCapture(handle_of(stream), &graph), "end the capture");
  const auto executable = std::make_shared<Resource<CUgraphExec>>(
      context, driver().cuGraphExecDestroy, [&](CUgraphExec* made) {
        check(driver().cuGraphInstantiateWithFlags(made, graph, 0), "instantiate the graph");
      });
  driver().cuGraphDestroy(graph);
  return [=] {
    const nvidia::CurrentContext replaying(context);
    check(driver().cuGraphLaunch(executable->get(), handle_of(stream)), "launch the graph");
  };
}

using GpuCapture = GpuTest;

TEST_F(GpuCapture, TakesEveryKindOfLaunchAndASecondStream) {
  const Stream stream = device().create_stream();
  const Stream side = device().create_stream();
  const Kernel add = device().compile(kernels::plain).kernel("add");
  const Matrix x = row({0});
  const Launch one = add.bind(one_thread, x, 1.0F);
  const Graph twenty = device().create_graph(std::vector(2, add.bind(one_thread, x, 10.0F)));

  const auto replay = capture(stream, [&] {
    stream.launch(one);
    stream.launch(twenty);
    stream.launch(add, one_thread.with_shared_bytes(50 * 1024), x, 300.0F);  // Not yet checked.
    side.wait(stream.record());
    side.launch(add, one_thread, x, 4000.0F);
    stream.wait(side.record());
  });
  EXPECT_THAT(stream.download<float>(x), ElementsAre(0));
  replay();
  replay();
  EXPECT_THAT(stream.download<float>(x), ElementsAre(2 * 4321));
}

TEST_F(GpuCapture, SurvivesAllocatingAndBindingAProduct) {
  const Stream stream = device().create_stream();
  const MatmulPlan plan =
      device().plan({.a = {from_rows({{3}})}, .dtype = DType::f32}, {.tune = Tune::model});
  const Matrix b = row({1, 2, 3});
  std::optional<Matrix> c;
  std::optional<Launch> launch;
  const auto replay = capture(stream, [&] {
    c = row({0, 0, 0});
    launch = plan.bind(b, *c);
    stream.launch(*launch);
  });
  replay();
  EXPECT_THAT(stream.download<float>(c.value()), ElementsAre(3, 6, 9));
}

TEST_F(GpuCapture, OwnsItsKernelsTablesBuffersAndWorkspaces) {
  const Stream stream = device().create_stream();
  constexpr int n = 1 << 20;
  const Matrix sum = row({0});
  const auto replay = capture(stream, [&] {
    const Matrix x = row(std::vector(n, 1.0F));
    const Matrix y = device().allocate(DType::f32, 1, n);
    const PlanOptions options{.tune = Tune::model};
    stream.launch(
        device().plan({.a = {from_rows({{3}})}, .dtype = DType::f32}, options).bind(x, y));
    stream.launch(
        device().plan(Reduce{Reduction::sum, DType::f32, true, 1, n}, options).bind(y, sum));
    stream.launch(device().compile(kernels::plain).kernel("add"), one_thread, sum, 5.0F);
  });
  const Matrix squatter = row(std::vector(n, 7.0F));
  replay();
  replay();
  EXPECT_THAT(stream.download<float>(sum), ElementsAre(3 * n + 5));
}

TEST_F(GpuCapture, TakesMemoryThatItAllocatesItself) {
  const VendorLibrary library({"libcuda.so.1"});
  CUresult (*allocate)(float**, std::size_t, CUstream) = nullptr;
  CUresult (*release)(float*, CUstream) = nullptr;
  library.find(allocate, "cuMemAllocAsync");
  library.find(release, "cuMemFreeAsync");
  const Stream stream = device().create_stream();
  const MatmulPlan plan =
      device().plan({.a = {from_rows({{3}})}, .dtype = DType::f32}, {.tune = Tune::model});
  const Matrix x = row({1, 2, 3});
  const auto replay = capture(stream, [&] {
    float* pointer = nullptr;
    check(allocate(&pointer, 3 * sizeof(float), handle_of(stream)), "allocate in a capture");
    const Matrix between = device().borrow(pointer, 1, 3, 3);
    stream.launch(plan.bind(x, between));
    stream.launch(plan.bind(between, x));
    check(release(pointer, handle_of(stream)), "free in a capture");
  });
  replay();
  replay();
  EXPECT_THAT(stream.download<float>(x), ElementsAre(81, 162, 243));
}

using GpuContext = GpuTest;

TEST_F(GpuContext, TheCallersPointerAndStreamWorkInItsOwnContext) {
  const auto context = create_context(device().info().index);
  const Resource<CUstream> own_stream(context.get(), driver().cuStreamDestroy, [](CUstream* made) {
    check(driver().cuStreamCreate(made, CU_STREAM_NON_BLOCKING), "create a stream");
  });
  const Resource<CUdeviceptr> own_memory(context.get(), driver().cuMemFree, [](CUdeviceptr* made) {
    check(driver().cuMemAlloc(made, 4 * sizeof(float)), "allocate");
  });
  // NOLINTNEXTLINE(performance-no-int-to-ptr): a device pointer is an integer to the driver.
  auto* const pointer = reinterpret_cast<float*>(own_memory.get());

  const Device adopted = adopt("ptx", context.get());
  const Stream stream = adopted.borrow_stream(own_stream.get());
  const Matrix all = adopted.borrow(pointer, 1, 4, 4);
  stream.upload<float>(all, std::vector<float>{1, 2, 3, 4});
  const Kernel add = adopted.compile(kernels::plain).kernel("add");
  stream.launch(add.bind({Blocks{}, {2}}, adopted.borrow(pointer + 1, 1, 2, 2), 10.0F));
  EXPECT_THAT(stream.download<float>(all), ElementsAre(1, 12, 13, 4));

  const Status invalid = Status::invalid_argument;
  EXPECT_TRUE(fails(invalid, "another device", [&] { device().borrow_stream(own_stream.get()); }));
  EXPECT_TRUE(
      fails(invalid, "of a buffer of", [&] { adopted.borrow_buffer(pointer, 0, 1 << 30); }));
}

TEST_F(GpuContext, TheCurrentOneIsLeftAsItWas) {
  const auto use_kiln = [&] {
    CUcontext before = current_context();
    {
      const Stream stream = open("ptx").create_stream();
      const Kernel add = device().compile(kernels::plain).kernel("add");
      const Matrix x = row({0});
      const Launch launch = add.bind(one_thread, x, 1.0F);
      stream.launch(launch);
      EXPECT_EQ(current_context(), before);
      stream.launch(add, one_thread, x, 1.0F);
      stream.launch(device().create_graph(std::span(&launch, 1)));
      stream.wait(stream.record());
      EXPECT_THAT(stream.download<float>(x), ElementsAre(3));
      EXPECT_THROW(device().compile("not PTX"), Error);
    }
    EXPECT_EQ(current_context(), before);
  };
  ASSERT_EQ(current_context(), nullptr);
  use_kiln();
  const auto other = create_context(device().info().index);
  const nvidia::CurrentContext scope(other.get());
  use_kiln();
}

TEST_F(GpuContext, LaunchesAreMeasuredWithTheContextCurrent) {
  const nvidia::CurrentContext scope(context_of(device().create_stream()));
  const detail::LaunchCost cost = detail::measure_launch_cost(device());
  ASSERT_EQ(cost.driver_function, "cuLaunchKernelEx");
  for (const auto& time : {cost.bound, cost.fresh_config, cost.graph}) EXPECT_GT(time.ratio, 0);
}

using GpuEvents = HopperTest;

TEST_F(GpuEvents, OrderStreamsThroughKilnsOwnAndTheCallers) {
  const Stream first = device().create_stream();
  const Stream second = device().create_stream();
  const Module module = device().compile(kernels::dependent);
  const Matrix x = row({0, 0, 0});
  const Launch consume = module.kernel("consume").bind(one_thread, x);
  const auto expect_order = [&](float value, const std::function<void()>& order) {
    first.launch(module.kernel("produce"), one_thread, x, value);
    order();
    second.launch(consume);
    EXPECT_THAT(second.download<float>(x), ElementsAre(value, value, value));
  };

  const nvidia::CurrentContext scope(context_of(first));
  const Resource<CUevent> own(context_of(first), driver().cuEventDestroy, [](CUevent* made) {
    check(driver().cuEventCreate(made, CU_EVENT_DISABLE_TIMING), "create an event");
  });
  expect_order(1, [&] { second.wait(first.record()); });
  expect_order(2, [&] {
    check(driver().cuEventRecord(own.get(), handle_of(first)), "record an event");
    second.wait(device().borrow_event(own.get()));
  });
  expect_order(3, [&] {
    const Event event = first.record();
    check(driver().cuStreamWaitEvent(handle_of(second), static_cast<CUevent>(event.native()), 0),
          "wait for an event");
  });
}

}  // namespace
}  // namespace kiln::test
