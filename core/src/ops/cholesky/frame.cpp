#include "ops/cholesky/frame.hpp"

#include <algorithm>
#include <cfloat>
#include <functional>
#include <numeric>
#include <string>

#include "codegen/print.hpp"
#include "numeric.hpp"
#include "ops/grid.hpp"
#include "tiles/stages.hpp"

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

Batch::Operand Batch::declare_codes(const std::string& name) {
  return {k_->pointer_parameter(name, Scalar::i32), 0,
          task_.batch_axes > 0 ? axes_.strides("stride_" + name) : tiles::Tile()};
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
      l_(declare("l")),
      order_(builder.constant(Scalar::u32, task.order)) {
  builder.let_pointers_alias();
  builder.keep_loops_rolled();
  if (task.solves()) {
    b_ = declare("b");
    x_ = declare("x");
  }
  if (task.has_status()) status_ = batch_.at(batch_.declare_codes("status"), index_);
  if (!task.ragged) return;

  const tiles::Place own{batch_.at(batch_.declare_codes("orders"), index_), exists_};
  builder.await_predecessor();  // Which may write the orders.
  const Value given = tiles::load(builder, std::span(&own, 1)).front().bits_as(Scalar::u32);
  is_in_range_ = given <= task.order;
  order_ = select(*is_in_range_, given, 0);
}

void Frame::report(const Value& info) const {
  if (status_) status_->store(is_in_range_ ? select(*is_in_range_, info, -1, Scalar::i32) : info);
}

Pivots::Pivots(Builder& builder, const Task& task)
    : task_(task), status_(builder.constant(Scalar::i32, 0)) {}

Value clamped(const Task& task, const Value& pivot) {
  const double least = task.min_pivot;
  // Entries can grow without bound after a clamp. One that overflows takes its row's pivot with it.
  const double lowest = task.dtype == DType::f32 ? -FLT_MAX : -DBL_MAX;
  return least > 0 ? select((pivot < least) & (pivot >= lowest), least, pivot) : pivot;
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
    const bool is_codes = array.shape.size() < shape.size();
    if (!is_codes) arguments.push_back(Argument::of(array.strides[axes]));
    // Codes that are a `Matrix` have one axis more than the batch, and no stride.
    if (!is_codes || array.shape.size() == axes)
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
