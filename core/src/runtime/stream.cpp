#include "kiln/stream.hpp"

#include "fail.hpp"
#include "runtime/capture.hpp"
#include "runtime/layout.hpp"
#include "runtime/region.hpp"
#include "runtime/state.hpp"

namespace kiln {
namespace {

using backend::Copy;

struct Side {
  Memory memory;
  std::uint64_t pitch;
};

Side device_side(const detail::StreamState& stream, const Matrix& matrix) {
  check_device(*stream.device, *state_of(matrix.buffer())->allocation->device, "the matrix");
  return {memory_of(matrix.buffer()), matrix.ld() * size_of(matrix.dtype())};
}

Side destination_side(const detail::StreamState& stream, const Matrix& matrix) {
  if (state_of(matrix.buffer())->is_read_only) reject("the destination of a copy is read-only");
  return device_side(stream, matrix);
}

Side host_side(std::span<const std::byte> bytes, DType dtype, const Matrix& like) {
  check_dtype(like.dtype(), dtype, "the host array");
  const std::size_t elements = bytes.size() / size_of(dtype);
  if (std::cmp_not_equal(elements, like.rows() * like.columns())) {
    reject("the host array has {} elements, but the matrix is {} x {}", elements, like.rows(),
           like.columns());
  }
  return {{const_cast<std::byte*>(bytes.data())}, like.columns() * size_of(dtype)};
}

void queue_copy(const detail::StreamState& stream, Copy::Kind kind, Side to, Side from,
                const Matrix& shape) {
  if (shape.rows() == 0 || shape.columns() == 0) return;
  const Copy copy{kind,
                  to.memory,
                  to.pitch,
                  from.memory,
                  from.pitch,
                  shape.columns() * size_of(shape.dtype()),
                  static_cast<std::uint64_t>(shape.rows())};
  stream.device->plugin.call(&kiln_abi_plugin::copy, stream.object.get(),
                             abi_bytes(wire::encode(copy)));
}

}  // namespace

void* Event::native() const { return state_->native; }

void Event::synchronize() const {
  state_->device->plugin.call(&kiln_abi_plugin::synchronize_event, state_->object.get());
}

double Event::seconds_since(const Event& start) const {
  const detail::DeviceState& device = *state_->device;
  check_device(device, *start.state_->device, "the earlier event");
  start.synchronize();
  synchronize();
  return device.plugin
      .call(&kiln_abi_plugin::elapsed, start.state_->object.get(), state_->object.get())
      .as<double>();
}

void* Stream::native() const {
  state_->is_exposed = true;
  return state_->native;
}

void Stream::upload(const Matrix& to, DType dtype, std::span<const std::byte> from) const {
  queue_copy(*state_, Copy::Kind::upload, destination_side(*state_, to), host_side(from, dtype, to),
             to);
  synchronize();
}

void Stream::download(std::span<std::byte> to, DType dtype, const Matrix& from) const {
  queue_copy(*state_, Copy::Kind::download, host_side(to, dtype, from), device_side(*state_, from),
             from);
  synchronize();
}

void Stream::copy(const Matrix& to, const Matrix& from) const {
  check_dtype(to.dtype(), from.dtype(), "the source");
  if (to.rows() != from.rows() || to.columns() != from.columns()) {
    reject("cannot copy a {} x {} matrix to a {} x {} one", from.rows(), from.columns(), to.rows(),
           to.columns());
  }
  const Side destination = destination_side(*state_, to);
  const Side source = device_side(*state_, from);
  if (Region(to, "the destination").overlaps(Region(from, "the source")))
    reject("the source of a copy overlaps its destination");
  if (is_capturing(*state_)) {
    give_to_capture(*state_, state_of(to.buffer()));
    give_to_capture(*state_, state_of(from.buffer()));
  }
  queue_copy(*state_, Copy::Kind::on_device, destination, source, to);
}

Event Stream::record() const {
  auto event = state_->device->plugin.create(&kiln_abi_plugin::record, state_->object.get());
  return Event(std::make_shared<detail::EventState>(state_->device, state_, std::move(event.object),
                                                    event.reply.as<void*>()));
}

void Stream::wait(const Event& event) const {
  check_device(*state_->device, *state_of(event)->device, "the event");
  state_->is_exposed = true;  // To wait for a captured event is to join its capture.
  state_->device->plugin.call(&kiln_abi_plugin::wait, state_->object.get(),
                              state_of(event)->object.get());
}

void Stream::synchronize() const {
  state_->device->plugin.call(&kiln_abi_plugin::synchronize_stream, state_->object.get());
  release_after_captures(*state_->device);
}

}  // namespace kiln
