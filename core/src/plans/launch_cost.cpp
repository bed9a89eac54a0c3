// Clocks and load drift by more than the differences sought here. So a round takes one short sample
// of every way to launch, in an order that changes, and ratios are taken within a round.
#include <algorithm>
#include <chrono>
#include <functional>
#include <future>
#include <numeric>

#include "codegen/builder.hpp"
#include "codegen/print.hpp"
#include "kiln/sdk/launching.hpp"
#include "probes.hpp"
#include "runtime/kernel.hpp"

namespace kiln::detail {
namespace {

/// Too few to fill a driver's queue, which would have the host wait for the device.
constexpr int sample_kernels = 4 * LaunchCost::graph_kernels;

using Samples = std::vector<double>;
/// Queues `sample_kernels` kernels, and returns the host's seconds.
using Sampler = std::function<double()>;

Kernel empty_kernel(const Device& device, int threads) {
  codegen::Builder builder("empty", threads);
  builder.pointer_parameter("data", codegen::Scalar::f32);
  builder.parameter("count", codegen::Scalar::u32);
  return device.compile(codegen::print(builder.kernel(), state_of(device)->target).text)
      .kernel("empty");
}

std::vector<Samples> take_turns(const Stream& stream, const std::vector<Sampler>& samplers) {
  using Clock = std::chrono::steady_clock;
  constexpr int warm_up_rounds = 3;
  constexpr int least_rounds = 24;  // One of each order.
  constexpr int most_rounds = 20 * least_rounds;
  const auto deadline = Clock::now() + std::chrono::seconds(2);

  std::vector<Samples> samples(samplers.size());
  std::vector<std::size_t> order(samplers.size());
  std::iota(order.begin(), order.end(), 0);
  for (int round = -warm_up_rounds; round < most_rounds; ++round) {
    if (round >= least_rounds && Clock::now() > deadline) break;
    for (const std::size_t i : order) {
      const double seconds = samplers[i]();
      stream.synchronize();
      if (round >= 0) samples[i].push_back(seconds / sample_kernels);
    }
    std::ranges::next_permutation(order);
  }
  return samples;
}

LaunchCost::Time summarise(Samples samples, const Samples* driver) {
  const std::size_t n = samples.size();
  std::optional<double> ratio;
  if (driver != nullptr) {
    Samples ratios(n);
    std::ranges::transform(samples, *driver, ratios.begin(), std::divides());
    std::ranges::sort(ratios);
    ratio = ratios[n / 2];
  }
  std::ranges::sort(samples);
  return {samples[n / 2], (samples[n - 1 - n / 4] - samples[n / 4]) / samples[n / 2], ratio};
}

}  // namespace

LaunchCost measure_launch_cost(const Device& device) {
  DeviceState& state = *state_of(device);
  const std::uint32_t threads = std::min(32, state.target.max_threads);
  const Kernel kernel = empty_kernel(device, static_cast<int>(threads));
  const Stream stream = device.create_stream();
  const Buffer data = device.allocate(sizeof(float));
  const std::uint64_t offset = 0;
  const std::uint32_t count = 1;
  std::vector<KernelArgument> arguments{data, count};
  if (state.target.dialect.buffer_offsets) arguments.emplace(arguments.begin() + 1, offset);

  const volatile std::uint32_t blocks = 1;  // Or the compiler would make the fresh config once.
  const auto config = [&] { return LaunchConfig(Blocks{{blocks}}, {threads}); };
  const Launch bound = kernel.bind(config(), arguments);
  const Graph graph = device.create_graph(std::vector(LaunchCost::graph_kernels, bound));

  using backend::time_calls;
  std::vector<Sampler> samplers{
      [&] { return time_calls(sample_kernels, [&] { stream.launch(bound); }); },
      [&] {
        return time_calls(sample_kernels, [&] { stream.launch(kernel, config(), arguments); });
      },
      [&] {
        return time_calls(sample_kernels / LaunchCost::graph_kernels,
                          [&] { stream.launch(graph); });
      }};

  // The plugin loops and times by itself, so that none of kiln lies between the driver's calls.
  const NativeConfig native = native_config(*state_of(kernel), config());
  const CheckedArguments checked(*state_of(kernel), arguments);
  const auto time_driver = [&](int repeats) {
    return state.plugin
        .call(&kiln_abi_plugin::time_driver, state_of(stream)->object.get(), native.get(),
              checked.data(), checked.size(), repeats)
        .as<backend::DriverTiming>();
  };

  const std::scoped_lock lock(state.quiet);
  LaunchCost cost;
  try {
    cost.driver_function = time_driver(1).function;
    samplers.emplace_back([&] { return time_driver(sample_kernels).seconds; });
  } catch (const Error& error) {
    if (error.status() != Status::unsupported) throw;
  }

  // The driver's call needs its context current, so every case runs in that state.
  std::packaged_task<std::vector<Samples>()> task([&] { return take_turns(stream, samplers); });
  state.plugin.call(
      &kiln_abi_plugin::while_current, state.object.get(),
      [](void* erased) { (*static_cast<decltype(task)*>(erased))(); }, &task);
  const std::vector<Samples> samples = task.get_future().get();
  const Samples* driver = cost.driver_function.empty() ? nullptr : &samples.back();
  cost.bound = summarise(samples[0], driver);
  cost.fresh_config = summarise(samples[1], driver);
  cost.graph = summarise(samples[2], driver);
  if (driver != nullptr) cost.driver = summarise(*driver, driver);
  return cost;
}

}  // namespace kiln::detail
