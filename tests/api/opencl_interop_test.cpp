// kiln inside a program that owns the context, the queue and the buffers.
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

#include "support/environment.hpp"
#include "support/guarded_product.hpp"
#include "support/operators.hpp"

namespace kiln::test {
namespace {

class OpenclInterop : public OpenclTest {
 protected:
  void SetUp() override {
    OpenclTest::SetUp();
    if (IsSkipped()) return;
    const Stream own = device().create_stream();
    ASSERT_EQ(clGetCommandQueueInfo(static_cast<cl_command_queue>(own.native()), CL_QUEUE_DEVICE,
                                    sizeof(cl_device_id), static_cast<void*>(&id_), nullptr),
              CL_SUCCESS);
    context_ = clCreateContext(nullptr, 1, &id_, nullptr, nullptr, nullptr);
    queue_ = clCreateCommandQueue(context_, id_, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE, nullptr);
    memory_ = clCreateBuffer(context_, CL_MEM_READ_WRITE, 4096, nullptr, nullptr);
    const cl_buffer_region half{2048, 2048};
    upper_half_ = clCreateSubBuffer(memory_, 0, CL_BUFFER_CREATE_TYPE_REGION, &half, nullptr);
    ASSERT_TRUE(queue_ != nullptr && upper_half_ != nullptr);
  }

  void TearDown() override {
    if (context_ == nullptr) return;
    clReleaseMemObject(upper_half_);
    clReleaseMemObject(memory_);
    clReleaseCommandQueue(queue_);
    clReleaseContext(context_);
  }

  const Matmul doubling_{.a = {from_rows({{2}})}};
  cl_device_id id_ = nullptr;
  cl_context context_ = nullptr;
  cl_command_queue queue_ = nullptr;
  cl_mem memory_ = nullptr;
  cl_mem upper_half_ = nullptr;
};

TEST_F(OpenclInterop, RunsInOrderOnBorrowedObjects) {
  const Device adopted = adopt("opencl", context_);
  const Stream stream = adopted.borrow_stream(queue_);
  const Matrix x(adopted.borrow_buffer(memory_, 8, 24), DType::f64, 1, 3, 3);
  const Matrix y(adopted.borrow_buffer(upper_half_, 0, 24), DType::f64, 1, 3, 3);
  const MatmulPlan plan = adopted.plan(doubling_);
  write(stream, x, {1, 2, 3});
  for (int i = 0; i < 5; ++i) {
    stream.launch(plan.bind(x, y));
    stream.launch(plan.bind(y, x));
  }

  std::vector<double> result(3);
  ASSERT_EQ(
      clEnqueueReadBuffer(queue_, memory_, CL_TRUE, 8, 24, result.data(), 0, nullptr, nullptr),
      CL_SUCCESS);
  EXPECT_EQ(result, (std::vector<double>{1024, 2048, 3072}));
}

TEST_F(OpenclInterop, WritesNoMemoryThatKernelsMayOnlyRead) {
  const Device adopted = adopt("opencl", context_);
  cl_mem constants = clCreateBuffer(context_, CL_MEM_READ_ONLY, 24, nullptr, nullptr);
  const Matrix fixed(adopted.borrow_buffer(constants, 0, 24), DType::f64, 1, 3, 3);
  const Matrix other = adopted.allocate(DType::f64, 1, 3);
  const MatmulPlan plan = adopted.plan(doubling_);
  write(adopted.create_stream(), fixed, {1, 2, 3});  // The flag does not bind the host.
  plan.bind(fixed, other);
  EXPECT_TRUE(fails(Status::invalid_argument, "C is read-only", [&] { plan.bind(other, fixed); }));
  clReleaseMemObject(constants);
}

TEST_F(OpenclInterop, SeesOverlapThroughASubBuffer) {
  const Device adopted = adopt("opencl", context_);
  const Matrix b(adopted.borrow_buffer(memory_, 2040, 24), DType::f64, 1, 3, 3);
  const Matrix c(adopted.borrow_buffer(upper_half_, 0, 24), DType::f64, 1, 3, 3);
  EXPECT_TRUE(
      fails(Status::invalid_argument, "B overlaps C", [&] { adopted.plan(doubling_).bind(b, c); }));
  EXPECT_TRUE(fails(Status::invalid_argument, "of a buffer of 2048",
                    [&] { adopted.borrow_buffer(upper_half_, 8, 2048); }));
}

TEST_F(OpenclInterop, RejectsObjectsOfAnotherDevice) {
  const Device other = adopt("opencl", context_);
  const MatmulPlan plan = device().plan(doubling_);
  const Matrix b = device().allocate(DType::f64, 1, 3);
  const Matrix c = device().allocate(DType::f64, 1, 3);
  const auto rejects = [](const std::string& what, const std::function<void()>& action) {
    return fails(Status::invalid_argument, what + " belongs to another device", action);
  };
  EXPECT_TRUE(rejects("cl_mem", [&] { device().borrow_buffer(memory_, 0, 8); }));
  EXPECT_TRUE(rejects("queue", [&] { device().borrow_stream(queue_); }));
  EXPECT_TRUE(rejects("B", [&] { plan.bind(other.allocate(DType::f64, 1, 3), c); }));
  EXPECT_TRUE(rejects("stream", [&] { other.create_stream().launch(plan.bind(b, c)); }));
}

}  // namespace
}  // namespace kiln::test
