#include "ops/cholesky/frame.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <numeric>
#include <string>

#include "codegen/print.hpp"
#include "numeric.hpp"
#include "ops/grid.hpp"

namespace kiln::cholesky {

Batch::Batch(Builder& builder, const Task& task)
    : k_(&builder),
      task_(task),
      count_(builder.parameter("count", Scalar::u32)),
      axes_(builder, "batch", std::max(task.batch_axes, 1)) {}

Batch::Operand Batch::declare(const std::string& name) {
  return {k_->pointer_parameter(name, codegen::scalar_of(task_.dtype)),
          k_->parameter("ld" + name, Scalar::u64),
          axes_.strides("stride_" + name, task_.batch_axes > 0 ? Scalar::i64 : Scalar::u64)};
}

Batch::Operand Batch::declare_status() {
  return {k_->pointer_parameter("status", Scalar::i32), 0,
          task_.batch_axes > 0 ? axes_.strides("stride_status") : tiles::Tile()};
}

Pointer Batch::at(const Operand& operand, const Value& index) const {
  if (operand.strides.empty()) return operand.origin + index;
  return axes_.at(operand.origin, operand.strides, index);
}

View Frame::declare(const std::string& name) {
  const Batch::Operand operand = batch_.declare(name);
  return {batch_.at(operand, index_), operand.ld};
}

Frame::Frame(Builder& builder, const Task& task, int matrices, const Value& place)
    : index_(builder.block_index() * matrices + place),
      batch_(builder, task),
      exists_(index_ < batch_.count()),
      a_(task.factors() ? std::optional(declare("a")) : std::nullopt),
      l_(declare("l")) {
  builder.let_pointers_alias();
  builder.keep_loops_rolled();
  if (task.solves()) {
    b_ = declare("b");
    x_ = declare("x");
  }
  if (task.factors()) status_ = batch_.at(batch_.declare_status(), index_);
}

Pivots::Pivots(Builder& builder, const Task& task)
    : task_(task), status_(builder.constant(Scalar::i32, 0)) {}

Value clamped(const Task& task, const Value& pivot) {
  const double least = task.min_pivot;
  // Entries can grow without bound after a clamp. One that overflows makes its row's pivot -inf.
  return least > 0 ? select((pivot < least) & (pivot > -HUGE_VAL), least, pivot) : pivot;
}

Value Pivots::next(const Value& column, const Value& pivot) {
  const Value usable = clamped(pivot);
  status_ = select(usable > 0, 0, (column + 1).to(Scalar::i32));
  return usable;
}

Binding BatchedGenerator::bind(const Target& target, const Parameters& layout,
                               const Operands& operands) const {
  const Axes& shape = operands.arrays.front().shape;
  const std::size_t axes = shape.size() - 2;
  const std::int64_t count =
      std::reduce(shape.begin(), shape.begin() + axes, std::int64_t{1}, std::multiplies());
  std::vector<Argument> arguments{Argument::of(static_cast<std::uint32_t>(count))};
  tiles::append_lengths(arguments, shape, 0, axes);
  for (const Array& array : operands.arrays) {
    arguments.push_back(Argument::of(array.memory));
    const bool is_status = array.shape.size() < shape.size();
    if (!is_status) arguments.push_back(Argument::of(array.strides[axes]));
    // A status that is a `Matrix` has one axis more than the batch, and no stride.
    if (!is_status || array.shape.size() == axes)
      tiles::append_strides(arguments, array.strides, 0, axes);
  }
  const std::int64_t blocks = ceil_div(count, layout.at("block_matrices"));
  return {.calls = {{.config = launch_config(target, layout, blocks),
                     .arguments = std::move(arguments)}}};
}

Candidate BatchedGenerator::candidate(const Builder& builder, const Task& task,
                                      const Target& target, int block_matrices) {
  codegen::Source source = codegen::print(builder.kernel(), target);
  return {.source = std::move(source.text),
          .entries = {builder.kernel().name},
          .alignment = task.element_bytes(),
          .layout = {{"threads", builder.threads()},
                     {"block_matrices", block_matrices},
                     {"shared_bytes", source.dynamic_shared_bytes}}};
}

}  // namespace kiln::cholesky
