#include "codegen/roles.hpp"

#include <cctype>

namespace kiln::codegen {
namespace {

using ir::Op;

/// With a number after it, such a word is no macro or keyword of any language.
std::string as_word(std::string_view name) {
  std::string word;
  for (const unsigned char c : name) {
    const bool fits = std::isalpha(c) != 0 || (std::isdigit(c) != 0 && !word.empty());
    if (fits) word += static_cast<char>(std::tolower(c));
  }
  return word.empty() ? "argument" : word;
}

bool passes_role_on(const ir::Instruction& i) {
  return (i.op == Op::move || i.op == Op::convert || i.op == Op::extract || i.op == Op::pack ||
          i.op == Op::advance || i.op == Op::load) &&
         !i.operands[0].is_literal();
}

std::string_view kind_of(Op op, ir::Type type) {
  if (op == Op::thread_index) return "thread";
  if (op == Op::block_index) return "block";
  if (op == Op::block_count) return "blocks";
  if (type.is_pointer()) return "place";
  if (type.scalar == ir::Scalar::boolean) return "test";
  if (!ir::is_float(type.scalar)) return "index";
  if (op == Op::multiply) return "product";
  return op == Op::add || op == Op::subtract || op == Op::fma || op == Op::mma ? "sum" : "value";
}

}  // namespace

Roles::Roles(const ir::Kernel& kernel) : roles_(kernel.registers.size()) {
  const auto give = [&](std::int32_t id, std::string_view otherwise) {
    const auto given = kernel.roles.find(id);
    roles_[id] = given != kernel.roles.end() ? as_word(given->second) : std::string(otherwise);
  };
  for (const ir::Parameter& parameter : kernel.parameters)
    give(parameter.value.id, as_word(parameter.name));
  for (const ir::SharedArray& array : kernel.shared) give(array.pointer.id, "tile");
  for (const ir::Instruction& i : kernel.body) {
    for (const ir::Operand& result : i.results) {
      if (!roles_[result.id].empty()) continue;
      give(result.id, passes_role_on(i) ? roles_[i.operands[0].id] : kind_of(i.op, result.type));
    }
  }
}

}  // namespace kiln::codegen
