#include "kiln/builder/pointer.hpp"

#include <utility>

#include "codegen/recording.hpp"
#include "fail.hpp"

namespace kiln::builder {
namespace {

using detail::describe;
using detail::Recording;
using ir::Op;

/// Beyond any memory, yet far from overflow when it is counted in bytes.
std::int64_t checked_offset(std::int64_t offset, std::int64_t index, std::int64_t stride) {
  constexpr double limit = 0x1p56;
  const double elements =
      static_cast<double>(offset) + static_cast<double>(index) * static_cast<double>(stride);
  if (elements <= -limit || elements >= limit)
    reject("an offset of {} elements is beyond any memory", elements);
  return offset + index * stride;
}

/// PTX has 32 bits for an access's own offset.
bool fits_access(std::int64_t offset, Scalar element) {
  return std::in_range<std::int32_t>(offset * ir::size_of(element));
}

void check_access(const Recording& recording, Scalar element, int lanes, Cache cache) {
  if (cache == Cache::coherent && lanes > 1) reject("a coherent access has 1 lane, not {}", lanes);
  const int most_lanes = ir::size_of(element) == 1 ? 4 : 16 / ir::size_of(element);
  if (recording.by_user() && lanes > most_lanes) {
    reject("an access to {} has at most {} lanes, not {}", ir::name_of(element), most_lanes, lanes);
  }
}

}  // namespace

Pointer::Pointer(Value address) : base_(std::move(address)) {
  if (!base_.type().is_pointer())
    reject("a pointer is made from an address(), not from {}", describe(base_.type()));
}

Value Pointer::address() const {
  if (offset_ == 0) return base_;
  Recording& recording = Recording::of({base_}, "a pointer");
  return recording.emit(Op::advance, base_.type(), {recording.use(base_), recording.use(1)},
                        offset_);
}

Pointer Pointer::advanced(const Value& index, std::int64_t stride) const {
  Pointer moved = *this;
  if (Recording::is_host_number(index)) {
    moved.offset_ = checked_offset(offset_, detail::host_integer(index, "an index"), stride);
    return moved;
  }
  detail::check_index(index);
  if (stride == 0) return moved;
  Recording& recording = Recording::of({base_}, "a pointer");
  moved.base_ =
      recording.emit(Op::advance, base_.type(), {recording.use(base_), recording.use(index)},
                     checked_offset(0, 1, stride));
  return moved;
}

Pointer Pointer::as(Scalar element) const {
  if (element == Scalar::boolean) reject("memory cannot hold booleans: use u32");
  Recording& recording = Recording::of({base_}, "a pointer");
  return Pointer(
      recording.emit(Op::convert, {element, 1, base_.type().space}, {recording.use(address())}));
}

Value Pointer::load(int lanes, Cache cache) const {
  if (!fits_access(offset_, element())) return Pointer(address()).load(lanes, cache);
  Recording& recording = Recording::of({base_}, "a pointer");
  const Type type =
      recording.checked_type(ir::size_of(element()) < 4 ? Scalar::u32 : element(), lanes);
  check_access(recording, element(), lanes, cache);
  Value value = recording.emit(Op::load, type, {recording.use(base_)}, offset_, cache);
  if (element() == Scalar::bf16) return (value << 16).bits_as(Scalar::f32);
  if (element() != Scalar::f16) return value;
  return recording.emit(Op::widen_f16, {Scalar::f32, type.lanes}, {recording.use(value)});
}

void Pointer::store(const Value& value, Cache cache) const {
  if (!fits_access(offset_, element())) return Pointer(address()).store(value, cache);
  Recording& recording = Recording::of({base_}, "a pointer");
  const Type type = recording.checked_type(element(), value.lanes());
  check_access(recording, element(), value.lanes(), cache);
  if (cache == Cache::read_only || cache == Cache::constant) reject("a store cannot be read-only");
  recording.emit({.op = Op::store,
                  .operands = {recording.use(base_), recording.use(value, type)},
                  .immediate = offset_,
                  .cache = cache});
}

Value Pointer::atomic_add(const Value& value) const {
  const bool is_summable = element() == Scalar::u32 || ir::is_float(element());
  if (!is_summable || base_.type().space != Space::global) {
    reject("atomic_add takes an address of global u32, f32 or f64, not {}", describe(base_.type()));
  }
  Recording& recording = Recording::of({base_}, "a pointer");
  return recording.emit(Op::atomic_add, {element()},
                        {recording.use(address()), recording.use(value, {element()})});
}

}  // namespace kiln::builder
