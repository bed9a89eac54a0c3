#include "nvidia/stream.hpp"

#include <algorithm>
#include <limits>

#include "fail.hpp"
#include "nvidia/capture.hpp"

namespace kiln::nvidia {
namespace {

class Event final : public backend::Event {
 public:
  Event(CUcontext context, CUstream stream)
      : event_(context, driver().cuEventDestroy, [](CUevent* event) {
          check(driver().cuEventCreate(event, CU_EVENT_DEFAULT), "create an event");
        }) {
    const CurrentContext scope(context);
    check(driver().cuEventRecord(event_.get(), stream), "record an event");
  }

  Event(CUcontext context, CUevent borrowed)
      : event_(context, nullptr, [&](CUevent* event) { *event = borrowed; }) {}

  void* native() const override { return event_.get(); }

  void synchronize() override {
    const CurrentContext scope(event_.context());
    const BesideCapture beside;
    check(driver().cuEventSynchronize(event_.get()), "finish the work before an event");
  }

  double seconds_since(const backend::Event& start) const override {
    const CurrentContext scope(event_.context());
    float milliseconds = 0;
    check(driver().cuEventElapsedTime(&milliseconds, static_cast<const Event&>(start).event_.get(),
                                      event_.get()),
          "read the time between events");
    return milliseconds * 1e-3;
  }

 private:
  Resource<CUevent> event_;
};

void record_graph(CUcontext context, std::span<const backend::Launch* const> launches,
                  CUgraph* graph) {
  Stream stream(context);
  check(driver().cuStreamBeginCapture(stream.handle(), CU_STREAM_CAPTURE_MODE_RELAXED),
        "begin a graph");
  try {
    for (const backend::Launch* launch : launches) launch->launch(stream);
  } catch (...) {
    if (driver().cuStreamEndCapture(stream.handle(), graph) == CUDA_SUCCESS)
      driver().cuGraphDestroy(*graph);
    throw;
  }
  check(driver().cuStreamEndCapture(stream.handle(), graph), "record a graph");
}

class Graph final : public backend::Graph {
 public:
  explicit Graph(const Resource<CUgraph>& recorded)
      : executable_(recorded.context(), driver().cuGraphExecDestroy, [&](CUgraphExec* executable) {
          check(driver().cuGraphInstantiateWithFlags(executable, recorded.get(), 0),
                "instantiate a graph");
        }) {}

  void launch(backend::Stream& stream) const override {
    const CurrentContext scope(executable_.context());
    check(driver().cuGraphLaunch(executable_.get(), static_cast<Stream&>(stream).handle()),
          "launch a graph");
  }

 private:
  Resource<CUgraphExec> executable_;
};

CUDA_MEMCPY2D to_2d(const backend::Copy& copy) {
  using Kind = backend::Copy::Kind;
  CUDA_MEMCPY2D native{};  // NOLINT(bugprone-invalid-enum-default-initialization): set below.
  native.srcMemoryType = copy.kind == Kind::upload ? CU_MEMORYTYPE_HOST : CU_MEMORYTYPE_DEVICE;
  native.srcHost = static_cast<const char*>(copy.from.handle) + copy.from.offset;
  native.srcDevice = address_of(copy.from);
  native.srcPitch = copy.from_pitch;
  native.dstMemoryType = copy.kind == Kind::download ? CU_MEMORYTYPE_HOST : CU_MEMORYTYPE_DEVICE;
  native.dstHost = static_cast<char*>(copy.to.handle) + copy.to.offset;
  native.dstDevice = address_of(copy.to);
  native.dstPitch = copy.to_pitch;
  native.WidthInBytes = copy.row_bytes;
  native.Height = copy.rows;
  return native;
}

}  // namespace

Stream::Stream(CUcontext context)
    : stream_(context, driver().cuStreamDestroy, [](CUstream* stream) {
        check(driver().cuStreamCreate(stream, CU_STREAM_NON_BLOCKING), "create a stream");
      }) {}

Stream::Stream(CUcontext context, CUstream borrowed)
    : stream_(context, nullptr, [&](CUstream* stream) {
        CUcontext owner = nullptr;
        check(driver().cuStreamGetCtx(borrowed, &owner), "find the stream's context");
        if (owner != context) reject("the stream belongs to another device or context");
        *stream = borrowed;
      }) {}

void Stream::copy(const backend::Copy& copy) {
  const CurrentContext scope(stream_.context());
  const BesideCapture beside;
  constexpr std::uint64_t max_pitch = std::numeric_limits<std::int32_t>::max();
  if (copy.rows > 1 && std::max(copy.to_pitch, copy.from_pitch) <= max_pitch) {
    const CUDA_MEMCPY2D native = to_2d(copy);
    return check(driver().cuMemcpy2DAsync(&native, handle()), "copy a matrix");
  }
  for (std::uint64_t row = 0; row < copy.rows; ++row) {
    check(driver().cuMemcpyAsync(address_of(copy.to) + row * copy.to_pitch,
                                 address_of(copy.from) + row * copy.from_pitch, copy.row_bytes,
                                 handle()),
          "copy a row");
  }
}

std::unique_ptr<backend::Event> Stream::record() {
  return std::make_unique<Event>(stream_.context(), handle());
}

void Stream::wait(backend::Event& event) {
  const CurrentContext scope(stream_.context());
  check(driver().cuStreamWaitEvent(handle(), static_cast<CUevent>(event.native()),
                                   CU_EVENT_WAIT_DEFAULT),
        "wait for an event");
}

void Stream::synchronize() {
  const CurrentContext scope(stream_.context());
  const BesideCapture beside;
  check(driver().cuStreamSynchronize(handle()), "finish a stream's work");
}

std::uint64_t Stream::id() const {
  if (const std::uint64_t known = id_; known != 0) return known;
  const CurrentContext scope(stream_.context());
  const std::uint64_t id = id_of(handle());
  if (handle() != CU_STREAM_PER_THREAD) id_ = id;
  return id;
}

bool Stream::is_capturing() const {
  if (handle() == nullptr || handle() == CU_STREAM_LEGACY) return false;  // It never can be.
  const CurrentContext scope(stream_.context());
  CUstreamCaptureStatus status = CU_STREAM_CAPTURE_STATUS_NONE;
  check(driver().cuStreamIsCapturing(handle(), &status), "inspect a stream");
  return status != CU_STREAM_CAPTURE_STATUS_NONE;
}

void Stream::give_to_capture(const std::shared_ptr<void>& needed) {
  const CurrentContext scope(stream_.context());
  nvidia::give_to_capture(handle(), needed);
}

std::unique_ptr<backend::Event> wrap_event(CUcontext context, CUevent borrowed) {
  return std::make_unique<Event>(context, borrowed);
}

std::unique_ptr<backend::Graph> capture(CUcontext context,
                                        std::span<const backend::Launch* const> launches) {
  const Resource<CUgraph> recorded(context, driver().cuGraphDestroy,
                                   [&](CUgraph* graph) { record_graph(context, launches, graph); });
  return std::make_unique<Graph>(recorded);
}

}  // namespace kiln::nvidia
