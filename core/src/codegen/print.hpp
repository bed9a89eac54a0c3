#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "codegen/ir.hpp"
#include "kiln/sdk/target.hpp"

namespace kiln::codegen {

struct Source {
  std::string text;
  int dynamic_shared_bytes = 0;  ///< What a launch must ask for.
};

/// Prints a kernel in the target's language. Refuses one that exceeds the target's limits.
Source print(const ir::Kernel& kernel, const Target& target);

std::string print_c(const ir::Kernel& kernel, const Dialect& dialect);
std::string print_ptx(const ir::Kernel& kernel, const Target& target);

bool uses_f64(const ir::Kernel& kernel);
/// The text of a native instruction, with its operands' names put in.
std::string fill_in(std::string_view text, const std::vector<std::string>& names);

}  // namespace kiln::codegen
