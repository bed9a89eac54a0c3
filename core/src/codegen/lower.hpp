#pragma once

#include "codegen/ir.hpp"
#include "kiln/sdk/target.hpp"

namespace kiln::codegen {

/// The kernel in the operations that the target has. Teams exchange through shared memory, copies
/// and prefetches become loads, divisions by constants become products, and nothing awaits a
/// predecessor where stream order holds.
ir::Kernel lower(ir::Kernel kernel, const Target& target);

}  // namespace kiln::codegen
