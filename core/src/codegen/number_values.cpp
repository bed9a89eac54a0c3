// One walk over the kernel, which rewrites each instruction's operands by what it has learnt so
// far. A value is known from its definition to the end of the branch or loop that holds it.
#include <algorithm>
#include <bit>
#include <tuple>
#include <unordered_map>
#include <unordered_set>
#include <utility>

#include "codegen/fold.hpp"
#include "codegen/passes.hpp"

namespace kiln::codegen {
namespace {

using ir::Instruction;
using ir::Op;
using ir::Operand;

/// Tells -0 from 0, and finds a NaN equal to itself.
auto identity_of(const Operand& o) {
  return std::tuple(o.id, o.integer, std::bit_cast<std::uint64_t>(o.real));
}

/// Hashes and compares instructions, by their places in a list, for what they compute.
struct SameValue {
  const std::vector<Instruction>* list;

  std::size_t operator()(std::size_t at) const {
    const Instruction& i = (*list)[at];
    std::size_t hash = static_cast<std::size_t>(i.op) + 64 * i.immediate;
    for (const Operand& o : i.operands)
      hash = 1'000'003 * hash + o.id + o.integer + std::bit_cast<std::uint64_t>(o.real);
    return hash;
  }

  bool operator()(std::size_t first, std::size_t second) const {
    const Instruction& a = (*list)[first];
    const Instruction& b = (*list)[second];
    return a.op == b.op && a.immediate == b.immediate && a.results[0].type == b.results[0].type &&
           std::ranges::equal(a.operands, b.operands, {}, identity_of, identity_of);
  }
};

/// Where every language takes a literal.
bool takes_literal(const Instruction& i, std::size_t operand) {
  if (i.op == Op::select) return operand > 0 && i.results[0].type.scalar != ir::Scalar::boolean;
  if (i.operands[operand].type.scalar == ir::Scalar::boolean) return false;
  return i.op == Op::move || i.op == Op::assign || i.op == Op::advance ||
         (i.op >= Op::add && i.op <= Op::maximum) || (i.op >= Op::bit_and && i.op <= Op::not_equal);
}

class Numbering {
 public:
  explicit Numbering(ir::Kernel& kernel)
      : kernel_(kernel),
        is_variable_(ir::variables_of(kernel)),
        stands_for_(kernel.registers.size(), -1),
        defined_at_(kernel.registers.size(), -1),
        known_(kernel.body.size(), SameValue{&out_}, SameValue{&out_}) {}

  void run() {
    std::vector<Instruction> body = std::move(kernel_.body);
    out_.reserve(body.size());
    int skipped = 0;  // How deep the walk is in a branch that is never taken.
    for (Instruction& i : body) {
      if (skipped > 0) {
        skipped += static_cast<int>(i.op == Op::begin_if) - static_cast<int>(i.op == Op::end_if);
        continue;
      }
      rewrite_operands(i);
      if (i.op == Op::begin_if && is_always(false, i)) {
        skipped = 1;
      } else {
        visit(std::move(i));
      }
    }
    std::erase_if(out_,
                  [](const Instruction& i) { return i.op == Op::assign && i.results.empty(); });
    kernel_.body = std::move(out_);
  }

 private:
  struct Scope {
    bool is_inlined;  ///< It is a branch that is always taken.
    std::size_t outer_values;
  };

  /// What straight-line code knows of a variable.
  struct Held {
    Operand value;
    std::ptrdiff_t unread_assignment = -1;
  };

  const Instruction* definition(const Operand& operand) const {
    return operand.is_literal() || defined_at_[operand.id] < 0 ? nullptr
                                                               : &out_[defined_at_[operand.id]];
  }

  /// The literal that a scalar register holds, or else the operand itself.
  Operand resolved(const Operand& operand) const {
    const Instruction* source = definition(operand);
    const bool is_constant = source != nullptr && source->op == Op::move &&
                             operand.type.lanes == 1 && source->operands[0].is_literal();
    return is_constant ? source->operands[0] : operand;
  }

  bool is_always(bool truth, const Instruction& i) const {
    const Operand condition = resolved(i.operands[0]);
    return condition.is_literal() && (condition.integer != 0) == truth;
  }

  void rewrite_operands(Instruction& i) const {
    for (std::size_t n = 0; n < i.operands.size(); ++n) {
      Operand& operand = i.operands[n];
      if (operand.is_literal()) {
        if (i.op != Op::native) operand = as_held(operand);  // Those have no type.
        continue;
      }
      if (stands_for_[operand.id] >= 0) operand.id = stands_for_[operand.id];
      if (takes_literal(i, n)) operand = resolved(operand);
    }
  }

  void visit(Instruction i) {
    if (ir::is_marker(i.op)) return visit_marker(std::move(i));
    if (i.op == Op::break_if || i.op == Op::return_if) {
      if (is_always(false, i)) return;
      for (auto& [variable, held] : held_) held.unread_assignment = -1;
    }
    if (!i.results.empty() && is_variable_[i.results[0].id]) return write_variable(std::move(i));
    if (i.op == Op::move && !i.operands[0].is_literal() && is_variable_[i.operands[0].id])
      return read_variable(std::move(i));
    if (ir::is_pure(i.op)) return define(std::move(i));
    if (i.op == Op::barrier || i.op == Op::team_barrier) last_barrier_ = out_.size();
    out_.push_back(std::move(i));
  }

  void visit_marker(Instruction i) {
    if (i.op == Op::begin_if || i.op == Op::begin_loop) {
      scopes_.push_back({i.op == Op::begin_if && is_always(true, i), in_scope_.size()});
      if (scopes_.back().is_inlined) return;
    } else {
      const Scope ended = scopes_.back();
      scopes_.pop_back();
      if (ended.is_inlined) return;
      for (; in_scope_.size() > ended.outer_values; in_scope_.pop_back())
        known_.erase(in_scope_.back());
    }
    held_.clear();
    out_.push_back(std::move(i));
  }

  void write_variable(Instruction i) {
    Held& held = held_[i.results[0].id];
    if (held.unread_assignment >= 0) out_[held.unread_assignment].results.clear();
    held = {i.operands[0], i.op == Op::assign ? std::ssize(out_) : -1};
    out_.push_back(std::move(i));
  }

  void read_variable(Instruction i) {
    const auto [held, is_new] = held_.try_emplace(i.operands[0].id, i.results[0]);
    if (is_new) return out_.push_back(std::move(i));
    i.operands[0] = held->second.value;
    define(std::move(i));
  }

  std::optional<Operand> simplified(const Instruction& i) {
    if (i.op == Op::move) return i.operands[0];
    if (i.op == Op::extract) {
      const Instruction* source = definition(i.operands[0]);
      if (source != nullptr && source->op == Op::pack) return source->operands[i.immediate];
      if (source != nullptr && source->op == Op::move) return source->operands[0];
    }
    probe_.op = i.op;
    probe_.results = i.results;
    probe_.operands.clear();
    for (const Operand& operand : i.operands) probe_.operands.push_back(resolved(operand));
    return fold(probe_);
  }

  void define(Instruction i) {
    const Operand result = i.results[0];
    if (const std::optional<Operand> simpler = simplified(i)) {
      if (!simpler->is_literal() && simpler->type == result.type) return merge(result, *simpler);
      i.op = Op::move;
      i.operands = {*simpler};
      i.immediate = 0;
    }
    out_.push_back(std::move(i));
    // A GPU has only a few predicates, so a comparison is made again rather than held for long.
    if (const auto old = known_.find(out_.size() - 1);
        old != known_.end() && *old < last_barrier_ && result.type.scalar == ir::Scalar::boolean)
      known_.erase(old);
    const auto [same, is_new] = known_.insert(out_.size() - 1);
    if (!is_new) {
      out_.pop_back();
      return merge(result, out_[*same].results[0]);
    }
    in_scope_.push_back(*same);
    defined_at_[result.id] = static_cast<std::int32_t>(*same);
  }

  void merge(const Operand& redundant, const Operand& earlier) {
    stands_for_[redundant.id] = earlier.id;
    if (const auto role = kernel_.roles.find(redundant.id); role != kernel_.roles.end())
      kernel_.roles.emplace(earlier.id, role->second);
  }

  ir::Kernel& kernel_;
  std::vector<bool> is_variable_;
  std::vector<std::int32_t> stands_for_;  // By register: an earlier one with its value.
  std::vector<std::int32_t> defined_at_;  // By register, of the pure ones.
  std::vector<Instruction> out_;
  std::unordered_set<std::size_t, SameValue, SameValue> known_;
  std::vector<std::size_t> in_scope_;  // The same, in order.
  std::vector<Scope> scopes_;
  std::map<std::int32_t, Held> held_;
  std::size_t last_barrier_ = 0;
  Instruction probe_;  // Kept for its memory.
};

}  // namespace

void number_values(ir::Kernel& kernel) { Numbering(kernel).run(); }

}  // namespace kiln::codegen
