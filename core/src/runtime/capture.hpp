// A graph that the caller captures from a stream owns whatever kiln's work in it needs.
#pragma once

#include <memory>

#include "runtime/state.hpp"

namespace kiln {

inline bool is_capturing(const detail::StreamState& stream) {
  if (!stream.is_exposed.load(std::memory_order_relaxed)) return false;
  std::int32_t capturing = 0;
  stream.device->plugin.call(&kiln_abi_plugin::is_capturing, stream.object.get(), &capturing);
  return capturing != 0;
}

/// Keeps `needed` alive for as long as the graph that the stream is capturing.
void give_to_capture(const detail::StreamState& stream, std::shared_ptr<const void> needed);

/// Releases what destroyed graphs have owned. A driver reports their end on a thread that may not
/// call it, so the release waits for the next of these calls.
void release_after_captures(const detail::DeviceState& device);

}  // namespace kiln
