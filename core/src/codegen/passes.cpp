#include "codegen/passes.hpp"

#include <algorithm>

namespace kiln::codegen {
namespace {

using ir::Instruction;
using ir::Op;
using ir::Operand;

bool has_effect(const Instruction& i) {
  if (i.op == Op::load) return i.cache == ir::Cache::coherent;
  return !ir::is_pure(i.op) && i.op != Op::assign && i.op != Op::mma && i.op != Op::shuffle &&
         i.op != Op::shuffle_xor && i.op != Op::permute;
}

void for_each_read(const Instruction& i, const auto& action) {
  for (const Operand& operand : i.operands) {
    if (!operand.is_literal()) action(operand.id);
  }
}

void keep_only(std::vector<Instruction>& body, const std::vector<bool>& kept) {
  std::size_t size = 0;
  for (std::size_t at = 0; at < body.size(); ++at) {
    if (kept[at]) std::swap(body[size++], body[at]);
  }
  body.resize(size);
}

/// Marks what is needed, from the end. Returns whether it found more.
bool mark_needed(const ir::Kernel& kernel, std::vector<bool>& needed, std::vector<bool>& is_read) {
  bool found_more = false;
  std::vector<std::size_t> ends;  // Of the open branches, each needed once it holds something.
  for (std::size_t at = kernel.body.size(); at-- > 0;) {
    const Instruction& i = kernel.body[at];
    bool is_needed = has_effect(i) || std::ranges::any_of(i.results, [&](const Operand& r) {
                       return is_read[r.id];
                     });
    if (i.op == Op::end_if) {
      ends.push_back(at);
      continue;
    }
    if (i.op == Op::begin_if) {
      is_needed = needed[ends.back()];
      ends.pop_back();
    }
    if (!is_needed || needed[at]) continue;
    found_more = needed[at] = true;
    if (!ends.empty()) needed[ends.back()] = true;
    for_each_read(i, [&](int id) { is_read[id] = true; });
  }
  return found_more;
}

/// By register, the last place at which its value is still wanted. A read in a loop that began
/// after the definition counts until that loop's end.
std::vector<std::size_t> last_reads(const ir::Kernel& kernel) {
  std::vector<std::size_t> end_of(kernel.body.size());
  std::vector<std::size_t> loops;
  for (std::size_t at = 0; at < kernel.body.size(); ++at) {
    if (kernel.body[at].op == Op::begin_loop) loops.push_back(at);
    if (kernel.body[at].op != Op::end_loop) continue;
    end_of[loops.back()] = at;
    loops.pop_back();
  }

  std::vector<std::size_t> defined_at(kernel.registers.size());
  std::vector<std::size_t> last(kernel.registers.size());
  for (std::size_t at = 0; const Instruction& i : kernel.body) {
    if (i.op == Op::begin_loop) loops.push_back(at);
    if (i.op == Op::end_loop) loops.pop_back();
    for_each_read(i, [&](int id) {
      const auto later_loop = std::ranges::upper_bound(loops, defined_at[id]);
      last[id] = std::max(last[id], later_loop != loops.end() ? end_of[*later_loop] : at);
    });
    for (const Operand& result : i.results) defined_at[result.id] = at;
    ++at;
  }
  return last;
}

/// Drops each copy of a variable that is not assigned while the copy is wanted.
void read_in_place(ir::Kernel& kernel, const std::vector<bool>& is_variable) {
  std::map<int, std::vector<std::size_t>> assignments;
  for (std::size_t at = 0; at < kernel.body.size(); ++at) {
    if (kernel.body[at].op == Op::assign) assignments[kernel.body[at].results[0].id].push_back(at);
  }
  const std::vector<std::size_t> last = last_reads(kernel);
  std::vector<std::int32_t> copy_of(kernel.registers.size(), -1);
  std::vector<bool> kept(kernel.body.size(), true);
  for (std::size_t at = 0; at < kernel.body.size(); ++at) {
    Instruction& i = kernel.body[at];
    const bool is_copy = i.op == Op::move && !i.operands[0].is_literal() &&
                         is_variable[i.operands[0].id] && !is_variable[i.results[0].id] &&
                         i.operands[0].type == i.results[0].type;
    for (Operand& operand : i.operands) {
      if (!operand.is_literal() && copy_of[operand.id] >= 0) operand.id = copy_of[operand.id];
    }
    if (!is_copy) continue;
    const std::vector<std::size_t>& places = assignments[i.operands[0].id];
    const auto next = std::ranges::upper_bound(places, at);
    if (next != places.end() && *next < last[i.results[0].id]) continue;
    copy_of[i.results[0].id] = i.operands[0].id;
    kept[at] = false;
  }
  keep_only(kernel.body, kept);
}

/// Every language reads these instructions' operands before it writes their results.
bool can_write_in_place(Op op) {
  return op == Op::mma || op == Op::select || (op >= Op::add && op <= Op::maximum);
}

/// Gives an assignment's work to the instruction that computed its value, if nothing between the
/// two touches the variable or leaves the straight line.
void write_in_place(ir::Kernel& kernel, const std::vector<bool>& is_variable) {
  const std::vector<int> reads = count_reads(kernel);
  std::vector<std::size_t> touched_at(kernel.registers.size());
  std::vector<std::size_t> defined_at(kernel.registers.size());
  std::vector<bool> kept(kernel.body.size(), true);
  std::size_t line_start = 0;
  for (std::size_t at = 0; at < kernel.body.size(); ++at) {
    const Instruction& i = kernel.body[at];
    if (ir::is_marker(i.op) || i.op == Op::break_if || i.op == Op::return_if) line_start = at;
    if (i.op == Op::assign && !i.operands[0].is_literal()) {
      const Operand& variable = i.results[0];
      const Operand& value = i.operands[0];
      const std::size_t source = defined_at[value.id];
      if (!is_variable[value.id] && reads[value.id] == 1 && value.type == variable.type &&
          source > line_start && touched_at[variable.id] <= source &&
          can_write_in_place(kernel.body[source].op)) {
        *std::ranges::find(kernel.body[source].results, value.id, &Operand::id) = variable;
        kept[at] = false;
      }
    }
    for_each_read(i, [&](int id) { touched_at[id] = at; });
    for (const Operand& result : i.results) touched_at[result.id] = defined_at[result.id] = at;
  }
  keep_only(kernel.body, kept);
}

}  // namespace

std::vector<int> count_reads(const ir::Kernel& kernel) {
  std::vector<int> reads(kernel.registers.size());
  for (const Instruction& i : kernel.body) for_each_read(i, [&](int id) { ++reads[id]; });
  return reads;
}

void remove_dead_code(ir::Kernel& kernel) {
  std::vector<bool> needed(kernel.body.size());
  std::vector<bool> is_read(kernel.registers.size());
  while (mark_needed(kernel, needed, is_read)) {  // A loop carries a variable backwards.
  }
  keep_only(kernel.body, needed);
}

void contract(ir::Kernel& kernel) {
  const std::vector<int> reads = count_reads(kernel);
  std::vector<Instruction> out;
  out.reserve(kernel.body.size());
  std::map<std::int32_t, std::size_t>
      products;  // With one use, by register: their places in `out`.
  const auto negated = [&](Operand x) {
    x.real = -x.real;
    if (x.is_literal()) return x;
    const Operand result{.type = x.type, .id = static_cast<std::int32_t>(kernel.registers.size())};
    kernel.registers.push_back(x.type);
    out.push_back({Op::negate, {result}, {x}});
    return result;
  };

  bool changed = false;
  for (Instruction& i : kernel.body) {
    for (int side = 0; side < 2 && (i.op == Op::add || i.op == Op::subtract); ++side) {
      const auto found = products.find(i.operands[side].id);
      if (found == products.end() || i.operands[side].type != i.results[0].type) continue;
      std::vector<Operand> terms = out[found->second].operands;
      terms.push_back(i.operands[1 - side]);
      Operand& subtracted = terms[side == 0 ? 2 : 1];
      if (i.op == Op::subtract) subtracted = negated(subtracted);
      i = {Op::fma, i.results, std::move(terms)};
      changed = true;
    }
    if (i.op == Op::multiply && ir::is_float(i.results[0].type.scalar) &&
        reads[i.results[0].id] == 1) {
      products.emplace(i.results[0].id, out.size());
    }
    out.push_back(std::move(i));
  }
  kernel.body = std::move(out);
  if (changed) remove_dead_code(kernel);
}

void coalesce_variables(ir::Kernel& kernel) {
  const std::vector<bool> is_variable = ir::variables_of(kernel);
  read_in_place(kernel, is_variable);
  write_in_place(kernel, is_variable);
}

}  // namespace kiln::codegen
