// How launches and graphs reach a stream.
//
// Some generated kernels need a workspace: memory that may have to start as zeros, and that each
// run leaves ready for the next. Only a stream's order keeps two runs apart, so a workspace belongs
// to one stream, and such kernels get their arguments only when the stream is known. A captured
// graph can be replayed on any stream, and so has workspaces of its own.
#include <map>

#include "fail.hpp"
#include "runtime/capture.hpp"
#include "runtime/kernel.hpp"

namespace kiln {
namespace {

using detail::GraphState;
using detail::LaunchState;
using detail::StreamState;
using detail::Submission;

std::uint64_t id_of(const StreamState& stream) {
  std::uint64_t id = 0;
  stream.device->plugin.call(&kiln_abi_plugin::stream_id, stream.object.get(), &id);
  return id;
}

/// Memory that a capture has allocated exists only while its graph runs, or once that has left it.
void check_mapped(const Buffer& buffer) {
  const detail::Allocation& allocation = *state_of(buffer)->allocation;
  if (!allocation.extent.is_unmapped) return;
  const Buffer now =
      Device(allocation.device).borrow_buffer(buffer.native(), buffer.offset(), buffer.size());
  if (state_of(now)->allocation->extent.is_unmapped) {
    reject(
        "{} has no device memory: it was freed, or allocated in a capture that this stream is not "
        "part of",
        buffer.native());
  }
}

void check_mapped(const Launch& launch) {
  for (const Buffer& buffer : state_of(launch)->buffers) check_mapped(buffer);
}

/// Zeroes what a launch needs of a workspace, `offset` bytes in. It does so on a stream of its own,
/// since the caller's may be busy, or being captured.
void prepare(const Buffer& workspace, const LaunchState& launch, std::uint64_t offset = 0) {
  if (launch.zeroed_bytes == 0) return;
  const std::vector<std::int32_t> zeros(launch.zeroed_bytes / sizeof(std::int32_t));
  const Matrix words(workspace.slice(offset, launch.zeroed_bytes), DType::i32, 1, std::ssize(zeros),
                     std::ssize(zeros));
  Device(launch.device).create_stream().upload<std::int32_t>(words, zeros);
}

Buffer make_workspace(const LaunchState& launch) {
  const Buffer workspace = Device(launch.device).allocate(launch.workspace_bytes);
  prepare(workspace, launch);
  return workspace;
}

/// Appends a launch's kernels, with their workspace `offset` bytes into the submission's.
void append(Submission& submission, const LaunchState& launch, std::uint64_t offset = 0) {
  for (const detail::BoundKernel& kernel : launch.kernels) {
    if (kernel.object) {
      submission.kernels.push_back(kernel.object.get());
      continue;
    }
    const Memory start = memory_of(submission.workspace.value());
    std::vector<Argument> arguments = kernel.open_arguments;
    for (Argument& argument : arguments) {
      if (argument.kind != Argument::Kind::workspace) continue;
      argument = Argument::of(Memory{start.handle, start.offset + offset + argument.memory.offset});
    }
    const CheckedArguments checked(*kernel.kernel, arguments);
    auto bound = launch.device->plugin.create(&kiln_abi_plugin::bind_arguments, kernel.config.get(),
                                              checked.data(), checked.size());
    submission.kernels.push_back(bound.object.get());
    submission.owned.push_back(std::move(bound.object));
  }
}

Submission with_workspace(const LaunchState& launch, const Buffer& workspace) {
  Submission submission{workspace};
  append(submission, launch);
  return submission;
}

void submit(const StreamState& stream, std::span<kiln_abi_object* const> kernels) {
  stream.device->plugin.call(&kiln_abi_plugin::launch, stream.object.get(), kernels.data(),
                             kernels.size());
}

void submit_with_workspace(const StreamState& stream, const LaunchState& launch) {
  launch.workspaces->use(
      id_of(stream), [&] { return make_workspace(launch); },
      [&](const Buffer& workspace) {
        Submission& latest = launch.latest;
        if (!latest.workspace || state_of(*latest.workspace) != state_of(workspace))
          latest = with_workspace(launch, workspace);
        submit(stream, latest.kernels);
      });
}

void submit_to_capture(const StreamState& stream, const Launch& launch) {
  const LaunchState& bound = *state_of(launch);
  give_to_capture(stream, state_of(launch));
  if (!bound.workspaces) return submit(stream, bound.submission);
  const Buffer workspace = make_workspace(bound);
  give_to_capture(stream, state_of(workspace));
  submit(stream, with_workspace(bound, workspace).kernels);
}

/// Launches that would share a workspace on a stream share one in the graph too.
detail::NativeGraph instantiate(const GraphState& graph) {
  std::map<const void*, std::uint64_t> offsets;
  std::uint64_t bytes = 0;
  for (const Launch& launch : graph.launches) {
    const LaunchState& bound = *state_of(launch);
    if (offsets.emplace(bound.workspaces.get(), bytes).second) bytes += bound.workspace_bytes;
  }
  Submission all;
  if (bytes > 0) all.workspace = Device(graph.device).allocate(bytes);
  for (const Launch& launch : graph.launches) {
    const std::uint64_t offset = offsets.at(state_of(launch)->workspaces.get());
    if (all.workspace) prepare(*all.workspace, *state_of(launch), offset);
    append(all, *state_of(launch), offset);
  }
  auto made =
      graph.device->plugin.create(&kiln_abi_plugin::create_graph, graph.device->object.get(),
                                  all.kernels.data(), all.kernels.size());
  return {std::move(all), std::move(made.object)};
}

}  // namespace

Graph Device::create_graph(std::span<const Launch> launches) const {
  bool needs_workspace = false;
  for (const Launch& launch : launches) {
    check_device(*state_, *state_of(launch)->device, "a launch");
    needs_workspace |= state_of(launch)->workspace_bytes > 0;
  }
  auto graph = std::make_shared<GraphState>(state_, std::vector(launches.begin(), launches.end()));
  if (!needs_workspace) graph->for_any_stream = instantiate(*graph);
  return Graph(std::move(graph));
}

void Stream::launch(const Launch& launch) const {
  const LaunchState& bound = *state_of(launch);
  if (bound.device != state_->device) [[unlikely]] {
    check_device(*bound.device, *state_->device, "the stream");
  }
  if (is_capturing(*state_)) [[unlikely]] {
    return submit_to_capture(*state_, launch);
  }
  if (bound.device->has_unmapped_buffers) [[unlikely]] {
    check_mapped(launch);
  }
  if (bound.workspaces) return submit_with_workspace(*state_, bound);
  submit(*state_, bound.submission);
}

void Stream::launch(const Graph& graph) const {
  const GraphState& recorded = *state_of(graph);
  check_device(*recorded.device, *state_->device, "the stream");
  if (is_capturing(*state_)) {
    // The launch of a graph cannot be captured, but its kernels can.
    for (const Launch& launch : recorded.launches) submit_to_capture(*state_, launch);
    return;
  }
  if (recorded.device->has_unmapped_buffers) {
    for (const Launch& launch : recorded.launches) check_mapped(launch);
  }
  const auto replay = [&](const detail::NativeGraph& native) {
    recorded.device->plugin.call(&kiln_abi_plugin::launch_graph, state_->object.get(),
                                 native.object.get());
  };
  if (recorded.for_any_stream) return replay(*recorded.for_any_stream);
  recorded.for_each_stream.use(id_of(*state_), [&] { return instantiate(recorded); }, replay);
}

void Stream::launch(const Kernel& kernel, const LaunchConfig& config,
                    KernelArguments arguments) const {
  const detail::KernelState& code = *state_of(kernel);
  check_device(*code.device, *state_->device, "the stream");
  if (is_capturing(*state_)) [[unlikely]] {
    return submit_to_capture(*state_, kernel.bind(config, arguments));
  }
  const CheckedArguments checked(code, arguments);
  if (code.device->has_unmapped_buffers) [[unlikely]] {
    for (const KernelArgument& argument : arguments) {
      if (argument.buffer() != nullptr) check_mapped(*argument.buffer());
    }
  }
  const NativeConfig native = native_config(code, config);
  code.device->plugin.call(&kiln_abi_plugin::launch_unbound, state_->object.get(), native.get(),
                           checked.data(), checked.size());
}

}  // namespace kiln
