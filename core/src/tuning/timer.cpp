#include "tuning/timer.hpp"

#include <algorithm>
#include <cmath>
#include <functional>

#include "numeric.hpp"
#include "runtime/state.hpp"

namespace kiln {

Timing time_samples(const Stream& stream, int samples, const std::function<void()>& submit) {
  submit();  // To warm up.
  std::vector<Event> marks{stream.record()};
  for (int i = 0; i < samples; ++i) {
    submit();
    marks.push_back(stream.record());
  }
  std::vector<double> seconds;
  seconds.reserve(samples);
  for (int i = 0; i < samples; ++i) seconds.push_back(marks[i + 1].seconds_since(marks[i]));
  std::ranges::sort(seconds);

  constexpr double clock_tick = 1e-9;
  const double median = std::max(seconds[samples / 2], clock_tick);
  return {median, (seconds[samples - 1 - samples / 4] - seconds[samples / 4]) / median};
}

Timing time_launches(const Device& device, std::span<const Launch> rotation, Effort effort) {
  const Stream stream = device.create_stream();
  const double rough = time_samples(stream, 1, [&] { stream.launch(rotation.front()); }).seconds;

  constexpr double max_repeats = 256;
  const auto wanted =
      static_cast<std::size_t>(std::min(std::ceil(effort.seconds_each / rough), max_repeats));
  const std::size_t repeats = round_up(wanted, rotation.size());
  std::vector<Launch> batch;
  batch.reserve(repeats);
  for (std::size_t i = 0; i < repeats; ++i) batch.push_back(rotation[i % rotation.size()]);

  const Graph graph = device.create_graph(batch);
  Timing timing = time_samples(stream, effort.samples, [&] { stream.launch(graph); });
  timing.seconds /= static_cast<double>(repeats);
  return timing;
}

std::uint64_t standard_bytes(const Device& device) {
  constexpr std::int64_t most = 512 << 20;
  if (!device.info().is_cpu) return most;
  return std::clamp<std::int64_t>(4 * state_of(device)->target.last_cache_bytes, 64 << 20, most);
}

bool is_short_of_memory(const Device& device) {
  // What suits a device that is small even when it is empty is still worth knowing.
  return free_memory(device) < std::min(standard_bytes(device), device.info().memory_bytes / 8);
}

std::int64_t cold_sets(const Device& device, std::int64_t set_bytes) {
  const auto cold_bytes = static_cast<std::int64_t>(std::min(
      {4 * state_of(device)->cache_bytes, standard_bytes(device) / 2, free_memory(device) / 4}));
  constexpr std::int64_t max_sets = 128;
  return std::clamp<std::int64_t>(ceil_div(cold_bytes, set_bytes), 1, max_sets);
}

}  // namespace kiln
