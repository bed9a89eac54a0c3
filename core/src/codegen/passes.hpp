// The passes that tidy a kernel before it is printed. None changes a result, but for `contract`.
#pragma once

#include "codegen/ir.hpp"

namespace kiln::codegen {

/// By register.
std::vector<int> count_reads(const ir::Kernel& kernel);

/// Computes each value once, and on the host if it can. Within straight-line code, a variable's
/// value is taken from where it was computed. A branch on a constant goes or stays for good.
void number_values(ir::Kernel& kernel);

/// Drops all that no store, barrier or other effect needs.
void remove_dead_code(ir::Kernel& kernel);

/// Fuses each product of reals with its only use, if that is a sum or a difference.
void contract(ir::Kernel& kernel);

/// Lets arithmetic read and write variables in place, without copies. It comes last, since values
/// are then no longer immutable.
void coalesce_variables(ir::Kernel& kernel);

inline void optimise(ir::Kernel& kernel) {
  number_values(kernel);
  remove_dead_code(kernel);
  if (!kernel.rounds_products) contract(kernel);
  coalesce_variables(kernel);
}

}  // namespace kiln::codegen
