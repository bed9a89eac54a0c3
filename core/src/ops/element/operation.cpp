// The declaration of an element function's work, and its public plan.
#include "ops/element/operation.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <bit>

#include "fail.hpp"
#include "ops/element/compiler/generator.hpp"
#include "ops/element/scratch.hpp"
#include "ops/element/structure.hpp"
#include "ops/portable.hpp"
#include "runtime/state.hpp"
#include "strides.hpp"
#include "tuning/files.hpp"

namespace kiln {
namespace {

using element::ArrayPort;
using element::Task;

/// The most traffic of a brief launch. A gap between two launches is then 3% of it or more.
constexpr std::uint64_t brief_bytes = 128 << 20;

void check_layout(const ArrayPort& array) {
  const std::string name = element::quote(array.port->name);
  const auto [kind, block] = array.layout;
  if (kind > Layout::Kind::atomic) reject("{} has an unknown layout", name);
  if (kind == Layout::Kind::blocked ? block < 1 : block != 0)
    reject("{} is {}, and cannot have blocks of {} elements", name, name_of(kind), block);
  if (array.is_result && kind == Layout::Kind::shared)
    reject("{} is a result, so the elements cannot share it", name);
  if (array.layout.is_indexed() && array.port->shape.empty())
    reject("{} has no axis of points, so it cannot be restricted", name);
}

void check_in_place(const Task& task, const PerElement::InPlace& pair) {
  const std::vector<ArrayPort> arrays = task.arrays();
  const int first_result = task.place_of_result(0);
  if (pair.argument < 0 || pair.argument >= first_result || pair.result < first_result ||
      pair.result >= std::ssize(arrays)) {
    reject("array {} cannot overwrite array {}: the first {} of the {} are arguments", pair.result,
           pair.argument, first_result, arrays.size());
  }
  const ArrayPort& from = arrays[pair.argument];
  const ArrayPort& to = arrays[pair.result];
  if (from.port->shape != to.port->shape || from.layout.is_indexed() || to.layout.is_indexed()) {
    reject("{} can overwrite {} only if they have one shape, and neither is restricted",
           element::quote(to.port->name), element::quote(from.port->name));
  }
}

Task task_of(const PerElement& work) {
  if (work.dtype != DType::f64 && work.dtype != DType::f32)
    reject("an element function runs in f64 or f32, not in {}", name_of(work.dtype));
  Task task{element::find_structure(*state_of(work.function), work.dtype), work.dtype, work.layouts,
            work.in_place};
  const std::size_t arrays =
      task.graph.arguments.size() - task.scalars() + task.graph.results.size();
  if (task.layouts.empty()) task.layouts.resize(arrays);
  if (task.layouts.size() != arrays) {
    reject("there are {} layouts, but the function has {} arrays, with its results",
           task.layouts.size(), arrays);
  }
  for (const ArrayPort& array : task.arrays()) check_layout(array);
  for (const PerElement::InPlace& pair : task.in_place) check_in_place(task, pair);
  return task;
}

Operand operand_for(const ArrayPort& array, DType dtype) {
  Operand operand{.name = element::quote(array.port->name),
                  .dtype = dtype,
                  .shape = with_first(free_size(0), array.port->shape),
                  .is_written = array.is_result,
                  .is_aligned = false};
  const Layout& layout = array.layout;
  if (layout.is_indexed()) operand.kind = View::Kind::indexed;
  if (layout.is_interleaved()) operand.fixed_strides = {1};
  if (layout.kind == Layout::Kind::blocked) {
    operand.kind = View::Kind::blocked;
    operand.block = layout.block;
  }
  if (layout.kind == Layout::Kind::packed) {
    operand.fixed_strides = {std::nullopt};
    std::ranges::copy(strides_of(array.port->shape), std::back_inserter(operand.fixed_strides));
  }
  return operand;
}

class ElementOperation final : public Operation {
 public:
  explicit ElementOperation(const PerElement& work) : work_(work), task_(task_of(work)) {
    elements().check(work.elements);
    task_.is_brief = work.elements > 0 && work.elements <= count_for(brief_bytes);
  }

  DType dtype() const override { return task_.dtype; }

  Signature signature() const override {
    Signature all{.usage = {},
                  .operands = {},
                  .sizes = {elements()},
                  .scalars = static_cast<std::size_t>(task_.scalars())};
    std::vector<std::string> names;
    for (const ArrayPort& array : task_.arrays())
      names.push_back(all.operands.emplace_back(operand_for(array, dtype())).name);
    for (const auto [argument, result] : task_.in_place)
      all.operands[result].may_be.push_back(argument);
    const std::string function = element::quote(task_.graph.name);
    all.usage = fmt::format("{} takes the arrays {}", function, fmt::join(names, ", "));
    all.scalar_usage =
        fmt::format("{} takes {} scalar{}", function, all.scalars, all.scalars == 1 ? "" : "s");
    return all;
  }

  void check(std::span<const View> operands, std::span<const double> /*scalars*/) const override {
    for (std::size_t i = task_.place_of_result(0); i < operands.size(); ++i) {
      const Layout::Kind kind = task_.layouts[i].kind;
      if (!operands[i].index() || Layout::of(operands[i]).kind == kind) continue;
      reject("the plan sums {} {}, so its view must come from a restriction that does",
             element::quote(task_.arrays()[i].port->name),
             kind == Layout::Kind::atomic ? "atomically" : "in order");
    }
  }

  Problem problem(const Setting& /*setting*/) const override {
    return {"element", wire::encode(task_)};
  }

  Parameters features(const Setting& /*setting*/) const override {
    return element::features(task_);
  }

  Variant last_resort() const override { return {"element"}; }

  TuningKey key(const Setting& setting) const override {
    std::vector<std::string> layouts;
    layouts.reserve(task_.layouts.size() + task_.in_place.size());
    for (const auto [kind, block] : task_.layouts)
      layouts.push_back(fmt::format("{}{}", name_of(kind), block > 0 ? std::to_string(block) : ""));
    for (const auto [argument, result] : task_.in_place)
      layouts.push_back(fmt::format("{}>{}", argument, result));
    const std::int64_t tuned = std::min(count(setting), count_for(setting.standard_bytes));
    return {{"function", digest(wire::encode(task_.graph))},
            {"dtype", std::string(name_of(dtype()))},
            {"layouts", fmt::format("{}", fmt::join(layouts, " "))},
            {"elements", std::to_string(std::bit_ceil(static_cast<std::uint64_t>(tuned)))}};
  }

  Scratch scratch(const Device& device, const Setting& setting,
                  std::optional<std::uint64_t> room) const override {
    const std::int64_t most =
        room ? count_for(std::min(*room, setting.standard_bytes)) : PerElement::max_elements;
    return element::make_scratch(device, work_, task_, std::min(count(setting), most));
  }

  std::string notes(const Setting& /*setting*/) const override {
    const bool is_indexed = std::ranges::any_of(task_.layouts, &Layout::is_indexed);
    return fmt::format("An element takes {} flops and {} bytes{}.\n", flops_in(task_.graph),
                       task_.bytes_per_element(),
                       is_indexed ? ", beside the restricted vectors" : "");
  }

 private:
  FreeSize elements() const {
    return {.name = "the number of elements",
            .operand = static_cast<std::size_t>(task_.place_of_result(0)),
            .max = PerElement::max_elements};
  }

  /// A restricted array counts in full, which leaves room for its index and its workspace.
  std::int64_t count_for(std::uint64_t bytes) const {
    std::int64_t each = 0;
    for (const ArrayPort& array : task_.arrays()) {
      if (array.layout.kind != Layout::Kind::shared) each += array.entries() * task_.value_bytes();
    }
    return std::max<std::int64_t>(static_cast<std::int64_t>(bytes) / each, 1);
  }

  std::int64_t count(const Setting& setting) const {
    return work_.elements > 0 ? work_.elements : count_for(setting.standard_bytes);
  }

  PerElement work_;
  Task task_;
};

}  // namespace

Families element::families() {
  Families all;
  all.emplace("element", generator());
  return all;
}

std::unique_ptr<Operation> element::make_operation(const PerElement& work) {
  return std::make_unique<ElementOperation>(work);
}

std::int64_t flops_of(const PerElement& work) { return flops_in(task_of(work).graph); }

PerElementPlan Device::plan(const PerElement& work, const PlanOptions& options) const {
  return PerElementPlan(make_plan(*this, std::make_unique<ElementOperation>(work), options));
}

std::vector<GeneratedKernel> generate(const PerElement& work, const GenerateOptions& options) {
  return generate_kernels(ElementOperation(work), options);
}

}  // namespace kiln
