#include "tuning/program.hpp"

#include "numeric.hpp"
#include "runtime/kernel.hpp"
#include "tuning/catalog.hpp"

namespace kiln {
namespace {

/// Puts blocks of bytes into one allocation, in one copy.
std::vector<Buffer> upload(const Device& device, std::span<const Bytes> blocks) {
  if (blocks.empty()) return {};
  constexpr std::size_t alignment = 256;
  std::vector<std::size_t> offsets{0};
  for (const Bytes& block : blocks)
    offsets.push_back(offsets.back() + round_up(block.size(), alignment));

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

Program::Workspace Program::bind(std::span<const Matrix> arrays, detail::LaunchState& launch,
                                 Workspace workspace, std::span<const double> scalars) const {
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
  if (binding.workspace_bytes > (workspace ? workspace->size() : 0)) {
    const Bytes zeros(binding.workspace_bytes);
    workspace = upload(device_, std::span(&zeros, 1)).front();
  }
  if (workspace) launch.buffers.push_back(*workspace);

  for (KernelCall& call : binding.calls) {
    for (Argument& argument : call.arguments) {
      if (argument.kind != Argument::Kind::workspace) continue;
      const Memory start = memory_of(workspace.value());
      argument = Argument::of(Memory{start.handle, start.offset + argument.memory.offset});
    }
    const Kernel& kernel = kernels_.at(call.entry);
    const CheckedArguments arguments(*state_of(kernel), call.arguments);
    add_kernel(launch, kernel, native_config(*state_of(kernel), call.config), arguments);
  }
  return workspace;
}

}  // namespace kiln
