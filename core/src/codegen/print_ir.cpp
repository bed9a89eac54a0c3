// Lists a kernel's own instructions, as numbers, for a backend that interprets them.
#include <fmt/format.h>

#include <bit>
#include <iterator>

#include "codegen/print.hpp"

namespace kiln::codegen {
namespace {

std::string listing_of(const ir::Operand& o) {
  return fmt::format("{} {} {} {} {} {}", static_cast<int>(o.type.scalar), int{o.type.lanes},
                     static_cast<int>(o.type.space), o.id, o.integer,
                     std::bit_cast<std::uint64_t>(o.real));
}

}  // namespace

std::string print_ir(const ir::Kernel& kernel) {
  std::string text;
  const auto out = std::back_inserter(text);
  fmt::format_to(out, "kernel {} {} {} {}\n", kernel.name, kernel.threads, kernel.shared_bytes,
                 kernel.registers.size());
  for (const ir::Parameter& parameter : kernel.parameters)
    fmt::format_to(out, "parameter {}\n", listing_of(parameter.value));
  for (const ir::SharedArray& array : kernel.shared)
    fmt::format_to(out, "shared {} {}\n", listing_of(array.pointer), array.byte_offset);
  for (const ir::Instruction& i : kernel.body) {
    fmt::format_to(out, "do {} {} {}", static_cast<int>(i.op), i.immediate,
                   static_cast<int>(i.cache));
    for (const auto* list : {&i.results, &i.operands}) {
      fmt::format_to(out, " {}", list->size());
      for (const ir::Operand& operand : *list) fmt::format_to(out, " {}", listing_of(operand));
    }
    fmt::format_to(out, " {}\n", i.text);
  }
  return text;
}

}  // namespace kiln::codegen
