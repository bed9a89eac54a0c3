#include "codegen/expression.hpp"

#include <map>

#include "codegen/recording.hpp"
#include "fail.hpp"

namespace kiln {

namespace detail {
void fields(auto& io, Operand& o) { io(o.type.scalar, o.type.lanes, o.id, o.integer, o.real); }
}  // namespace detail

namespace ir {
void fields(auto& io, Instruction& i) { io(i.op, i.results, i.operands, i.immediate); }
}  // namespace ir

namespace codegen {

Bytes Expression::encode(const ir::Kernel& kernel, const ir::Operand& result) {
  return wire::encode(kernel.body, result);
}

Expression::Expression(std::span<const std::byte> record) {
  wire::decode(record, body_, result_);
  for (const ir::Instruction& i : body_) {
    const bool computes = i.op >= ir::Op::move && i.op <= ir::Op::pack;
    const bool steers = i.op >= ir::Op::begin_if && i.op <= ir::Op::end_loop;
    if (!computes && !steers) {
      refuse("it cannot put operation number {} in a term", static_cast<int>(i.op));
    }
  }
}

builder::Value Expression::operator()(std::span<const builder::Value> arguments) const {
  detail::Recording& recording = detail::Recording::of({arguments.front()}, "a term");
  recording.kernel().rounds_products = true;
  std::map<std::int32_t, ir::Operand> renamed;
  for (std::int32_t id = 0; const builder::Value& argument : arguments) {
    renamed[id++] = recording.use(argument);
  }
  for (ir::Instruction i : body_) {
    for (ir::Operand& operand : i.operands) {
      if (!operand.is_literal()) operand = renamed.at(operand.id);
    }
    for (ir::Operand& result : i.results) {
      if (i.op != ir::Op::assign) renamed[result.id] = recording.new_register(result.type);
      result = renamed.at(result.id);
    }
    recording.emit(std::move(i));
  }
  return recording.value(renamed.at(result_.id));
}

}  // namespace codegen
}  // namespace kiln
