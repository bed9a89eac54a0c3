// The rates from which a benchmark's floor follows.
#include <algorithm>
#include <array>

#include "codegen/builder.hpp"
#include "codegen/print.hpp"
#include "numeric.hpp"
#include "probes.hpp"
#include "runtime/state.hpp"
#include "tuning/scratch.hpp"
#include "tuning/timer.hpp"

namespace kiln::detail {
namespace {

/// A kernel that goes along several runs of memory at once.
struct Mix {
  int reads;
  int writes;
  bool is_in_place = false;  ///< Whether it writes what it has read, and else streams elsewhere.

  int runs() const { return is_in_place ? reads : reads + writes; }
  std::string name() const { return fmt::format("mix_{}_{}_{}", reads, writes, is_in_place); }
};

/// A core has separate limits for reads and writes, and its prefetchers a limit for each stream.
constexpr std::array<Mix, 8> mixes{
    {{8, 0}, {0, 2}, {2, 2}, {4, 2}, {2, 4}, {8, 4}, {2, 2, true}, {6, 4, true}}};
constexpr int mix_blocks_for_each_core = 8;

codegen::Builder mix_kernel(const Mix& mix, const Target& target) {
  using namespace codegen;
  const int lanes = target.max_vector_bytes / static_cast<int>(sizeof(float));
  Builder k(mix.name(), 1);
  const Pointer memory = k.pointer_parameter("memory", Scalar::f32);
  const Value length = k.parameter("length", Scalar::u32);
  const Pointer first = memory + k.block_index() * mix.runs() * length;
  Variable last(k.constant(Scalar::f32, 1, lanes));
  k.repeat(0, length, lanes, [&](const Value& i) {
    // As bits, so that no value is subnormal or waits long for the one before it.
    Value bits = last.get().bits_as(Scalar::u32);
    for (int run = 0; run < mix.reads; ++run)
      bits = bits ^ (first + run * length + i).load(lanes).bits_as(Scalar::u32);
    last = bits.bits_as(Scalar::f32);
    for (int run = mix.runs() - mix.writes; run < mix.runs(); ++run)
      (first + run * length + i).store(last, mix.is_in_place ? Cache::normal : Cache::streaming);
  });
  first.store(last);
  return k;
}

/// In memory of the standard size, as a benchmark's operands are.
double best_rate_of_mixes(const Device& device, const Stream& stream, const Matrix& memory) {
  const Target& target = state_of(device)->target;
  std::vector<codegen::Builder> builders;
  std::vector<const ir::Kernel*> kernels;
  kernels.reserve(mixes.size());
  for (const Mix& mix : mixes)
    kernels.push_back(&builders.emplace_back(mix_kernel(mix, target)).kernel());
  const Module module = device.compile(codegen::print(kernels, target).text);

  const std::int64_t words =
      std::min<std::int64_t>(memory.columns(), standard_bytes(device) / sizeof(float));
  const auto blocks = static_cast<std::uint32_t>(mix_blocks_for_each_core * target.processors);
  double best = 0;
  for (const Mix& mix : mixes) {
    // An odd number of cache lines, so that the runs do not meet in the caches' sets.
    constexpr std::int64_t line = 16;
    const std::int64_t length = ((words / blocks / mix.runs() / line - 1) | 1) * line;
    const Launch launch =
        module.kernel(mix.name())
            .bind({Blocks{{blocks}}, {1}}, memory.buffer(), static_cast<std::uint32_t>(length));
    const auto bytes =
        static_cast<double>(length * blocks * (mix.reads + mix.writes) * sizeof(float));
    best = std::max(best, bytes / time_samples(stream, 7, [&] { stream.launch(launch); }).seconds);
  }
  return best;
}

}  // namespace

double measure_copy_rate(const Device& device) {
  const std::scoped_lock lock(state_of(device)->quiet);
  // Twice the standard size each way, so that the cost of starting a copy does not flatter scores.
  const std::uint64_t bytes = std::min(2 * standard_bytes(device), free_memory(device) / 8);
  const auto words = static_cast<std::int64_t>(bytes / sizeof(float));
  const Stream stream = device.create_stream();
  const Matrix from = repeating(device, stream, DType::f32, words);
  const Matrix to = device.allocate(DType::f32, 1, words);
  const Timing timing = time_samples(stream, 9, [&] { stream.copy(to, from); });
  const double rate = 2 * static_cast<double>(bytes) / timing.seconds;
  if (state_of(device)->target.vector_registers == 0) return rate;
  return std::max(rate, best_rate_of_mixes(device, stream, to));
}

std::optional<double> measure_fma_rate(const Device& device, DType dtype) {
  using namespace codegen;
  const Target& target = state_of(device)->target;
  if (target.vector_registers == 0) return std::nullopt;
  const int lanes = target.max_vector_bytes / static_cast<int>(size_of(dtype));
  const int chains = target.vector_registers * 3 / 4;
  constexpr int turns = 1 << 14;

  Builder k("peak", 1);
  const Pointer out = k.pointer_parameter("out", scalar_of(dtype)).advanced(k.block_index(), lanes);
  const Value half = k.constant(out.element(), 0.5, lanes);
  FieldArray values(chains, [&](int i) { return half * (k.block_index() + i).to(out.element()); });
  k.repeat(0, turns, 1, [&](const Value&) {
    for (int i = 0; i < chains; ++i) values[i] = fma(values[i], half, half);
  });
  for (int i = 1; i < chains; ++i) values[0] += values[i];
  out.store(values[0]);

  const std::scoped_lock lock(state_of(device)->quiet);
  const auto blocks = static_cast<std::uint32_t>(32 * target.processors);
  const Launch launch =
      device.compile(print(k.kernel(), target).text)
          .kernel("peak")
          .bind({Blocks{{blocks}}, {1}}, device.allocate(blocks * target.max_vector_bytes));
  const Stream stream = device.create_stream();
  const double seconds = time_samples(stream, 7, [&] { stream.launch(launch); }).seconds;
  return 2.0 * blocks * turns * chains * lanes / seconds;
}

}  // namespace kiln::detail
