#include "ops/cholesky/frame.hpp"

#include <cmath>

#include <string>

#include "codegen/print.hpp"
#include "numeric.hpp"
#include "ops/grid.hpp"

namespace kiln::cholesky {
namespace {

View declare(Builder& builder, const Task& task, const std::string& name, const Value& index) {
  const Pointer batch = builder.pointer_parameter(name, codegen::scalar_of(task.dtype));
  const Value ld = builder.parameter("ld" + name, Scalar::u64);
  const Value stride = builder.parameter("stride_" + name, Scalar::u64);
  return {batch + index.to(Scalar::u64) * stride, ld};
}

}  // namespace

Frame::Frame(Builder& builder, const Task& task, int matrices, const Value& place)
    : index_(builder.block_index() * matrices + place),
      exists_(index_ < builder.parameter("count", Scalar::u32)),
      a_(task.factors() ? std::optional(declare(builder, task, "a", index_)) : std::nullopt),
      l_(declare(builder, task, "l", index_)) {
  builder.let_pointers_alias();
  builder.keep_loops_rolled();
  if (task.solves()) {
    b_ = declare(builder, task, "b", index_);
    x_ = declare(builder, task, "x", index_);
  }
  if (task.factors()) status_ = builder.pointer_parameter("status", Scalar::i32) + index_;
}

Pivots::Pivots(Builder& builder, const Task& task)
    : task_(task),
      sound_(builder.constant(Scalar::boolean, 1)),
      column_(builder.constant(Scalar::u32, 0)) {}

Value clamped(const Task& task, const Value& pivot) {
  const double least = task.min_pivot;
  // Entries can grow without bound after a clamp. One that overflows makes its row's pivot -inf.
  return least > 0 ? select((pivot < least) & (pivot > -HUGE_VAL), least, pivot) : pivot;
}

Value Pivots::next(const Value& column, const Value& pivot) {
  const Value usable = clamped(pivot);
  sound_ = usable > 0;
  column_ = column;
  return usable;
}

Value Pivots::status() const {
  const Value position = (column_ + 1).to(Scalar::i32);
  return select(sound_, 0, position);
}

Binding BatchedGenerator::bind(const Target& target, const Parameters& layout,
                               const Operands& operands) const {
  const std::int64_t count = operands.arrays.front().shape[0];
  std::vector<Argument> arguments{Argument::of(static_cast<std::uint32_t>(count))};
  for (const Array& array : operands.arrays) {
    arguments.push_back(Argument::of(array.memory));
    if (array.shape.size() < 3) break;  // The status has no strides.
    arguments.push_back(Argument::of(array.ld));
    arguments.push_back(Argument::of(array.strides[0]));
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
