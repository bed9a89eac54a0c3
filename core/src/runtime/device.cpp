#include "kiln/device.hpp"

#include <algorithm>

#include "fail.hpp"
#include "numeric.hpp"
#include "runtime/capture.hpp"
#include "runtime/layout.hpp"
#include "runtime/state.hpp"

namespace kiln {
namespace {

using DeviceRef = std::shared_ptr<detail::DeviceState>;

Stream to_stream(const DeviceRef& device, Plugin::Created made, bool is_exposed) {
  return Stream(std::make_shared<detail::StreamState>(device, std::move(made.object),
                                                      made.reply.as<void*>(), is_exposed));
}

Buffer to_buffer(const DeviceRef& device, Plugin::Created made) {
  const auto extent = made.reply.as<backend::Extent>();
  if (extent.is_unmapped) device->has_unmapped_buffers = true;
  auto allocation = std::make_shared<detail::Allocation>(device, std::move(made.object), extent);
  return Buffer(std::make_shared<detail::BufferState>(std::move(allocation), 0, extent.size));
}

}  // namespace

void check_device(const detail::DeviceState& expected, const detail::DeviceState& actual,
                  std::string_view what) {
  if (&expected == &actual) return;
  reject("{} belongs to another device or context, of {}:{}; it must be of this one, of {}:{}",
         what, actual.info.backend, actual.info.index, expected.info.backend, expected.info.index);
}

std::uint64_t free_memory(const Device& device) {
  const detail::DeviceState& state = *state_of(device);
  return state.plugin.call(&kiln_abi_plugin::free_memory, state.object.get()).as<std::uint64_t>();
}

const DeviceInfo& Device::info() const { return state_->info; }

Stream Device::create_stream() const {
  return to_stream(
      state_, state_->plugin.create(&kiln_abi_plugin::create_stream, state_->object.get()), false);
}

Stream Device::borrow_stream(void* native) const {
  return to_stream(
      state_, state_->plugin.create(&kiln_abi_plugin::borrow_stream, state_->object.get(), native),
      true);
}

Event Device::borrow_event(void* native) const {
  if (native == nullptr) reject("cannot borrow a null event");
  auto event = state_->plugin.create(&kiln_abi_plugin::borrow_event, state_->object.get(), native);
  return Event(
      std::make_shared<detail::EventState>(state_, nullptr, std::move(event.object), native));
}

Buffer Device::allocate(std::size_t bytes) const {
  release_after_captures(*state_);
  // Drivers refuse to allocate nothing.
  const std::uint64_t size = std::max<std::size_t>(bytes, 1);
  return to_buffer(state_,
                   state_->plugin.create(&kiln_abi_plugin::allocate, state_->object.get(), size))
      .slice(0, bytes);
}

Matrix Device::allocate(DType dtype, std::int64_t rows, std::int64_t columns) const {
  span_bytes(dtype, std::max<std::int64_t>(rows, 1), columns, columns);  // Before it can overflow.
  const std::int64_t ld = round_up(columns, static_cast<std::int64_t>(128 / size_of(dtype)));
  return {allocate(span_bytes(dtype, rows, ld, ld)), dtype, rows, columns, ld};
}

Buffer Device::borrow_buffer(void* native, std::size_t offset, std::size_t bytes) const {
  if (native == nullptr && bytes == 0) return allocate(0);
  if (native == nullptr) reject("cannot borrow {} bytes of a null buffer", bytes);
  return to_buffer(state_, state_->plugin.create(&kiln_abi_plugin::borrow_buffer,
                                                 state_->object.get(), native))
      .slice(offset, bytes);
}

Matrix Device::borrow(const void* data, DType dtype, std::int64_t rows, std::int64_t columns,
                      std::int64_t ld) const {
  const std::size_t bytes = span_bytes(dtype, rows, columns, ld);
  return {borrow_buffer(const_cast<void*>(data), 0, bytes), dtype, rows, columns, ld};
}

}  // namespace kiln
