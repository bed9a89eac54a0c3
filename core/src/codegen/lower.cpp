#include "codegen/lower.hpp"

#include <algorithm>
#include <map>
#include <utility>

#include "codegen/builder.hpp"
#include "codegen/recording.hpp"

namespace kiln::codegen {
namespace {

using ir::Op;

/// Each thread has a slot. The first barrier ends the writes, and the second the reads.
void exchange_in_memory(Builder& k, const Pointer& slots, const ir::Instruction& shuffle) {
  detail::Recording& recording = detail::Recording::of(k);
  const Value thread = k.thread_index();
  const Value lane = recording.value(shuffle.operands[1]);
  const Value source = shuffle.op == Op::shuffle_xor
                           ? thread ^ lane
                           : (thread - (thread & (shuffle.immediate - 1))) + lane;
  (slots + thread).store(recording.value(shuffle.operands[0]));
  k.barrier();
  recording.emit({Op::move, shuffle.results, {recording.use((slots + source).load())}});
  k.barrier();
}

}  // namespace

std::optional<ir::Kernel> lower(const ir::Kernel& kernel, const Target& target) {
  const auto lacks = [&](const ir::Instruction& i) {
    if (i.op == Op::await_predecessor) return !target.dependent_launch;
    return (i.op == Op::shuffle || i.op == Op::shuffle_xor || i.op == Op::team_barrier) &&
           (!target.has_shuffles || i.immediate > target.subgroup_width);
  };
  if (std::ranges::none_of(kernel.body, lacks)) return std::nullopt;

  ir::Kernel declarations = kernel;
  std::vector<ir::Instruction> body = std::exchange(declarations.body, {});
  Builder k(std::move(declarations));
  std::map<Scalar, Pointer> slots;
  for (ir::Instruction& i : body) {
    if (!lacks(i)) {
      detail::Recording::of(k).emit(std::move(i));
    } else if (i.op == Op::team_barrier) {
      k.barrier();
    } else if (i.op != Op::await_predecessor) {
      const Scalar scalar = i.results[0].type.scalar;
      if (!slots.contains(scalar)) slots.emplace(scalar, k.shared(scalar, k.threads()));
      exchange_in_memory(k, slots.at(scalar), i);
    }
  }
  return k.kernel();
}

}  // namespace kiln::codegen
