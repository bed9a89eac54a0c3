#include "kiln/builder/team.hpp"

#include <bit>
#include <vector>

#include "codegen/recording.hpp"
#include "fail.hpp"

namespace kiln::builder {
namespace {

using detail::Recording;

int checked_width(const Builder& builder, int width) {
  if (width < 1 || !std::has_single_bit(static_cast<unsigned>(width)) ||
      builder.threads() % width != 0) {
    reject("a team's width must be a power of two that divides the block's {} threads, not {}",
           builder.threads(), width);
  }
  return width;
}

Value shuffle(const Team& team, ir::Op op, const Value& value, const Value& lane) {
  Recording& recording = Recording::of({team.lane()}, "a team");
  if (value.type().is_pointer()) reject("a team cannot exchange an address: exchange its index");
  if (recording.use(value).is_literal() || team.width() == 1) return value;
  if (value.type().scalar == Scalar::boolean) {
    return shuffle(team, op, value.to(Scalar::u32), lane).to(Scalar::boolean);
  }
  std::vector<Value> lanes;
  lanes.reserve(value.lanes());
  for (int i = 0; i < value.lanes(); ++i) {
    lanes.push_back(recording.emit(op, {value.type().scalar},
                                   {recording.use(value.lane(i)), recording.use(lane)},
                                   team.width()));
  }
  return pack(lanes);
}

}  // namespace

Team::Team(Builder& builder, int width)
    : width_(checked_width(builder, width)),
      lane_(builder.thread_index() & (width - 1)),
      index_(builder.thread_index() >> std::countr_zero(static_cast<unsigned>(width))) {}

Value Team::broadcast(const Value& value, const Value& lane) const {
  detail::check_index(lane);
  const Value source = Recording::is_host_number(lane)
                           ? Value(detail::host_integer(lane, "a lane") & (width_ - 1))
                           : lane.to(Scalar::u32) & (width_ - 1);
  return shuffle(*this, ir::Op::shuffle, value, source);
}

Value Team::exchange_xor(const Value& value, int mask) const {
  if (mask < 0 || mask >= width_) reject("the mask {} leads out of a team of {}", mask, width_);
  return shuffle(*this, ir::Op::shuffle_xor, value, mask);
}

void Team::sync() const {
  if (width_ == 1) return;
  Recording::of({lane_}, "a team").emit({.op = ir::Op::team_barrier, .immediate = width_});
}

}  // namespace kiln::builder
