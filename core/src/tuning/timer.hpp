#pragma once

#include <functional>
#include <span>

#include "kiln/device.hpp"

namespace kiln {

struct Timing {
  double seconds;  ///< The median for one launch.
  double spread;   ///< The interquartile range over the median.
};

struct Effort {
  int samples;
  double seconds_each;
};

/// Times what `submit` queues. It queues all the samples before it reads any, so that the device
/// never waits for the host.
Timing time_samples(const Stream& stream, int samples, const std::function<void()>& submit);

/// Times launches that do the same work on different buffers. A sample replays a graph of them, in
/// rotation, between two device events, so that neither the host nor a warm cache shows in it.
Timing time_launches(const Device& device, std::span<const Launch> rotation, Effort effort);

/// How much memory a measurement should pass through on this device.
std::uint64_t standard_bytes(const Device& device);

/// Whether so little memory is free that scratch data may have to be too small to be typical.
bool is_short_of_memory(const Device& device);

/// How many sets of operands, of `set_bytes` each, a rotation needs for the cache not to hold them.
std::int64_t cold_sets(const Device& device, std::int64_t set_bytes);

}  // namespace kiln
