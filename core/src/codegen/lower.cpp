#include "codegen/lower.hpp"

#include <algorithm>
#include <bit>
#include <map>
#include <utility>

#include "codegen/builder.hpp"
#include "codegen/recording.hpp"
#include "numeric.hpp"

namespace kiln::codegen {
namespace {

using ir::Op;

bool lacks(const Target& target, const ir::Instruction& i) {
  switch (i.op) {
    case Op::await_predecessor:
    case Op::admit_successor:
      return !target.dependent_launch;
    case Op::shuffle:
    case Op::shuffle_xor:
    case Op::team_barrier:
      return !target.has_shuffles || i.immediate > target.subgroup_width;
    case Op::copy_async:
    case Op::commit_copies:
    case Op::wait_for_copies:
      return !target.has_async_copies;
    case Op::prefetch:
      return !target.has_prefetch();
    case Op::permute:
      return target.dialect.permute.empty();
    case Op::divide:
    case Op::remainder:
      // A C compiler turns these into a product, but ptxas divides, in some twenty instructions.
      return target.language != Language::c_family && i.results[0].type == ir::Type{Scalar::u32} &&
             i.operands[1].is_literal() && i.operands[1].integer > 0;
    default:
      return false;
  }
}

/// By a reciprocal of 32 bits. Where rounding that up errs too much, rounding it down and adding 1
/// to the dividend does not.
Value quotient_of(const Value& dividend, std::uint64_t divisor) {
  const int shift = static_cast<int>(std::bit_width(divisor)) - 1;
  if (std::has_single_bit(divisor)) return dividend >> shift;
  const std::uint64_t one = std::uint64_t{1} << (32 + shift);
  const std::uint64_t reciprocal = one / divisor;
  const Value wide = dividend.to(Scalar::u64);
  const bool rounds_up = divisor - one % divisor <= std::uint64_t{1} << shift;
  const Value product = rounds_up ? wide * (reciprocal + 1) : wide * reciprocal + reciprocal;
  return (product >> 32).to(Scalar::u32) >> shift;
}

class Lowering {
 public:
  explicit Lowering(ir::Kernel declarations)
      : k_(std::move(declarations)), recording_(detail::Recording::of(k_)) {}

  void keep(ir::Instruction i) {
    if (!ir::is_pure(i.op) && i.op != Op::load) land_copies();
    recording_.emit(std::move(i));
  }

  void replace(const ir::Instruction& i) {
    if (i.op == Op::copy_async) return start_copy(i);
    if (i.op == Op::divide || i.op == Op::remainder) return divide_by_constant(i);
    if (i.op == Op::permute) return pick_lanes(i);
    land_copies();
    if (i.op == Op::team_barrier) k_.barrier();
    if (i.op == Op::shuffle || i.op == Op::shuffle_xor) exchange_in_memory(i);
    // A compiler keeps a coherent load, though nothing uses it.
    if (i.op == Op::prefetch) pointer(i, 0).load(1, Cache::coherent);
  }

  ir::Kernel finish() { return std::move(recording_.kernel()); }

 private:
  Pointer pointer(const ir::Instruction& i, int operand) {
    return Pointer(recording_.value(i.operands[operand]));
  }

  void divide_by_constant(const ir::Instruction& i) {
    const Value dividend = k_.constant(Scalar::u32, recording_.value(i.operands[0]));
    const auto divisor = static_cast<std::uint64_t>(i.operands[1].integer);
    Value result = quotient_of(dividend, divisor);
    if (i.op == Op::remainder)
      result =
          std::has_single_bit(divisor) ? dividend & (divisor - 1) : dividend - result * divisor;
    recording_.emit({Op::move, i.results, {recording_.use(result)}});
  }

  void pick_lanes(const ir::Instruction& permute) {
    const int count = permute.results[0].type.lanes;
    std::vector<Value> lanes;
    for (const ir::Operand& lane : std::span(permute.operands).subspan(2)) {
      const Value source = recording_.value(permute.operands[lane.integer / count]);
      lanes.push_back(source.lane(static_cast<int>(lane.integer % count)));
    }
    recording_.emit({Op::move, permute.results, {recording_.use(pack(lanes))}});
  }

  /// The stores wait, so that several loads are on their way at once.
  void start_copy(const ir::Instruction& copy) {
    constexpr std::size_t most_in_flight = 16;  // 64 registers, at 16 bytes each.
    if (in_flight_.size() == most_in_flight) land_copies();
    in_flight_.emplace_back(
        pointer(copy, 0),
        pointer(copy, 1).load(static_cast<int>(copy.immediate), Cache::read_only));
  }

  void land_copies() {
    for (const auto& [to, value] : std::exchange(in_flight_, {})) to.store(value);
  }

  /// Each thread has a slot. The first barrier ends the writes, and the second the reads.
  void exchange_in_memory(const ir::Instruction& shuffle) {
    const Scalar scalar = shuffle.results[0].type.scalar;
    if (!slots_.contains(scalar)) slots_.emplace(scalar, k_.shared(scalar, k_.threads()));
    const Pointer& slots = slots_.at(scalar);
    const Value thread = k_.thread_index();
    const Value lane = recording_.value(shuffle.operands[1]);
    const Value source = shuffle.op == Op::shuffle_xor
                             ? thread ^ lane
                             : (thread - (thread & (shuffle.immediate - 1))) + lane;
    (slots + thread).store(recording_.value(shuffle.operands[0]));
    k_.barrier();
    recording_.emit({Op::move, shuffle.results, {recording_.use((slots + source).load())}});
    k_.barrier();
  }

  Builder k_;
  detail::Recording& recording_;
  std::map<Scalar, Pointer> slots_;
  std::vector<std::pair<Pointer, Value>> in_flight_;
};

/// A dependent launch overlaps the kernel ahead, which may still be writing its operands. They are
/// then not read-only, and a compiler that believed so could load them before the wait.
void keep_loads_behind_the_wait(ir::Kernel& kernel) {
  if (std::ranges::count(kernel.body, Op::await_predecessor, &ir::Instruction::op) == 0) return;
  kernel.pointers_alias = true;
  for (ir::Instruction& i : kernel.body) {
    if (i.cache == Cache::read_only) i.cache = Cache::normal;
  }
}

/// A vector that straddles two cache lines takes twice as long.
void align_shared_arrays(ir::Kernel& kernel, int alignment) {
  kernel.shared_bytes = 0;
  for (ir::SharedArray& array : kernel.shared) {
    array.byte_offset = round_up(kernel.shared_bytes, alignment);
    kernel.shared_bytes = array.byte_offset + array.count * ir::size_of(array.pointer.type.scalar);
  }
}

}  // namespace

ir::Kernel lower(ir::Kernel kernel, const Target& target) {
  std::vector<ir::Instruction> body = std::exchange(kernel.body, {});
  kernel.body.reserve(body.size());
  Lowering lowering(std::move(kernel));
  for (ir::Instruction& i : body) {
    if (lacks(target, i)) {
      lowering.replace(i);
    } else {
      lowering.keep(std::move(i));
    }
  }
  ir::Kernel lowered = lowering.finish();
  keep_loads_behind_the_wait(lowered);
  if (target.has_unaligned_vectors) align_shared_arrays(lowered, target.max_vector_bytes);
  return lowered;
}

}  // namespace kiln::codegen
