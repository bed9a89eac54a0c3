#include "tuning/program.hpp"

#include <algorithm>

#include "numeric.hpp"
#include "runtime/kernel.hpp"
#include "tuning/catalog.hpp"

namespace kiln {
namespace {

constexpr std::size_t block_alignment = 256;

/// Puts blocks of bytes into one allocation, in one copy.
std::vector<Buffer> upload(const Device& device, std::span<const Bytes> blocks) {
  if (blocks.empty()) return {};
  std::vector<std::size_t> offsets{0};
  for (const Bytes& block : blocks)
    offsets.push_back(offsets.back() + round_up(block.size(), block_alignment));

  std::vector<float> words(offsets.back() / sizeof(float));
  const Matrix all = device.allocate(DType::f32, 1, std::ssize(words));
  std::vector<Buffer> buffers;
  for (std::size_t i = 0; i < blocks.size(); ++i) {
    std::ranges::copy(blocks[i],
                      std::as_writable_bytes(std::span(words)).subspan(offsets[i]).begin());
    buffers.push_back(all.buffer().slice(offsets[i], blocks[i].size()));
  }
  device.create_stream().upload<float>(all, words);
  return buffers;
}

bool is_workspace(const Argument& argument) { return argument.kind == Argument::Kind::workspace; }

}  // namespace

Program::Program(const Device& device, std::string family, const Candidate& candidate,
                 const backend::Binary& binary)
    : device_(device),
      family_(std::move(family)),
      layout_(candidate.layout),
      alignment_(candidate.alignment),
      column_multiple_(candidate.column_multiple),
      tables_(upload(device, candidate.tables)) {
  const Module module = device.load(binary.code);
  for (const std::string& entry : candidate.entries)
    kernels_.push_back(find_kernel(module, entry, Author::generator));
}

void Program::bind(std::span<const Matrix> arrays, detail::LaunchState& launch,
                   std::span<const double> scalars) const {
  Operands operands;
  operands.scalars.assign(scalars.begin(), scalars.end());
  for (const Matrix& array : arrays) {
    operands.arrays.push_back(
        {memory_of(array.buffer()), array.rows(), array.columns(), array.ld()});
    launch.buffers.push_back(array.buffer());
  }
  for (const Buffer& table : tables_) {
    operands.tables.push_back(memory_of(table));
    launch.buffers.push_back(table);
  }

  const detail::DeviceState& device = *state_of(device_);
  Binding binding =
      Catalog(device.plugin, device.target).bind(device.object.get(), family_, layout_, operands);
  for (KernelCall& call : binding.calls) {
    const Kernel& kernel = kernels_.at(call.entry);
    NativeConfig config = native_config(*state_of(kernel), call.config);
    if (std::ranges::none_of(call.arguments, is_workspace)) {
      add_kernel(launch, kernel, std::move(config),
                 CheckedArguments(*state_of(kernel), call.arguments));
      continue;
    }
    // This program's part of the workspace follows those of the programs before it.
    for (Argument& argument : call.arguments) {
      if (is_workspace(argument)) argument.memory.offset += launch.workspace_bytes;
    }
    launch.kernels.push_back(
        {state_of(kernel), std::move(config), Object(), std::move(call.arguments)});
    if (!launch.workspaces) launch.workspaces = std::make_shared<PerStream<Buffer>>();
  }
  launch.workspace_bytes += round_up(binding.workspace_bytes, block_alignment);
}

}  // namespace kiln
