#pragma once

#include <optional>

#include "codegen/ir.hpp"
#include "kiln/sdk/target.hpp"

namespace kiln::codegen {

/// The kernel with shared memory and block barriers in place of the team operations that the target
/// lacks, and with no wait for a predecessor where stream order holds. Empty if nothing changes.
std::optional<ir::Kernel> lower(const ir::Kernel& kernel, const Target& target);

}  // namespace kiln::codegen
