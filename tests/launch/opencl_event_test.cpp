// Ordering between kiln's streams and the caller's own events.
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

#include <chrono>
#include <thread>

#include "support/environment.hpp"

namespace kiln::test {
namespace {

cl_context context_of(const Stream& stream) {
  cl_context context = nullptr;
  clGetCommandQueueInfo(static_cast<cl_command_queue>(stream.native()), CL_QUEUE_CONTEXT,
                        sizeof(cl_context), static_cast<void*>(&context), nullptr);
  return context;
}

bool has_happened(const Event& event) {
  cl_int status = CL_QUEUED;
  EXPECT_EQ(clGetEventInfo(static_cast<cl_event>(event.native()), CL_EVENT_COMMAND_EXECUTION_STATUS,
                           sizeof status, &status, nullptr),
            CL_SUCCESS);
  return status == CL_COMPLETE;
}

using OpenclEvents = OpenclTest;

TEST_F(OpenclEvents, TheCallersEventHoldsBackOneStreamAndThroughItAnother) {
  const Stream first = device().create_stream();
  const Stream second = device().create_stream();
  const Matrix from = device().allocate(DType::f32, 1, 1);
  const Matrix between = device().allocate(DType::f32, 1, 1);
  const Matrix to = device().allocate(DType::f32, 1, 1);
  first.upload<float>(from, std::vector{7.0F});
  first.upload<float>(between, std::vector{0.0F});

  cl_event gate = clCreateUserEvent(context_of(first), nullptr);
  first.wait(device().borrow_event(gate));
  first.copy(between, from);
  second.wait(first.record());
  second.copy(to, between);
  const Event done = second.record();
  std::this_thread::sleep_for(std::chrono::milliseconds(100));
  EXPECT_FALSE(has_happened(done));

  clSetUserEventStatus(gate, CL_COMPLETE);
  clReleaseEvent(gate);
  EXPECT_EQ(second.download<float>(to).at(0), 7);
  EXPECT_TRUE(has_happened(done));
}

}  // namespace
}  // namespace kiln::test
