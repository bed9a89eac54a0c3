#include "tuning/timer.hpp"

#include <algorithm>
#include <cmath>
#include <functional>

#include "numeric.hpp"
#include "probes.hpp"
#include "runtime/state.hpp"
#include "tuning/scratch.hpp"

namespace kiln {
namespace {

/// Queues all the samples before it reads any, so that the device never waits for the host.
Timing sample(const Stream& stream, int samples, const std::function<void()>& submit) {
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

}  // namespace

Timing time_launches(const Device& device, std::span<const Launch> rotation, Effort effort) {
  const Stream stream = device.create_stream();
  const double rough = sample(stream, 1, [&] { stream.launch(rotation.front()); }).seconds;

  constexpr double max_repeats = 256;
  const auto wanted =
      static_cast<std::size_t>(std::min(std::ceil(effort.seconds_each / rough), max_repeats));
  const std::size_t repeats = round_up(wanted, rotation.size());
  std::vector<Launch> batch;
  batch.reserve(repeats);
  for (std::size_t i = 0; i < repeats; ++i) batch.push_back(rotation[i % rotation.size()]);

  const Graph graph = device.create_graph(batch);
  Timing timing = sample(stream, effort.samples, [&] { stream.launch(graph); });
  timing.seconds /= static_cast<double>(repeats);
  return timing;
}

std::uint64_t standard_bytes(const Device& device) {
  return std::uint64_t{device.info().is_cpu ? 64U : 512U} << 20;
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

double detail::measure_copy_rate(const Device& device) {
  const std::scoped_lock lock(state_of(device)->quiet);
  // Twice the standard size each way, so that the cost of starting a copy does not flatter scores.
  const std::uint64_t bytes = std::min(2 * standard_bytes(device), free_memory(device) / 8);
  const auto words = static_cast<std::int64_t>(bytes / sizeof(float));
  const Stream stream = device.create_stream();
  const Matrix from = repeating(device, stream, DType::f32, words);
  const Matrix to = device.allocate(DType::f32, 1, words);
  const Timing timing = sample(stream, 9, [&] { stream.copy(to, from); });
  return 2 * static_cast<double>(bytes) / timing.seconds;
}

}  // namespace kiln
