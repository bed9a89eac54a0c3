#pragma once

#include "codegen/ir.hpp"

namespace kiln::codegen {

/// Rejects a kernel in which only some of a block's threads might reach a barrier or a team's
/// operation. That hangs on some devices, and goes unnoticed on others.
void check_barriers(const ir::Kernel& kernel);

}  // namespace kiln::codegen
