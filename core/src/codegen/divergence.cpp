// A register varies if threads of one block can hold different values in it, and a branch or a loop
// diverges if only some of them might be in it. A loop carries both backwards, so the walk repeats
// until it learns nothing.
#include "codegen/divergence.hpp"

#include <algorithm>
#include <ranges>

#include "fail.hpp"

namespace kiln::codegen {
namespace {

using ir::Op;

class Divergence {
 public:
  explicit Divergence(const ir::Kernel& kernel)
      : kernel_(kernel), varies_(kernel.registers.size()), diverges_(kernel.body.size()) {}

  /// Whether it learnt anything.
  bool walk() {
    learnt_ = false;
    for (std::size_t at = 0; at < kernel_.body.size(); ++at) visit(at, kernel_.body[at]);
    return learnt_;
  }

 private:
  void mark(std::vector<bool>& flags, std::size_t index) {
    learnt_ = learnt_ || !flags[index];
    flags[index] = true;
  }

  bool reads_varying(const ir::Instruction& i) const {
    return std::ranges::any_of(i.operands, [&](const ir::Operand& operand) {
      return !operand.is_literal() && varies_[operand.id];
    });
  }

  bool diverged() const {
    return std::ranges::any_of(open_, [&](std::size_t begin) { return diverges_[begin]; });
  }

  /// Some threads leave the innermost loop, or all loops.
  void leave(Op op) {
    for (const std::size_t begin : std::views::reverse(open_)) {
      if (kernel_.body[begin].op != Op::begin_loop) continue;
      mark(diverges_, begin);
      if (op == Op::break_if) return;
    }
  }

  void check_all_reach(std::size_t at, std::string_view what) const {
    if (at > first_return_) {
      reject(
          "in '{}', {} follows a return_if that only some threads might take: every thread of the "
          "block must reach it, so put the others' work in a when()",
          kernel_.name, what);
    }
    if (diverged()) {
      reject(
          "in '{}', {} is in a branch or a loop that only some threads might run: every thread of "
          "the block must reach it, so move it out, or make the condition the same for all",
          kernel_.name, what);
    }
  }

  void visit(std::size_t at, const ir::Instruction& i) {
    switch (i.op) {
      case Op::begin_if:
        if (reads_varying(i)) mark(diverges_, at);
        return open_.push_back(at);
      case Op::begin_loop:
        return open_.push_back(at);
      case Op::end_if:
      case Op::end_loop:
        return open_.pop_back();
      case Op::break_if:
      case Op::return_if:
        if (!reads_varying(i) && !diverged()) return;
        if (i.op == Op::return_if) first_return_ = std::min(first_return_, at);
        return leave(i.op);
      case Op::barrier:
      case Op::global_barrier:
        return check_all_reach(at, "a barrier");
      case Op::shuffle:
      case Op::shuffle_xor:
      case Op::team_barrier:
        check_all_reach(at, "a team's operation");
        break;
      default:
        break;
    }
    if (i.op == Op::thread_index || i.op == Op::atomic_add || i.cache == ir::Cache::coherent ||
        reads_varying(i) || (i.op == Op::assign && diverged())) {
      for (const ir::Operand& result : i.results) mark(varies_, result.id);
    }
  }

  const ir::Kernel& kernel_;
  std::vector<bool> varies_;    // By register.
  std::vector<bool> diverges_;  // By the position of a branch's or a loop's beginning.
  std::vector<std::size_t> open_;
  std::size_t first_return_ = kernel_.body.size();  // That only some threads might take.
  bool learnt_ = false;
};

}  // namespace

void check_barriers(const ir::Kernel& kernel) {
  if (kernel.threads == 1) return;
  Divergence divergence(kernel);
  while (divergence.walk()) {
  }
}

}  // namespace kiln::codegen
