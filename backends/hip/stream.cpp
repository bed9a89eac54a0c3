#include "hip/stream.hpp"

#include <algorithm>
#include <limits>

#include "fail.hpp"
#include "hip/platform.hpp"

namespace kiln::hip {
namespace {

class Event final : public backend::Event {
 public:
  Event(int device, hipStream_t stream)
      : event_(device, runtime().hipEventDestroy, [](hipEvent_t* event) {
          check(runtime().hipEventCreate(event), "create an event");
        }) {
    const CurrentDevice scope(device);
    check(runtime().hipEventRecord(event_.get(), stream), "record an event");
  }

  Event(int device, hipEvent_t borrowed)
      : event_(device, nullptr, [&](hipEvent_t* event) { *event = borrowed; }) {}

  void* native() const override { return event_.get(); }

  void synchronize() override {
    const CurrentDevice scope(event_.device());
    const BesideCapture beside;
    check(runtime().hipEventSynchronize(event_.get()), "finish the work before an event");
  }

  double seconds_since(const backend::Event& start) const override {
    const CurrentDevice scope(event_.device());
    float milliseconds = 0;
    check(runtime().hipEventElapsedTime(
              &milliseconds, static_cast<const Event&>(start).event_.get(), event_.get()),
          "read the time between events");
    return milliseconds * 1e-3;
  }

 private:
  Resource<hipEvent_t> event_;
};

void record_graph(int device, std::span<const backend::Launch* const> launches, hipGraph_t* graph) {
  Stream stream(device);
  check(runtime().hipStreamBeginCapture(stream.handle(), hipStreamCaptureModeRelaxed),
        "begin a graph");
  try {
    for (const backend::Launch* launch : launches) launch->launch(stream);
  } catch (...) {
    if (runtime().hipStreamEndCapture(stream.handle(), graph) == hipSuccess)
      static_cast<void>(runtime().hipGraphDestroy(*graph));
    throw;
  }
  check(runtime().hipStreamEndCapture(stream.handle(), graph), "record a graph");
}

class Graph final : public backend::Graph {
 public:
  Graph(int device, std::span<const backend::Launch* const> launches)
      : recorded_(device, runtime().hipGraphDestroy,
                  [&](hipGraph_t* graph) { record_graph(device, launches, graph); }),
        executable_(device, runtime().hipGraphExecDestroy, [&](hipGraphExec_t* executable) {
          check(runtime().hipGraphInstantiate(executable, recorded_.get(), nullptr, nullptr, 0),
                "instantiate a graph");
        }) {}

  void launch(backend::Stream& stream) const override {
    const CurrentDevice scope(executable_.device());
    check(runtime().hipGraphLaunch(executable_.get(), static_cast<Stream&>(stream).handle()),
          "launch a graph");
  }

 private:
  Resource<hipGraph_t> recorded_;
  Resource<hipGraphExec_t> executable_;
};

hipMemcpyKind direction_of(backend::Copy::Kind kind) {
  if (kind == backend::Copy::Kind::upload) return hipMemcpyHostToDevice;
  return kind == backend::Copy::Kind::download ? hipMemcpyDeviceToHost : hipMemcpyDeviceToDevice;
}

}  // namespace

Stream::Stream(int device)
    : stream_(device, runtime().hipStreamDestroy, [](hipStream_t* stream) {
        check(runtime().hipStreamCreateWithFlags(stream, hipStreamNonBlocking), "create a stream");
      }) {}

Stream::Stream(int device, hipStream_t borrowed)
    : stream_(device, nullptr, [&](hipStream_t* stream) {
        if (!platform::owns(device, borrowed))
          reject("the stream belongs to another device or context");
        *stream = borrowed;
      }) {}

void Stream::copy(const backend::Copy& copy) {
  const CurrentDevice scope(stream_.device());
  const BesideCapture beside;
  std::byte* to = address_of(copy.to);
  const std::byte* from = address_of(copy.from);
  const hipMemcpyKind direction = direction_of(copy.kind);
  constexpr std::uint64_t max_pitch = std::numeric_limits<std::int32_t>::max();
  if (copy.rows > 1 && std::max(copy.to_pitch, copy.from_pitch) <= max_pitch) {
    return check(runtime().hipMemcpy2DAsync(to, copy.to_pitch, from, copy.from_pitch,
                                            copy.row_bytes, copy.rows, direction, handle()),
                 "copy a matrix");
  }
  for (std::uint64_t row = 0; row < copy.rows; ++row) {
    check(runtime().hipMemcpyAsync(to + row * copy.to_pitch, from + row * copy.from_pitch,
                                   copy.row_bytes, direction, handle()),
          "copy a row");
  }
}

std::unique_ptr<backend::Event> Stream::record() {
  return std::make_unique<Event>(stream_.device(), handle());
}

void Stream::wait(backend::Event& event) {
  const CurrentDevice scope(stream_.device());
  check(runtime().hipStreamWaitEvent(handle(), static_cast<hipEvent_t>(event.native()), 0),
        "wait for an event");
}

void Stream::synchronize() {
  const CurrentDevice scope(stream_.device());
  const BesideCapture beside;
  check(runtime().hipStreamSynchronize(handle()), "finish a stream's work");
}

std::uint64_t Stream::id() const {
  const CurrentDevice scope(stream_.device());
  return platform::id_of(handle());
}

bool Stream::is_capturing() const {
  if (handle() == nullptr) return false;  // It never can be.
  const CurrentDevice scope(stream_.device());
  hipStreamCaptureStatus status = hipStreamCaptureStatusNone;
  check(runtime().hipStreamIsCapturing(handle(), &status), "inspect a stream");
  return status != hipStreamCaptureStatusNone;
}

void Stream::give_to_capture(const std::shared_ptr<void>& needed) {
  const CurrentDevice scope(stream_.device());
  platform::give_to_capture(handle(), needed);
}

std::unique_ptr<backend::Event> wrap_event(int device, hipEvent_t borrowed) {
  return std::make_unique<Event>(device, borrowed);
}

std::unique_ptr<backend::Graph> capture(int device,
                                        std::span<const backend::Launch* const> launches) {
  return std::make_unique<Graph>(device, launches);
}

}  // namespace kiln::hip
