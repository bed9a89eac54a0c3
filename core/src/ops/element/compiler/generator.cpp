#include "ops/element/compiler/generator.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "codegen/print.hpp"
#include "ops/element/compiler/assembly.hpp"
#include "ops/element/compiler/bundles.hpp"
#include "ops/element/compiler/kernel.hpp"
#include "ops/element/compiler/notes.hpp"
#include "ops/element/compiler/trays.hpp"
#include "ops/grid.hpp"
#include "ops/record.hpp"

namespace kiln::element {
namespace compiler {
namespace {

std::string layout_key(std::size_t array) { return fmt::format("layout{}", array); }

/// For each multiprocessor; 0 for a block to each group. More than fit at once even out the end.
std::int64_t blocks_per_processor(const Blueprint& blueprint) {
  if (blueprint.is_alone) return 1;
  if (!blueprint.has_arena_on_chip) return 2;
  return blueprint.is_persistent() ? std::max(8192 / blueprint.threads, 1) : 0;
}

/// Hands out parts of a workspace.
class WorkspaceParts {
 public:
  Argument take(std::int64_t bytes) {
    constexpr std::uint64_t alignment = 256;
    const std::uint64_t end = size_ + round_up(std::max<std::uint64_t>(bytes, 1), alignment);
    return {.kind = Argument::Kind::workspace, .memory = {.offset = std::exchange(size_, end)}};
  }
  std::uint64_t size() const { return size_; }

 private:
  std::uint64_t size_ = 0;
};

class ElementGenerator final : public Generator {
 public:
  Candidate generate(const Problem& problem, const Target& target,
                     const Parameters& parameters) const override {
    Task task = record_of<Task>(problem, "element");
    const Options options(parameters, task.is_brief && target.dependent_launch);
    const Slices slices = options.sliced ? keep_first_slice(task) : Slices();
    if (!options.trays) task = with_bundled_inputs(std::move(task));
    if (works_alone(options, target)) {
      std::ranges::replace(task.layouts, Layout{Layout::Kind::restricted},
                           Layout{Layout::Kind::atomic});
    }
    const Blueprint blueprint(task, slices, target, options);

    Candidate candidate;
    std::vector<codegen::Builder> builders{{"kiln_element", blueprint.threads}};
    candidate.tables = {write_kernel(builders[0], blueprint)};
    for (int array = task.place_of_result(0); array < std::ssize(task.layouts); ++array) {
      if (task.layouts[array].is_indexed())
        builders.push_back(write_assembly(task, array, target, options.overlap));
    }
    std::vector<const ir::Kernel*> kernels;
    for (const codegen::Builder& builder : builders) {
      kernels.push_back(&builder.kernel());
      candidate.entries.push_back(builder.kernel().name);
    }
    codegen::Sources sources = codegen::print(kernels, target);
    candidate.source = std::move(sources.text);
    candidate.notes = describe(blueprint, target);
    candidate.layout = {
        {"threads", blueprint.threads},
        {"shared_bytes", sources.dynamic_shared_bytes[0]},
        {"elements", blueprint.group.true_elements()},
        {"slices", slices.count},
        {"blocks_per_processor", blocks_per_processor(blueprint)},
        {"arena_workspace", blueprint.has_arena_on_chip ? 0 : blueprint.arena_bytes()},
        {"overlaps", options.overlap ? 1 : 0},
        {"value_bytes", task.value_bytes()},
        {"first_result", task.place_of_result(0)}};
    for (std::size_t array = 0; array < task.layouts.size(); ++array)
      candidate.layout[layout_key(array)] = static_cast<std::int64_t>(task.layouts[array].kind);
    return candidate;
  }

  Binding bind(const Target& target, const Parameters& layout,
               const Operands& operands) const override {
    const auto first_result = static_cast<std::size_t>(layout.at("first_result"));
    const std::int64_t elements = operands.arrays[first_result].shape[0];
    const std::int64_t value_bytes = layout.at("value_bytes");
    const bool overlaps = layout.at("overlaps") == 1;
    std::int64_t blocks = ceil_div(elements, layout.at("elements")) * layout.at("slices");
    if (const std::int64_t each = layout.at("blocks_per_processor"); each > 0 && blocks > 0)
      blocks = ceil_div(blocks, ceil_div(blocks, each * std::max(target.processors, 1)));

    std::vector<Argument> arguments{Argument::of(static_cast<std::uint32_t>(elements))};
    for (const double scalar : operands.scalars) {
      arguments.push_back(value_bytes == sizeof(double) ? Argument::of(scalar)
                                                        : Argument::of(static_cast<float>(scalar)));
    }
    WorkspaceParts workspace;
    std::vector<KernelCall> calls;
    std::vector<KernelCall> sums;
    std::uint32_t entry = 0;
    for (std::size_t i = 0; i < operands.arrays.size(); ++i) {
      const kiln::Array& array = operands.arrays[i];
      const Layout kind{static_cast<Layout::Kind>(layout.at(layout_key(i))), array.block};
      const bool is_assembled = i >= first_result && kind.is_indexed();
      const bool is_ordered = is_assembled && kind.kind == Layout::Kind::restricted;
      const std::int64_t entries = entries_of(std::span(array.shape).subspan(1));
      const Argument terms =
          is_ordered ? workspace.take(elements * entries * value_bytes) : Argument();
      if (is_ordered) {
        arguments.insert(arguments.end(), {terms, Argument::of(entries)});
      } else {
        tiles::append_arguments(arguments, kind, array);
      }
      entry += is_assembled ? 1 : 0;
      if (is_assembled && array.size > 0)
        (is_ordered ? sums : calls)
            .push_back(call_assembly(entry, kind.kind, array, terms, target, overlaps));
    }
    arguments.push_back(Argument::of(operands.tables[0]));
    if (const std::int64_t bytes = layout.at("arena_workspace"); bytes > 0)
      arguments.push_back(workspace.take(blocks * bytes));

    if (blocks > 0)
      calls.push_back({0, launch_config(target, layout, blocks), std::move(arguments)});
    calls.insert(calls.end(), sums.begin(), sums.end());
    for (KernelCall& call : calls)
      call.config = call.config.with_dependent_launch(overlaps && target.dependent_launch);
    return {std::move(calls), workspace.size(), false};
  }
};

}  // namespace
}  // namespace compiler

std::unique_ptr<Generator> generator() { return std::make_unique<compiler::ElementGenerator>(); }

Parameters features(const Task& task) {
  Task first = task;
  Parameters all{{"element_bytes", task.value_bytes()},
                 {"alignment", task.value_bytes()},
                 {"interleaved", task.is_interleaved() ? 1 : 0},
                 {"restricted", std::ranges::any_of(task.layouts, &Layout::is_indexed) ? 1 : 0},
                 {"bytes", task.bytes_per_element()},
                 {"brief", task.is_brief ? 1 : 0},
                 {"slices", compiler::keep_first_slice(first).count},
                 {"nonzeros", 0},
                 {"length", 0}};
  for (const Constant& matrix : task.graph.matrices) {
    all["nonzeros"] = std::max<std::int64_t>(all["nonzeros"], matrix.nonzeros());
    all["length"] = std::max<std::int64_t>({all["length"], matrix.rows(), matrix.columns});
  }
  return all;
}

}  // namespace kiln::element
