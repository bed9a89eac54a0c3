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

Array array_of(const View& view) {
  const Axes& shape = view.shape();
  Array array{.memory = memory_of(view.buffer()),
              .shape = shape,
              .strides = view.strides(),
              .block = view.block(),
              .block_stride = view.block_stride(),
              .size = view.size()};
  // Only an empty view can have its origin outside its buffer.
  const std::size_t width = size_of(view.dtype());
  array.memory.offset +=
      width * std::min<std::uint64_t>(view.origin(), view.buffer().size() / width);
  if (const std::optional<Matrix>& index = view.index()) {
    array.index = memory_of(index->buffer());
    array.index_ld = index->ld();
  }
  if (const std::optional<Matrix>& inverse = view.inverse())
    array.inverse = memory_of(inverse->buffer());
  if (view.kind() == View::Kind::strided && (shape.size() == 2 || shape.size() == 3)) {
    constexpr std::uint64_t any_alignment = 128;
    array.rows = shape[1];
    array.columns = shape.size() == 2 ? shape[0] : shape[2];
    array.ld =
        array.rows > 1
            ? view.strides()[1]
            : static_cast<std::int64_t>(round_up<std::uint64_t>(array.columns, any_alignment));
  }
  return array;
}

Program::Program(const Device& device, std::string family, const Candidate& candidate,
                 const backend::Binary& binary)
    : device_(device),
      family_(std::move(family)),
      layout_(candidate.layout),
      alignment_(candidate.alignment),
      column_multiple_(candidate.column_multiple),
      needs_near_rows_(candidate.needs_near_rows),
      tables_(upload(device, candidate.tables)) {
  const Module module = device.load(binary.code);
  for (const std::string& entry : candidate.entries)
    kernels_.push_back(find_kernel(module, entry, Author::generator));
}

void Program::bind(std::span<const View> views, detail::LaunchState& launch,
                   std::span<const double> scalars) const {
  Operands operands;
  operands.scalars.assign(scalars.begin(), scalars.end());
  operands.arrays.reserve(views.size());
  launch.buffers.reserve(launch.buffers.size() + views.size() + tables_.size());
  for (const View& view : views) {
    operands.arrays.push_back(array_of(view));
    launch.buffers.push_back(view.buffer());
    for (const std::optional<Matrix>* table : {&view.index(), &view.inverse()}) {
      if (table->has_value()) launch.buffers.push_back(table->value().buffer());
    }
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
  if (binding.needs_zeros && binding.workspace_bytes > 0)
    launch.zeroed_bytes = launch.workspace_bytes;
}

}  // namespace kiln
