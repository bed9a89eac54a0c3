#include "codegen/team.hpp"

#include <bit>

#include "fail.hpp"

namespace kiln::codegen {
namespace {

int checked_width(const Builder& builder, int width) {
  if (width < 1 || !std::has_single_bit(static_cast<unsigned>(width)) ||
      builder.threads() % width != 0) {
    reject("a team's width must be a power of two that divides the block's {} threads, not {}",
           builder.threads(), width);
  }
  return width;
}

Value shuffle(ir::Op op, const Value& value, const Value& lane, int width) {
  if (width == 1 || value.builder() == nullptr) return value;
  if (value.type().scalar == Scalar::boolean) {
    return shuffle(op, value.to(Scalar::u32), lane, width).to(Scalar::boolean);
  }
  std::vector<Value> lanes;
  lanes.reserve(value.lanes());
  for (int i = 0; i < value.lanes(); ++i) {
    lanes.push_back(value.builder()->emit(op, {value.type().scalar},
                                          {value.lane(i).operand(), lane.operand()}, width));
  }
  return pack(lanes);
}

}  // namespace

Team::Team(Builder& builder, int width)
    : width_(checked_width(builder, width)),
      lane_(builder.thread_index() & (width - 1)),
      index_(builder.thread_index() >> std::countr_zero(static_cast<unsigned>(width))) {}

Value Team::broadcast(const Value& value, const Value& lane) const {
  const Value source = lane.builder() == nullptr ? Value(lane.operand().integer & (width_ - 1))
                                                 : lane.to(Scalar::u32) & (width_ - 1);
  return shuffle(ir::Op::shuffle, value, source, width_);
}

Value Team::exchange_xor(const Value& value, int mask) const {
  if (mask < 0 || mask >= width_) reject("the mask {} leads out of a team of {}", mask, width_);
  return shuffle(ir::Op::shuffle_xor, value, mask, width_);
}

void Team::sync() const {
  if (width_ > 1) lane_.builder()->emit({.op = ir::Op::team_barrier, .immediate = width_});
}

}  // namespace kiln::codegen
