#pragma once

#include <optional>

#include "codegen/ir.hpp"
#include "kiln/sdk/target.hpp"

namespace kiln::codegen {

/// The kernel with shared memory and block barriers in place of the team operations that the target
/// lacks; empty if it lacks none.
std::optional<ir::Kernel> lower_teams(const ir::Kernel& kernel, const Target& target);

}  // namespace kiln::codegen
