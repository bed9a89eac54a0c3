#include "tuning/program.hpp"

#include "numeric.hpp"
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
  const auto& owner = state_of(device);
  const Plugin& plugin = owner->plugin;
  const auto module = std::make_shared<detail::ModuleState>(
      owner,
      plugin.create(&kiln_abi_plugin::load, owner->object.get(), abi_bytes(binary.code)).object);
  for (const std::string& entry : candidate.entries) {
    auto found =
        plugin.create(&kiln_abi_plugin::find_kernel, module->object.get(), abi_bytes(entry));
    kernels_.push_back(std::make_shared<detail::KernelState>(module, std::move(found.object)));
  }
}

void Program::bind(std::span<const Matrix> arrays, detail::LaunchState& launch) const {
  Operands operands;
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
  Memory workspace;
  if (binding.workspace_bytes > 0) {
    const Bytes zeros(binding.workspace_bytes);
    workspace =
        memory_of(launch.buffers.emplace_back(upload(device_, std::span(&zeros, 1)).front()));
  }

  for (KernelCall& call : binding.calls) {
    for (Argument& argument : call.arguments) {
      if (argument.kind == Argument::Kind::workspace) argument = Argument::of(workspace);
    }
    const auto& kernel = launch.kernels.emplace_back(kernels_.at(call.entry));
    auto prepared = device.plugin.create(&kiln_abi_plugin::prepare, kernel->object.get(),
                                         abi_bytes(wire::encode(call.config, call.arguments)));
    launch.submission.push_back(launch.configs.emplace_back(std::move(prepared.object)).get());
  }
}

}  // namespace kiln
