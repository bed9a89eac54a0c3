#include "opencl/queue.hpp"

#include <algorithm>
#include <array>
#include <limits>

#include "fail.hpp"

namespace kiln::opencl {
namespace {

class Event final : public backend::Event {
 public:
  explicit Event(Owned<cl_event> event) : event_(std::move(event)) {}

  void* native() const override { return event_.get(); }

  void synchronize() override {
    cl_event event = event_.get();
    check(cl().clWaitForEvents(1, &event), "finish the work before an event");
  }

  double seconds_since(const backend::Event& start) const override {
    return static_cast<double>(nanoseconds() - static_cast<const Event&>(start).nanoseconds()) *
           1e-9;
  }

 private:
  std::int64_t nanoseconds() const {
    cl_ulong time = 0;
    const cl_int status = cl().clGetEventProfilingInfo(event_.get(), CL_PROFILING_COMMAND_END,
                                                       sizeof time, &time, nullptr);
    if (status == CL_PROFILING_INFO_NOT_AVAILABLE) {
      refuse("only a queue made with CL_QUEUE_PROFILING_ENABLE times its events");
    }
    check(status, "read an event's time");
    return static_cast<std::int64_t>(time);
  }

  Owned<cl_event> event_;
};

using Kind = backend::Copy::Kind;

cl_int enqueue_rectangle(cl_command_queue queue, const backend::Copy& copy) {
  auto* to = static_cast<cl_mem>(copy.to.handle);
  auto* from = static_cast<cl_mem>(copy.from.handle);
  const std::array<std::size_t, 3> to_origin{copy.to.offset, 0, 0};
  const std::array<std::size_t, 3> from_origin{copy.from.offset, 0, 0};
  const std::array<std::size_t, 3> region{copy.row_bytes, copy.rows, 1};
  if (copy.kind == Kind::upload) {
    return cl().clEnqueueWriteBufferRect(queue, to, CL_FALSE, to_origin.data(), from_origin.data(),
                                         region.data(), copy.to_pitch, 0, copy.from_pitch, 0,
                                         copy.from.handle, 0, nullptr, nullptr);
  }
  if (copy.kind == Kind::download) {
    return cl().clEnqueueReadBufferRect(queue, from, CL_FALSE, from_origin.data(), to_origin.data(),
                                        region.data(), copy.from_pitch, 0, copy.to_pitch, 0,
                                        copy.to.handle, 0, nullptr, nullptr);
  }
  return cl().clEnqueueCopyBufferRect(queue, from, to, from_origin.data(), to_origin.data(),
                                      region.data(), copy.from_pitch, 0, copy.to_pitch, 0, 0,
                                      nullptr, nullptr);
}

cl_int enqueue_row(cl_command_queue queue, const backend::Copy& copy, std::uint64_t row) {
  auto* to = static_cast<cl_mem>(copy.to.handle);
  auto* from = static_cast<cl_mem>(copy.from.handle);
  const std::size_t to_offset = copy.to.offset + row * copy.to_pitch;
  const std::size_t from_offset = copy.from.offset + row * copy.from_pitch;
  if (copy.kind == Kind::upload) {
    return cl().clEnqueueWriteBuffer(queue, to, CL_FALSE, to_offset, copy.row_bytes,
                                     static_cast<const char*>(copy.from.handle) + from_offset, 0,
                                     nullptr, nullptr);
  }
  if (copy.kind == Kind::download) {
    return cl().clEnqueueReadBuffer(queue, from, CL_FALSE, from_offset, copy.row_bytes,
                                    static_cast<char*>(copy.to.handle) + to_offset, 0, nullptr,
                                    nullptr);
  }
  return cl().clEnqueueCopyBuffer(queue, from, to, from_offset, to_offset, copy.row_bytes, 0,
                                  nullptr, nullptr);
}

/// A GPU's copy engine has a limit on pitches, and within one buffer they would have to be equal.
cl_int enqueue_copy(cl_command_queue queue, const backend::Copy& copy) {
  constexpr std::uint64_t max_pitch = std::numeric_limits<std::int32_t>::max();
  if (copy.rows > 1 && copy.to.handle != copy.from.handle &&
      std::max(copy.to_pitch, copy.from_pitch) <= max_pitch) {
    return enqueue_rectangle(queue, copy);
  }
  cl_int status = CL_SUCCESS;
  for (std::uint64_t row = 0; row < copy.rows && status == CL_SUCCESS; ++row)
    status = enqueue_row(queue, copy, row);
  return status;
}

}  // namespace

Queue::Queue(Owned<cl_command_queue> queue)
    : queue_(std::move(queue)),
      properties_(query<cl_command_queue_properties>(cl().clGetCommandQueueInfo, queue_.get(),
                                                     CL_QUEUE_PROPERTIES)) {}

void Queue::keep_order() {
  if ((properties_ & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE) == 0) return;
  check(cl().clEnqueueBarrierWithWaitList(queue_.get(), 0, nullptr, nullptr),
        "order a queue's work");
}

void Queue::copy(const backend::Copy& copy) {
  submit("copy a matrix", [&](cl_command_queue queue) { return enqueue_copy(queue, copy); });
}

std::unique_ptr<backend::Event> Queue::record() {
  cl_event event = nullptr;
  check(cl().clEnqueueMarkerWithWaitList(queue_.get(), 0, nullptr, &event), "record an event");
  auto recorded = wrap_event({event, cl().clReleaseEvent});
  // Another queue could wait for ever on a command that its own queue has not submitted.
  check(cl().clFlush(queue_.get()), "submit a queue's work");
  return recorded;
}

void Queue::wait(backend::Event& event) {
  auto* native = static_cast<cl_event>(event.native());
  check(cl().clEnqueueBarrierWithWaitList(queue_.get(), 1, &native, nullptr), "wait for an event");
}

void Queue::synchronize() { check(cl().clFinish(queue_.get()), "finish a queue's work"); }

std::unique_ptr<backend::Event> wrap_event(Owned<cl_event> event) {
  return std::make_unique<Event>(std::move(event));
}

}  // namespace kiln::opencl
