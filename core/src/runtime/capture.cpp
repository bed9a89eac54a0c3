#include "runtime/capture.hpp"

#include <atomic>
#include <utility>

namespace kiln {
namespace {

struct Captured {
  std::shared_ptr<const detail::DeviceState> device;
  std::shared_ptr<const void> needed;
  Captured* next = nullptr;
};

/// A stack of those whose graphs are gone. It has no lock and no destructor, since a driver may add
/// to it at any time, even during exit.
constinit std::atomic<Captured*> abandoned = nullptr;

void abandon(void* erased) {
  auto* captured = static_cast<Captured*>(erased);
  captured->next = abandoned.load();
  while (!abandoned.compare_exchange_weak(captured->next, captured)) {
  }
}

}  // namespace

void give_to_capture(const detail::StreamState& stream, std::shared_ptr<const void> needed) {
  release_after_captures(*stream.device);
  stream.device->plugin.call(&kiln_abi_plugin::give_to_capture, stream.object.get(), abandon,
                             new Captured{stream.device, std::move(needed)});
}

void release_after_captures(const detail::DeviceState& device) {
  for (Captured* rest = abandoned.exchange(nullptr); rest != nullptr;) {
    Captured* captured = std::exchange(rest, rest->next);
    // The caller may since have destroyed the context of another device that it adopted.
    if (captured->device->is_adopted && captured->device.get() != &device) {
      abandon(captured);
    } else {
      delete captured;
    }
  }
}

}  // namespace kiln
