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
  int shared_bytes = 0;          ///< That, and any that the source declares.
};

struct Sources {
  std::string text;
  std::vector<int> dynamic_shared_bytes;  ///< For each kernel.
  std::vector<int> shared_bytes;
};

/// Prints a kernel in the target's language. Refuses one that exceeds the target's limits.
Source print(const ir::Kernel& kernel, const Target& target);
/// Prints several into one source.
Sources print(const std::vector<const ir::Kernel*>& kernels, const Target& target);

std::string print_c(const ir::Kernel& kernel, const Dialect& dialect);
std::string ptx_header(const Target& target, bool uses_shared);
std::string print_ptx(const ir::Kernel& kernel, const Target& target);
std::string print_ir(const ir::Kernel& kernel);

bool uses(const ir::Kernel& kernel, ir::Op op);
/// The text of a native instruction, with its operands' names put in.
std::string fill_in(std::string_view text, const std::vector<std::string>& names);

}  // namespace kiln::codegen
